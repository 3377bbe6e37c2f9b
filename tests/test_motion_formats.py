import warnings

import c3d
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from research import RESEARCH
from samples import acted, bvh_text, needs, run
from virtualdome.bodies.skeleton import KEYPOINTS, LIMB_KEYPOINTS
from virtualdome.casting.repertoire import walk
from virtualdome.errors import InputError
from virtualdome.motion import read_motion
from virtualdome.motion.orientation import stances_on_average
from virtualdome.motion.source import Source

NAMES = [name[0].upper() + name.partition("_")[2].title() for name in LIMB_KEYPOINTS]
AMASS = RESEARCH / "mocap/amass/amass_sample.npz"


@pytest.fixture(scope="module")
def walking(body):
    return acted(body, walk, frames=12)[1] + np.array([0.5, -1, 0])


def trc_text(points):
    """Millimetres, with Y up as Pose2Sim writes it."""
    header = "PathFileType\t4\t(X/Y/Z)\twalk.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n"
    header += f"10\t10\t{len(points)}\t12\tmm\n"
    header += (
        "Frame#\tTime\t"
        + "".join(f"{name}\t\t\t" for name in NAMES)
        + "\n\t\t"
        + "\t".join(f"{a}{k}" for k in range(12) for a in "XYZ")
    )
    rows = [
        "\t".join(f"{v:.3f}".replace("nan", "") for v in [t, t / 10, *1000 * frame[:, [1, 2, 0]].ravel()])
        for t, frame in enumerate(points)
    ]
    return "\n".join([header, "", *rows, ""])


def write_c3d(path, names, points):
    writer = c3d.Writer(point_rate=10)
    writer.set_point_labels(names)
    values = np.dstack([np.nan_to_num(1000 * points), -1.0 * np.isnan(points[..., :2])]).astype(np.float32)
    writer.add_frames([(frame, np.zeros((0, 0))) for frame in values])
    with path.open("wb") as file, warnings.catch_warnings(action="ignore"):
        writer.write(file)
    return path


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n").lower(),
        lambda text: "My trial\n" + text.replace("\t", ","),
    ],
)
def test_trc_keeps_places_and_gaps(tmp_path, walking, save):
    points = walking[:, 5:17].copy()
    points[3, 4] = np.nan
    (tmp_path / "walk.TRC").write_bytes(save(trc_text(points)).encode())
    event = read_motion(tmp_path / "walk.TRC")
    assert event.fps == 10
    np.testing.assert_allclose(event.tracks[0].points[:, 5:17], points, atol=1e-5)


def test_c3d_keeps_places_and_gaps(tmp_path, walking):
    points = walking[:, 5:17].copy()
    points[3, 4] = np.nan
    read = read_motion(write_c3d(tmp_path / "walk.c3d", [f"Ann:{name}" for name in NAMES], points)).tracks[0].points
    np.testing.assert_allclose(read[:, 5:17], points, atol=1e-5)


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.8])
def test_truncated_files_are_named(tmp_path, walking, kept):
    (tmp_path / "a.trc").write_text(trc_text(walking[:, 5:17]))
    np.save(tmp_path / "a.npy", walking[:, :17])
    for path in (tmp_path / "a.trc", tmp_path / "a.npy", write_c3d(tmp_path / "a.c3d", NAMES, walking[:, 5:17])):
        path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
        with pytest.raises(InputError, match=path.name):
            read_motion(Source(path, skeleton="coco17"))


@pytest.mark.parametrize(("turn", "unit", "floor"), [(0, 1, 0), (-90, 100, 0), (90, 1000, -1.2), (180, 39.37, 3)])
def test_a_plain_array_is_stood_up_from_its_size_and_stance(tmp_path, walking, turn, unit, floor):
    rotation = Rotation.from_euler("x", turn, degrees=True).as_matrix()
    np.save(tmp_path / "a.npy", (walking[:, :17] + np.array([0, 0, floor])) @ rotation.T * unit)
    points = read_motion(Source(tmp_path / "a.npy", skeleton="coco17")).tracks[0].points[:, :17]
    assert np.abs(points[..., 2] - walking[:, :17, 2]).max() < 0.025
    assert (
        np.linalg.det(points[0, [5, 6, 0]] - points[0, 11]) * np.linalg.det(walking[0, [5, 6, 0]] - walking[0, 11]) > 0
    )


