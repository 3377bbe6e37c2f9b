import json
import tomllib

import cv2
import numpy as np
import pycolmap
import pytest
from scipy.spatial.transform import Rotation

from research import RESEARCH, SAMPLES
from samples import level_camera, needs, write_anipose
from virtualdome.errors import InputError
from virtualdome.rig import read_rig
from virtualdome.rig.builtin import builtin_rig
from virtualdome.rig.world import World

RIG = builtin_rig()[:480:120]
POINTS = np.random.default_rng(0).uniform([-0.5, -0.5, 0.7], [0.5, 0.5, 1.5], (50, 3))
RIGS = RESEARCH / "rigs"


def vga(name):
    return 640, 480


def opencv(points, rotation, translation, K, dist):
    arrays = (np.array(values, float) for values in (rotation, translation, K, dist))
    return cv2.projectPoints(points, *arrays)[0][:, 0]


def write_easymocap(folder):
    intri, extri = (cv2.FileStorage(str(folder / f"{name}.yml"), cv2.FILE_STORAGE_WRITE) for name in ("intri", "extri"))
    for camera in RIG:
        intri.write(f"K_{camera.name}", camera.K)
        intri.write(f"dist_{camera.name}", camera.dist[None])
        extri.write(f"R_{camera.name}", cv2.Rodrigues(camera.R)[0])
        extri.write(f"T_{camera.name}", camera.t[:, None])
    intri.release()
    extri.release()
    return folder / "extri.yml"


def write_shelf(folder):
    lens = {"fx": 745, "fy": 745, "cx": 319.5, "cy": 239.5, "k": [[-0.33], [0.12], [0]], "p": [[0], [0]]}
    table = {c.name: lens | {"R": c.R.tolist(), "T": (1000 * c.centre[:, None]).tolist()} for c in RIG}
    (folder / "shelf.json").write_text(json.dumps(table))
    return folder / "shelf.json"


WRITERS = [write_easymocap, write_shelf, lambda folder: write_anipose(folder / "rig.toml", RIG)]


