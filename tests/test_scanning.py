import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from samples import SMALL, painted_labels, run, write_obj
from scanned import blotchy_labels, known_avatar
from virtualdome.dataset.check import check_dataset
from virtualdome.errors import InputError
from virtualdome.images import read_label, read_photo, write_image
from virtualdome.recipe import make_recipe
from virtualdome.scanning import scan
from virtualdome.scanning.folders import scan_files
from virtualdome.scanning.parsers import MEAN, STD
from virtualdome.surface import grid_faces, join, patch
from virtualdome_blender import render

# Colours that stay apart under any shading, and what LIP would call each class.
COLOURS = np.array(
    [[128, 128, 128], [255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 0], [0, 255, 255], [255, 0, 255]], np.uint8
)
LIP = ["Background", "Left-arm", "Face", "Hair", "Upper-clothes", "Pants", "Right-shoe"]


def write_colour_parser(path):
    """A 1x1 convolution that picks the colour most like the pixel's."""
    hues = COLOURS / np.linalg.norm(COLOURS, axis=1, keepdims=True)
    weights = [
        numpy_helper.from_array(v.astype(np.float32), n)
        for n, v in (("w", (hues * STD)[..., None, None]), ("b", hues @ MEAN))
    ]
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, size, "h", "w"])]
        for name, size in (("x", 3), ("y", 7))
    ]
    graph = helper.make_graph([helper.make_node("Conv", ["x", "w", "b"], ["y"])], "colours", *ends, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    return path


def test_voting_survives_a_fifth_of_every_view_being_wrong(body):
    (surface, truth), rng = known_avatar(body), np.random.default_rng(0)
    result = scan(surface, lambda view: blotchy_labels(view, surface, truth, rng))
    assert (result.labels == truth)[result.seen].mean() > 0.98 and result.seen.mean() > 0.4 and result.labels.min() > 0


def test_unseen_texels_are_filled_from_their_own_island():
    faces, square = grid_faces(2, 2), np.array([[0, 1], [1, 1], [0, 0], [1, 0]])
    cards = [
        patch(
            np.insert(square, 1, depth, axis=1) * 1.0 * [1, 0.2, 1],
            faces,
            1,
            np.ones(3),
            texture_uv=(square * [0.45, 0.9] + [u, 0.05])[faces],
        )
        for depth, u in ((0, 0.02), (1, 0.5))
    ]

    def parser(view):
        """The first card is a top, seen only at its far end; the second is a bottom."""
        labels = np.zeros(view.image.shape[:2], np.uint8)
        far_end = (view.hits.face == 0) & (view.hits.barycentric[:, 1] < 0.1)
        labels.ravel()[view.hits.ray] = np.where(view.hits.face > 1, 5, 4 * far_end)
        return labels

    labels = scan(join(cards), parser, views=16).labels
    assert (labels[30:350, 10:178] == 4).mean() > 0.9 and (labels[30:350, 195:360] == 5).mean() > 0.99


def test_a_scan_by_an_onnx_parser_drives_the_labels_of_a_render(body, tmp_path):
    write_image(tmp_path / "ann.png", COLOURS[truth := painted_labels(body)])
    arguments = [
        "scan",
        tmp_path / "ann.png",
        "--parser",
        write_colour_parser(tmp_path / "p.onnx"),
        "--out",
        tmp_path / "scans",
    ]
    result = run(*arguments, "--classes", ",".join(LIP), "--views", 24)
    assert result.returncode == 0, result.stderr
    assert (read_label(tmp_path / "scans/ann.semantic.png") == truth)[truth > 2].mean() > 0.93
    groups = {"room": ["floor", "wall"], "tops": ["top"], "rest": ["skin", "face", "hair", "bottom", "shoes"]}
    tables = {
        "instants": 1,
        "people": {"wardrobe": tmp_path / "scans", "wardrobe_share": 1},
        "labels": {"groups": groups},
    }
    dataset = render(make_recipe(SMALL | tables), tmp_path / "data")
    rgb, semantic = (dataset.samples()[0].image(name) for name in ("rgb", "semantic"))
    assert check_dataset(dataset) == {}
    assert np.median(rgb[semantic == 4], axis=0).argmin() == 2 and np.median(rgb[semantic == 5], axis=0).argmin() == 0


def test_any_textured_mesh_is_scanned_from_a_folder_of_labels(body, tmp_path):
    faces, square = grid_faces(2, 2), np.array([[0.0, 1], [1, 1], [0, 0], [1, 0]])
    mesh = write_obj(tmp_path / "card.obj", np.pad(square, ((0, 0), (0, 1))), faces, square[faces] * 0.999)
    with pytest.raises(InputError, match=r"card\.obj: has no texture"):
        scan_files([mesh], tmp_path, tmp_path / "scans", body, None)
    mesh.write_text("mtllib card.mtl\nusemtl paint\n" + mesh.read_text())
    (tmp_path / "card.mtl").write_text("newmtl paint\nmap_Kd paint.png\n")
    write_image(
        tmp_path / "paint.png", COLOURS[truth := np.array([[3, 4], [5, 6]]).repeat(32, axis=0).repeat(32, axis=1)]
    )
    assert run("scan", mesh, "--out", tmp_path / "scans", "--views", 8).returncode == 0
    (tmp_path / "labels").mkdir()
    for view in (tmp_path / "scans/views").iterdir():
        scores = read_photo(view) @ (COLOURS / np.linalg.norm(COLOURS, axis=1, keepdims=True)).T
        write_image(tmp_path / "labels" / view.name, scores.argmax(axis=2).astype(np.uint8))
    scan_files([mesh], tmp_path / "labels", tmp_path / "scans", body, None, views=8)
    assert (read_label(tmp_path / "scans/card.semantic.png") == truth).mean() > 0.95
