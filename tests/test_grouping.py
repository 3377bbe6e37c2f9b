"""The loss, the decoding rules, the fill and the measures, on cases worked by hand."""

from math import log

import numpy as np
import pytest
import torch

from virtualdome_trainer.filling import filled_layers
from virtualdome_trainer.frames import Frame, scaling, warped_depth
from virtualdome_trainer.grouping import Grouping, Weights
from virtualdome_trainer.layer_metrics import Tally, depth_sums

CLASSES = ["void", "floor", "wall", "chair", "stool", "table"]
GROUPS = {"background": ["floor", "wall"], "chairs": ["chair", "stool"], "tables": ["table"]}
VOID, FLOOR, WALL, CHAIR, STOOL, TABLE = range(6)
CLOSED, PAPER = Grouping(GROUPS, CLASSES, open_background=False), Weights(0.5, 0.5, 0.5)


def pixel(*probabilities):
    return torch.tensor([p for own in probabilities for p in own]).log().view(1, -1, 1, 1)


def loss(logits, visible, layers, weights=PAPER):
    return CLOSED.loss(logits, torch.tensor([[[visible]]]), torch.tensor(layers).view(1, 3, 1, 1), weights).item()


def read(found):
    return found[0].item(), found[1].flatten().tolist()


# Which group shows; floor or wall; no chair, chair or stool; no table or table.
LOGITS = pixel((0.2, 0.5, 0.3), (0.9, 0.1), (0.6, 0.1, 0.3), (0.25, 0.75))


def test_only_the_background_lacks_a_void():
    assert CLOSED.sizes == [3, 2, 3, 2] and Grouping(GROUPS, CLASSES, open_background=True).sizes == [3, 3, 3, 2]


def test_the_visible_group_has_full_weight_and_hidden_or_absent_ones_have_lambda():
    assert loss(LOGITS, STOOL, [FLOOR, STOOL, TABLE]) == pytest.approx(
        -log(0.5) - log(0.3) - 0.5 * (log(0.9) + log(0.75))
    )
    assert loss(LOGITS, WALL, [WALL, VOID, VOID]) == pytest.approx(-log(0.2) - log(0.1) - 0.5 * (log(0.6) + log(0.25)))


def test_what_is_unknown_has_no_loss_and_no_gradient():
    logits = LOGITS.clone().requires_grad_()
    found = CLOSED.loss(logits, torch.tensor([[[TABLE]]]), torch.tensor([255, 255, TABLE]).view(1, 3, 1, 1), PAPER)
    found.backward()
    assert found.item() == pytest.approx(-log(0.3) - log(0.75)) and not logits.grad[0, 3:8].any()
    assert loss(LOGITS, 255, [255, 255, 255]) == 0


def test_absent_groups_hidden_ones_and_the_hidden_background_may_weigh_differently():
    expected = -log(0.5) - log(0.3) - 4 * log(0.9)
    assert loss(LOGITS, STOOL, [FLOOR, STOOL, VOID], Weights(2, 3, 4)) == pytest.approx(expected - 2 * log(0.25))
    assert loss(LOGITS, STOOL, [FLOOR, STOOL, TABLE], Weights(2, 3, 4)) == pytest.approx(expected - 3 * log(0.75))


def test_a_groups_logit_takes_in_its_classes_but_not_its_void():
    found = CLOSED.pooled(LOGITS).exp().flatten()
    assert found[:3].tolist() == pytest.approx([0.2, 0.5 * 0.4, 0.3 * 0.75])
    assert torch.equal(found[3:], LOGITS.exp().flatten()[3:])


def test_gss_shows_the_best_groups_best_class_even_if_its_void_is_better():
    assert read(CLOSED.read_grouped(LOGITS)) == (STOOL, [FLOOR, VOID, TABLE])
    sky = pixel((0.8, 0.1, 0.1), (0.5, 0.3, 0.2), (0.1, 0.6, 0.3), (0.9, 0.1))
    assert read(Grouping(GROUPS, CLASSES, open_background=True).read_grouped(sky)) == (VOID, [VOID, CHAIR, VOID])