@pytest.mark.parametrize("write", WRITERS)
def test_each_format_gives_the_cameras_written_and_names_a_truncated_file(tmp_path, write):
    path = write(tmp_path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    for ours, read in zip(RIG, read_rig(path, size_of=vga), strict=True):
        assert read.name == ours.name and np.abs(read.project(POINTS) - ours.project(POINTS)).max() < 1e-6
    path.write_bytes(path.read_bytes()[:-45])
    with pytest.raises(InputError, match=path.name):
        read_rig(path, size_of=vga)


def test_a_size_that_the_file_lacks_is_asked_for(tmp_path):
    with pytest.raises(InputError, match=r"cameras\.resolution"):
        read_rig(write_shelf(tmp_path))


@pytest.mark.parametrize("seed", range(5))
def test_a_fisheye_matches_opencv_both_ways(seed):
    camera = level_camera(
        dist=np.random.default_rng(seed).normal(0, [0.04, 0.01, 0.002, 0.0002]), focal=36, fisheye=True
    )
    pixels = camera.pixels().reshape(-1, 2)
    points = camera.centre + camera.directions(pixels)
    theirs = cv2.fisheye.projectPoints(
        camera.to_camera(points)[:, None], np.zeros(3), np.zeros(3), camera.K, camera.dist
    )
    assert np.abs(theirs[0][:, 0] - pixels).max() < 1e-4 and np.abs(camera.project(points) - pixels).max() < 1e-4


def test_another_world_is_refused_until_the_user_states_it(tmp_path):
    turn = Rotation.from_euler(
        "x", 90, degrees=True
    ).as_matrix()  # Its up is -Y, in millimetres, with the floor at 300.
    moved = [type(c)(c.name, c.K, c.R @ turn.T, 1000 * c.t - 300 * c.R[:, 2], c.dist, c.size) for c in RIG]
    path = write_anipose(tmp_path / "rig.toml", moved)
    for world, option in ((World(), "cameras.unit"), (World(0.001), "cameras.up")):
        with pytest.raises(InputError, match=option):
            read_rig(path, world)
    for ours, read in zip(RIG, read_rig(path, World(0.001, "-y", 300))):
        assert np.allclose(read.centre, ours.centre) and np.allclose(read.R, ours.R)


@pytest.mark.parametrize("form", ["write_text", "write_binary"])
@pytest.mark.parametrize(
    ("model", "lens"),
    [
        ("SIMPLE_RADIAL", [-0.1]),
        ("OPENCV_FISHEYE", [0.03, 0.01, 0, 0]),
        ("FULL_OPENCV", [-0.2, 0.1, 0.01, 0, 0, 0.1, 0, 0]),
    ],
)
def test_colmap_matches_pycolmap_and_is_never_guessed_at(tmp_path, form, model, lens):
    focal = [700] if model == "SIMPLE_RADIAL" else [700, 710]
    theirs = pycolmap.Camera(model=model, width=640, height=480, params=[*focal, 322, 238, *lens], camera_id=1)
    scene = pycolmap.Reconstruction()
    scene.add_camera_with_trivial_rig(theirs)
    for index, camera in enumerate(RIG, start=1):
        image = pycolmap.Image(
            name=f"{camera.name}.jpg", camera_id=1, image_id=index, keypoints=np.ones((index - 1, 2))
        )
        scene.add_image_with_trivial_frame(image, pycolmap.Rigid3d(pycolmap.Rotation3d(camera.R), camera.t / 2))
    getattr(scene, form)(str(tmp_path))
    with pytest.raises(InputError, match=r"set cameras\.unit, cameras\.up, cameras\.floor"):
        read_rig(tmp_path)
    for ours, read in zip(RIG, read_rig(tmp_path, World(2, "z", 0)), strict=True):
        assert np.abs(read.project(POINTS) + 0.5 - theirs.img_from_cam(ours.to_camera(POINTS))).max() < 1e-5


def in_view(camera):
    return camera.centre + 3 * camera.directions(np.array([[0, 0], [1, 0], [0, 1], [1, 1], [0.5, 0.5]]) * camera.size)


@needs(SAMPLES / "pose2sim")
def test_the_real_pose2sim_rig_reprojects():
    path = SAMPLES / "pose2sim/Pose2Sim_cameras.toml"
    for camera in read_rig(path):
        raw = tomllib.loads(path.read_text())[camera.name]
        theirs = opencv(in_view(camera), raw["rotation"], raw["translation"], raw["matrix"], raw["distortions"])
        assert np.abs(camera.project(in_view(camera)) - theirs).max() < 0.001


@needs(RIGS / "easymocap")
def test_the_real_easymocap_rig_reprojects():
    intri, extri = (cv2.FileStorage(str(RIGS / f"easymocap/{name}.yml"), 0) for name in ("intri", "extri"))
    rig = read_rig(RIGS / "easymocap", size_of=lambda name: (1024, 1024))
    assert len(rig) == 23
    for camera in rig:
        raw = [
            file.getNode(f"{key}_{camera.name}").mat()
            for file, key in zip((extri, extri, intri, intri), ("R", "T", "K", "dist"))
        ]
        points = in_view(camera)[np.isfinite(in_view(camera)[:, 0])]
        assert np.abs(camera.project(points) - opencv(points, *raw)).max() < 0.001


@needs(RIGS / "shelf")
def test_the_real_shelf_rig_reprojects():
    path = RIGS / "shelf/calibration_shelf.json"
    for camera in read_rig(path, size_of=lambda name: (1032, 776)):
        raw = json.loads(path.read_text())[camera.name]
        local = (1000 * in_view(camera) - np.ravel(raw["T"])) @ np.transpose(raw["R"])
        K = [[raw["fx"], 0, raw["cx"]], [0, raw["fy"], raw["cy"]], [0, 0, 1]]
        assert np.abs(camera.project(in_view(camera)) - opencv(local, [0, 0, 0], [0, 0, 0], K, [0] * 5)).max() < 0.01


@needs(RIGS / "colmap")
def test_the_real_colmap_rig_reprojects():
    camera = read_rig(RIGS / "colmap/text", World(1, "z", -20))[0]
    row = next(
        line.split() for line in (RIGS / "colmap/text/images.txt").read_text().splitlines() if camera.name in line
    )
    w, x, y, z, *t = map(float, row[1:8])
    K = [[1201.4540592991229, 0, 639.5], [0, 1200.5395799766175, 359.5], [0, 0, 1]]
    theirs = opencv(in_view(camera) - [0, 0, 20], Rotation.from_quat([x, y, z, w]).as_rotvec(), t, K, [0] * 5)
    assert np.abs(camera.project(in_view(camera)) - theirs).max() < 0.001