def test_what_is_ambiguous_names_the_option_that_settles_it(tmp_path, walking):
    np.save(tmp_path / "a.npy", walking[:, :17])
    result = run("retarget", tmp_path / "a.npy", "--out", tmp_path / "fit.npz")
    assert result.returncode == 2 and 'set `skeleton` to "coco17" or "h36m17"' in result.stderr
    assert run("retarget", tmp_path / "a.npy", "--skeleton", "coco17", "--out", tmp_path / "fit.npz").returncode == 0
    (tmp_path / "child.bvh").write_text(bvh_text(2, unit=0.6))
    with pytest.raises(InputError, match="set `unit`"):
        read_motion(tmp_path / "child.bvh")
    assert read_motion(Source(tmp_path / "child.bvh", unit=0.01)).tracks[0].points[0, 5, 2] == pytest.approx(0.84)
    lying = (walking[:1, :17] - walking[0, 18]) @ Rotation.from_euler("x", 90, degrees=True).as_matrix().T * [
        1,
        1,
        0.3,
    ] + [0, 2, 0.15]
    np.save(tmp_path / "a.npy", lying)
    with pytest.raises(InputError, match="set `up`"):
        read_motion(Source(tmp_path / "a.npy", skeleton="coco17"))
    np.testing.assert_allclose(
        read_motion(Source(tmp_path / "a.npy", up="z", skeleton="coco17")).tracks[0].points[:, :17], lying
    )


def test_amass_rotations_pose_the_body_and_turn_the_head(tmp_path):
    poses = np.zeros((2, 52, 3))
    poses[:, 0], poses[:, 15], poses[:, 18] = (
        [np.pi / 2, 0, 0],
        [0, 0.6, 0],
        [0, -np.pi / 2, 0],
    )  # root, head, left elbow
    np.savez(
        tmp_path / "a.npz", poses=poses.reshape(2, -1), trans=[[0, 0.23, 0.93]] * 2, mocap_framerate=60, gender="female"
    )
    track = read_motion(tmp_path / "a.npz").tracks[0]
    at = dict(zip(KEYPOINTS, track.points[0]))
    assert np.allclose(at["left_wrist"] - at["left_elbow"], [0, -0.23, 0], atol=0.01) and at["right_wrist"][0] < -0.6
    assert np.allclose(track.turns["head"][0] @ [0, -1, 0], [np.sin(0.6), -np.cos(0.6), 0])


def test_bones_that_lie_along_one_axis_at_rest_are_oriented_by_their_average(body):
    parameters, keypoints = acted(body, walk, frames=600)
    odd, head = Rotation.from_rotvec([1, 2, -0.5]).as_matrix(), body.transforms(parameters)[:, body.bone("head"), :, :3]
    turns = dict.fromkeys(["head", *LIMB_KEYPOINTS], head @ odd)
    stance = stances_on_average(dict(zip(KEYPOINTS, keypoints.swapaxes(0, 1))), turns, np.array([0, 0, 1]))["head"]
    assert np.degrees(Rotation.from_matrix(odd @ stance).magnitude()) < 12


@needs(AMASS)
def test_real_markers_in_a_c3d_and_the_amass_rotations_of_that_take_agree(tmp_path):
    data = np.load(AMASS)
    names = data["marker_labels"].astype(str).tolist()
    path = write_c3d(tmp_path / "take.c3d", names, data["marker_data"])
    markers, rotations = (read_motion(own).tracks[0].points[:, 5:17] for own in (path, AMASS))
    assert np.nanmean(np.linalg.norm(markers - rotations, axis=-1)) < 0.13  # Its subject is not of the mean shape.
