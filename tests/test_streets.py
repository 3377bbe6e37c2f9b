"""Real driving scenes: their layouts, and pasting."""

import cv2
import numpy as np
import pytest

from research import RESEARCH
from samples import needs
from virtualdome.errors import InputError
from virtualdome_trainer.data import read_examples
from virtualdome_trainer.evaluation import evaluate
from virtualdome_trainer.pasting import cutouts_of, with_pastes
from virtualdome_trainer.streets import CLASSES, MOBILE, find_streets, layers_of
from virtualdome_trainer.training import train

ROAD, SIDEWALK, BUILDING, POLE, PERSON, CAR = map(
    CLASSES.index, ("road", "sidewalk", "building", "pole", "person", "car")
)
CITYSCAPES = {ROAD: 7, SIDEWALK: 8, BUILDING: 11, POLE: 17, PERSON: 24, CAR: 26, 255: 4}
CAMVID = {ROAD: 3, SIDEWALK: 4, BUILDING: 1, POLE: 2, PERSON: 9, CAR: 8, 255: 11}
HORIZON = 60


def street(seed=0):
    """A car as tall as the camera is high, someone on the pavement, and a pole in the foreground."""
    labels = np.full((150, 200), BUILDING, np.uint8)
    labels[HORIZON:], labels[HORIZON:, 140:], labels[:4, :4] = ROAD, SIDEWALK, 255
    labels[60:90, 20:60], labels[54:90, 170:182], labels[10:145, 100:104] = CAR, PERSON, POLE
    return (np.random.default_rng(seed).integers(0, 60, (150, 200, 3)) + 10 * (labels[..., None] % 18)).astype(
        "u1"
    ), labels


def write(photo, annotation, ids, seed):
    rgb, labels = street(seed)
    for path, image in ((photo, rgb), (annotation, np.vectorize(ids.get)(labels).astype("u1"))):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(".png", image)[1])


@pytest.fixture
def sets(tmp_path):
    for seed, split in enumerate(("train", "train", "val")):
        write(tmp_path / f"camvid/{split}/{seed}.PNG", tmp_path / f"camvid/{split}annot/{seed}.png", CAMVID, seed)
        stem, root = f"{split}/ulm/ulm_00000{seed}_000019", tmp_path / "cityscapes"
        write(
            root / f"leftImg8bit/{stem}_leftImg8bit.png", root / f"gtFine/{stem}_gtFine_labelIds.png", CITYSCAPES, seed
        )
    return tmp_path


def test_both_layouts_give_the_same_labels_from_any_of_their_folders(sets):
    folders = ["camvid", "camvid/train", "cityscapes", "cityscapes/leftImg8bit", "cityscapes/leftImg8bit/train/ulm"]
    for folder in folders:
        found = find_streets(sets / folder, "train")
        assert len(found) == 2 and np.array_equal(found[1].image("semantic"), street()[1])
    assert len(find_streets(sets / "camvid", "val")) == len(find_streets(sets / "cityscapes", "val")) == 1
    assert find_streets(sets, "train") is None


def test_missing_or_strange_labels_are_named(sets):
    with pytest.raises(InputError, match="has no 'test' split"):
        find_streets(sets / "cityscapes", "test")
    cv2.imwrite(str(sets / "camvid/trainannot/0.png"), np.full((150, 200), 30, np.uint8))
    with pytest.raises(InputError, match=r"0\.png: has the label 30, and CamVid's end at 11"):
        train("gss", [sets / "camvid"], sets / "run", "cpu")
    (sets / "camvid/trainannot/1.png").unlink()
    with pytest.raises(InputError, match=r"1\.PNG: has no labels at"):
        read_examples([sets / "camvid"])


def test_what_is_behind_a_real_object_is_unknown():
    found = layers_of(np.array([[ROAD, POLE, CAR, 255]], np.uint8))[:, 0].tolist()
    assert found == [[ROAD, 255, 255, 255], [0, POLE, 255, 255], [0, 255, CAR, 255]]


@pytest.mark.parametrize("seed", range(8))
def test_a_paste_stands_on_its_ground_at_its_scale_and_keeps_what_it_covers(seed):
    rgb, labels = street()
    empty = np.where(MOBILE[labels], labels[:, :1], labels)
    empty[HORIZON:, 140:] = SIDEWALK
    for cutout, ground in zip(sorted(cutouts_of(rgb, labels), key=lambda own: own.kind), (SIDEWALK, ROAD), strict=True):
        frame = with_pastes(rgb, empty, [cutout], np.random.default_rng(seed))
        rows, columns = np.nonzero(frame.layers[2] == cutout.kind)
        foot = rows.max()
        assert np.array_equal(frame.layers[:2], layers_of(empty)[:2]) and (frame.semantic[empty == POLE] == POLE).all()
        assert (empty[foot, columns[rows == foot]] == ground).mean() > 0.6
        assert abs(rows.min() - HORIZON + (cutout.kind == PERSON) * 0.2 * (foot - HORIZON)) < 6
        assert np.array_equal(frame.rgb[~frame.pasted], rgb[~frame.pasted])
        assert np.array_equal(frame.semantic[~frame.pasted], empty[~frame.pasted])


def test_seams_lie_on_unchanged_labels_too():
    rgb, labels = street()
    frames = [
        with_pastes(rgb, labels, list(cutouts_of(rgb, labels)), np.random.default_rng(seed)) for seed in range(20)
    ]
    objects = np.array([cv2.dilate((own.semantic != labels).view("u1"), np.ones((31, 31))) for own in frames])
    decoys = np.array([(own.rgb != rgb).any(axis=2) for own in frames]) & (objects == 0)
    assert decoys.sum() > 0.2 * sum((own.semantic != labels).sum() for own in frames)


def test_both_networks_train_on_both_sets_and_are_scored_on_the_same_pastes(sets):
    tiny = {"steps": 2, "batch": 2, "crop": 48, "pretrained": False}
    for model in ("gss", "dss", "psp"):
        train(model, [sets / "camvid", sets / "cityscapes"], sets / model, "cpu", tiny)
    first, again = (evaluate(sets / "gss", sets / "camvid", sets / "dss") for _ in range(2))
    assert first == again and first.images == 1 and not first.is_training_data
    assert {"hidden_background", "visible_untouched"} < first.methods["DSS"].keys()
    assert evaluate(sets / "psp", sets / "cityscapes").class_iou.keys() == {CLASSES[own] for own in CAMVID if own < 255}
    with pytest.raises(InputError, match="has no depth"):
        train("gss", [sets / "camvid"], sets / "other", "cpu", {"input": "depth"})


@needs(RESEARCH / "cityscapes")
def test_real_cityscapes_frames_give_whole_cars():
    examples = read_examples([RESEARCH / "cityscapes"])
    examples.gather_cutouts()
    cars = [own for own in examples.origins[0].cutouts if own.kind == CAR]
    assert len(examples.items) == 8 and len(cars) > 5 and 0.9 < np.median([own.stature for own in cars]) < 1.8
