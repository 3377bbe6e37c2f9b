import numpy as np
import pytest

from research import BAND
from samples import COCO19, MPI15, acted, bvh_text, needs, to_panoptic, write_skeletons
from virtualdome.bodies.skeleton import KEYPOINTS
from virtualdome.casting.repertoire import talk
from virtualdome.errors import InputError
from virtualdome.motion import read_event, read_motion
from virtualdome.motion.source import Source

BENT = {("LeftForeArm", "Y"): -90, ("RightUpLeg", "X"): -90, ("RightUpLeg", "Z"): -90}


def points_of(tmp_path, text, name="motion.bvh"):
    (tmp_path / name).write_bytes(text.encode())
    return read_motion(tmp_path / name).tracks[0].points


@pytest.mark.parametrize("unit", [1, 10, 0.01, 1 / 2.54, 0.45 / 2.54])
def test_bvh_matches_a_pose_worked_by_hand_in_any_usual_unit(tmp_path, unit):
    points = dict(zip(KEYPOINTS, points_of(tmp_path, bvh_text(2, BENT, unit))[0]))
    assert np.allclose(points["left_wrist"], [0.44, -0.24, 1.40], atol=1e-3)
    assert np.allclose(points["right_ankle"], [-0.1, -0.83, 0.92], atol=1e-3)  # Z then X: the X turn applies first.
    assert np.isnan(points["nose"]).all()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n").replace(" ", "\t"),
        lambda text: text.lower(),
        lambda text: text.replace("\n{", " {").rstrip(),
        lambda text: text.replace("JOINT ", "JOINT mixamorig:"),
        lambda text: (
            text.replace("LeftForeArm", "lForeArm").replace("LeftArm", "lShldr").replace("LeftUpLeg", "thigh.L")
        ),
    ],
)
def test_bvh_as_people_save_it_gives_the_clean_result(tmp_path, save):
    text = bvh_text(3, BENT)
    np.testing.assert_array_equal(points_of(tmp_path, save(text), "SAVED.BVH"), points_of(tmp_path, text))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:500], "no MOTION"),
        (lambda text: text[:-400], "declares 3 frames but holds 2"),
        (lambda text: text[:-40], "number of columns"),
        (lambda text: text.replace("LeftHand", "Tentacle"), "left_wrist"),
        (lambda text: text.replace("96.0000", "nan"), "finite"),
        (lambda text: text.replace("}\nMOTION", "MOTION"), "brace"),
        (lambda text: text.replace("Frames: 3", "Frames: 99999999999"), "limit"),
        (lambda text: text.replace("0.033333", "0"), "frame time"),
    ],
)
def test_a_bad_bvh_names_the_file_and_cause(tmp_path, damage, cause):
    with pytest.raises(InputError, match=rf"motion\.bvh: .*{cause}"):
        points_of(tmp_path, damage(bvh_text(3)))


def test_a_mutated_bvh_is_read_or_refused_and_never_crashes(tmp_path):
    rng, words, refused = np.random.default_rng(0), bvh_text(2).replace("\n", " \n ").split(" "), 0
    for _ in range(300):
        mutated = list(words)
        mutated[rng.integers(len(words))] = rng.choice(
            ["", "{", "}", "-1", "x", "JOINT", "ROOT a", "OFFSET", "End Site"]
        )
        try:
            assert points_of(tmp_path, " ".join(mutated)).shape == (2, len(KEYPOINTS), 3)
        except InputError:
            refused += 1
    assert 100 < refused < 300


@pytest.mark.parametrize("names", [COCO19, MPI15])
def test_panoptic_folders_keep_people_gaps_and_missing_joints(tmp_path, body, names):
    first, late = acted(body, talk, frames=5)[1], acted(body, talk, frames=5, seed=1)[1] + np.array([1, 0.5, 0])
    first[2, KEYPOINTS.index("left_wrist")], late[:2] = np.nan, np.nan
    event = read_motion(write_skeletons(tmp_path / "poses", {0: first, 7: late}, names))
    columns = [KEYPOINTS.index(name) for name in names]
    assert (event.frames, [track.start for track in event.tracks]) == (5, [0, 2])
    np.testing.assert_allclose(event.tracks[0].points[:, columns], first[:, columns], atol=1e-9)
    np.testing.assert_allclose(event.tracks[1].points[:, columns], late[2:, columns], atol=1e-9)


def test_a_truncated_frame_is_named(tmp_path, body):
    frame = write_skeletons(tmp_path / "poses", {0: acted(body, talk, frames=3)[1]}) / "body3DScene_00000001.json"
    frame.write_text(frame.read_text()[:90])
    with pytest.raises(InputError, match=r"00000001\.json: .*truncated"):
        read_motion(tmp_path / "poses")


def test_an_npz_in_the_wrong_unit_or_with_a_pickle_is_refused(tmp_path, body):
    poses = to_panoptic(acted(body, talk, frames=3)[1][:, [KEYPOINTS.index(name) for name in COCO19]])
    for values, cause in ((poses / 100, "unit"), (np.array([print], object), "[Pp]ickle"), (poses[:, :7], "shape")):
        np.savez(tmp_path / "poses.npz", poses=values)
        with pytest.raises(InputError, match=cause):
            read_motion(tmp_path / "poses.npz")


def test_files_of_one_event_must_share_a_clock(tmp_path):
    for fps in (30, 120):
        (tmp_path / f"{fps}.bvh").write_text(bvh_text(2, fps=fps))
    with pytest.raises(InputError, match=r"120\.bvh: .*shares a clock"):
        read_event([Source(tmp_path / "30.bvh"), Source(tmp_path / "120.bvh")])


@needs(BAND)
def test_real_missing_joints_are_nan_and_not_at_the_origin():
    points = np.concatenate([track.points for track in read_motion(BAND / "hdPose3d_stage1_coco19").tracks])[:, :19]
    assert np.isnan(points).any() and np.nanmin(np.abs(points).sum(axis=-1)) > 0.05