def test_dss_has_a_group_where_it_beats_the_background():
    assert read(CLOSED.read_direct(pixel((0.01, 0.1, 0.15, 0.05, 0.2, 0.49)))) == (TABLE, [WALL, STOOL, TABLE])
    assert read(CLOSED.read_direct(pixel((0.4, 0.2, 0.01, 0.1, 0.04, 0.25)))) == (TABLE, [FLOOR, VOID, TABLE])


def test_the_fill_continues_the_nearest_of_the_group_and_the_background():
    visible = np.array([[WALL, TABLE, TABLE, CHAIR, TABLE, TABLE, TABLE, TABLE, FLOOR, FLOOR]], np.uint8)
    background, chairs, tables = filled_layers(visible, CLOSED.members)[:, 0].tolist()
    assert background[:4] + background[5:] == [WALL] * 4 + [FLOOR] * 5
    assert chairs == [0, 0, CHAIR, CHAIR, CHAIR, CHAIR, 0, 0, 0, 0] and tables == [0, *[TABLE] * 7, 0, 0]


def test_the_measures_of_four_pixels():
    def image(*rows):
        return np.array(rows, np.uint8)[:, None]

    truth = image([FLOOR, FLOOR, WALL, 255], [0, CHAIR, 0, CHAIR], [0, TABLE, TABLE, 0])
    guess = image([FLOOR, FLOOR, FLOOR, WALL], [0, CHAIR, CHAIR, CHAIR], [TABLE, TABLE, TABLE, 0])
    tally = Tally(CLASSES, list(GROUPS), CLOSED.members, 1)
    tally.add(0, Frame(image([FLOOR, TABLE, TABLE, CHAIR])[0], truth), image([TABLE, TABLE, TABLE, CHAIR])[0], guess)
    found = tally.measures()
    assert (
        found["visible"].class_iou == {"floor": 0, "chair": 1, "table": 2 / 3}
        and found["visible"].pixel_accuracy == 3 / 4
    )
    solid = {"floor": 2 / 3, "wall": 0, "chair": 2 / 3, "table": 2 / 3}
    assert found["present_with_void"].class_iou == solid | {"no chairs": 1 / 2, "no tables": 1 / 2}
    assert (found["present_without_void"].class_iou, found["present_without_void"].pixel_accuracy) == (solid, 6 / 7)
    assert found["present_with_void"].pixel_accuracy == 8 / 11 and found["present_without_void"].mean_iou == 0.5
    assert found["hidden_objects"].class_iou == {"chair": 1 / 2} and "visible_untouched" not in found
    assert found["hidden_objects_lenient"].class_iou == {"chair": 1}
    assert found["hidden_background"].class_iou == {"floor": 1 / 2, "wall": 0}


def test_depth_error_and_order():
    layers = np.array([[[FLOOR, FLOOR]], [[CHAIR, CHAIR]], [[TABLE, TABLE]]], np.uint8)
    frame = Frame(layers[2], layers, layer_depths=np.array([[[4, 4]], [[2, 2]], [[1, 1]]], float))
    assert depth_sums(frame, layers, np.array([[[5, 4]], [[2, 1]], [[1, 1.5]]])).tolist() == [0.75, 4, 1, 2]


@pytest.mark.parametrize("seed", range(5))
def test_resized_depth_keeps_planes_and_invents_nothing_at_steps_or_holes(seed):
    rng = np.random.default_rng(seed)
    plane, scale = (
        np.float32(1) / (0.3 + 0.002 * np.arange(90, dtype="f4") + np.zeros((60, 1), "f4")),
        rng.uniform(0.4, 2),
    )
    size = (int(90 * scale), int(60 * scale))
    assert np.abs(np.diff(1 / warped_depth(plane, scaling(scale), size)[3, 2:-2], 2)).max() < 2e-4
    steps = rng.choice(np.float32([0, 1, 3]), (6, 9)).repeat(10, axis=0).repeat(10, axis=1)
    found = warped_depth(steps, scaling(scale), size)
    assert np.isclose(found[..., None], [0, 1, 3], rtol=0.035).any(axis=2).all()
