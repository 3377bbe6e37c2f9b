import json

import cv2
import numpy as np
import pytest

from research import PIZZA
from samples import level_camera, needs, write_calibration
from virtualdome.errors import InputError
from virtualdome.rig import read_rig, select_cameras
from virtualdome.rig.builtin import builtin_rig
from virtualdome.sets.dome import build_dome
from virtualdome.tracing.rays import Rays

CALIBRATION = PIZZA / "calibration_160906_pizza1.json"


def opencv_pixels(camera, points):
    return cv2.projectPoints(points @ camera.R.T + camera.t, np.zeros(3), np.zeros(3), camera.K, camera.dist)[0][:, 0]


@pytest.mark.parametrize("seed", range(12))
def test_rays_reproject_in_opencv_corners_included(seed):
    rng = np.random.default_rng(seed)
    dist = rng.uniform([-0.35, 0.1, -0.01, -0.01, 0, 0, 0, 0], [0.1, 0.2, 0.01, 0.01, 0.1, 0.05, 0.02, 0.01])
    camera = level_camera(dist=dist[: rng.choice([4, 5, 8])], focal=70)
    pixels = camera.pixels().reshape(-1, 2)
    points = camera.centre + camera.directions(pixels) * rng.uniform(0.5, 9, (len(pixels), 1))
    assert np.abs(opencv_pixels(camera, points) - pixels).max() < 1e-4
    assert np.abs(camera.project(points) - pixels).max() < 1e-4


def test_a_folding_lens_gives_no_wrong_ray_and_no_phantom_point():
    camera = level_camera(dist=(-0.39, 0, 0, 0, -0.6), focal=50)
    pixels = camera.pixels().reshape(-1, 2)
    directions = camera.directions(pixels)
    has_ray = np.isfinite(directions[:, 0])
    assert has_ray.any() and not has_ray[0]
    assert np.abs(opencv_pixels(camera, camera.centre + directions[has_ray]) - pixels[has_ray]).max() < 1e-4
    far_aside, behind = np.array([[1.0, 1, 1]]), np.array([[0.0, -2, 1]])
    assert 0 < opencv_pixels(camera, far_aside)[0, 0] < 64
    assert np.isnan(camera.project(np.vstack([far_aside, behind]))).all()


def test_resizing_crops_by_default_and_stretches_on_request():
    camera, point = level_camera((64, 32)), np.array([[0.2, 1, 0.8]])
    assert np.allclose(camera.project(point), [[41.5, 25.5]])
    assert np.allclose(camera.resized((64, 64)).project(point), [[51.5, 51.5]])
    assert np.allclose(camera.resized((64, 64), "stretch").project(point), [[41.5, 51.5]])


def test_the_builtin_rig_has_the_real_domes_shape():
    rig = builtin_rig()
    assert [rig[0].name, rig[-1].name, len(rig)] == ["01_01", "20_24", 480]
    centres = np.array([camera.centre for camera in rig])
    assert np.allclose(np.linalg.norm(centres - [0, 0, 1.354], axis=1), 2.78, atol=0.03)
    assert 0.6 < centres[:, 2].min() < 0.8 and 2.8 < centres[:, 2].max() < 3
    for camera in rig:
        feet, head = camera.project(np.array([[0, 0, 0.6], [0, 0, 1.6]]))
        assert 0 < head[1] < feet[1] < 480
    assert [camera.panel for camera in select_cameras(rig, None)] == list(range(1, 21))


def test_a_panoptic_file_imports_in_metres_with_z_up(tmp_path):
    entry = {
        "name": "00_01",
        "type": "hd",
        "resolution": [1920, 1080],
        "K": [[1400, 0, 960], [0, 1400, 540], [0, 0, 1]],
    }
    entry |= {"distCoef": [-0.28, 0.1, 0.001, -0.002, 0], "R": np.eye(3).tolist(), "t": [[0], [150], [270]]}
    (tmp_path / "RIG.JSON").write_text("\ufeff" + json.dumps({"cameras": [entry]}), encoding="utf-8")
    (camera,) = read_rig(tmp_path / "RIG.JSON")
    assert np.allclose(camera.centre, [0, -2.7, 1.5]) and np.allclose(camera.R[1], [0, 0, -1])
    assert camera.dist.tolist() == entry["distCoef"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:300], "truncated"),
        (lambda text: text.replace('"K"', '"k"'), "missing required field `K`"),
        (lambda text: text.replace("01_02", "01_01"), "2 cameras are named"),
        (lambda text: text.replace("01_02", "../x"), "file names"),
        (lambda text: text.replace("745.0", "-745.0"), "focal lengths"),
        (lambda text: '{"cameras": []}', "no cameras"),
    ],
)
def test_a_bad_calibration_names_the_file_and_cause(tmp_path, damage, cause):
    path = write_calibration(tmp_path / "rig.json", builtin_rig()[:2])
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=rf"rig\.json: .*{cause}"):
        read_rig(path)


def assert_all_see_in(rig):
    dome = build_dome(rig).surface
    for camera in rig:
        small = camera.resized((16, 12), "stretch")
        hits = Rays(small.unproject(small.pixels()).reshape(-1, 2)).trace(small.to_camera(dome.vertices), dome.faces)
        assert len(hits.ray) == 16 * 12 and hits.depth.min() > 0.5, camera.name


def test_every_builtin_camera_sees_into_the_dome():
    assert_all_see_in(builtin_rig())


@needs(CALIBRATION)
def test_every_real_camera_is_upright_faces_in_and_has_its_corner_rays():
    rig = read_rig(CALIBRATION)
    assert {camera.kind for camera in rig} == {"vga", "hd", "kinect-color"}
    assert_all_see_in(rig)
    for camera in rig:
        assert 0.5 < camera.centre[2] < 4.2 and camera.R[2] @ ([0, 0, 1] - camera.centre) > 1.5
        corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (np.array(camera.size) - 1.0)
        assert np.abs(opencv_pixels(camera, camera.centre + camera.directions(corners)) - corners).max() < 0.01
