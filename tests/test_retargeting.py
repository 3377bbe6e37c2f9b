import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from research import POSE3
from samples import COCO19, MPI15, acted, bvh_text, needs
from virtualdome.bodies.body import Parameters
from virtualdome.bodies.skeleton import KEYPOINTS, both
from virtualdome.casting.repertoire import MOTIONS, talk, walk
from virtualdome.motion import read_motion
from virtualdome.motion.event import Event, named_track
from virtualdome.motion.source import Source
from virtualdome.retargeting import retarget
from virtualdome.retargeting.fit_file import fit_arrays, joint_errors, retarget_files
from virtualdome.retargeting.freedoms import HIGH, LOW, NAMES
from virtualdome.retargeting.puppet import MARKERS, puppet_of
from virtualdome.retargeting.solver import linearise


def fit(body, keypoints, names=COCO19, confidence=1.0):
    track = named_track(names, keypoints[:, [KEYPOINTS.index(name) for name in names]], confidence)
    clip = retarget(Event(10, len(keypoints), [track]), body).clips[0]
    return clip, clip.parameters(body, slice(None))


def degrees_between(body, first, second, bone):
    a, b = (Rotation.from_matrix(body.transforms(own)[:, body.bone(bone), :, :3]) for own in (first, second))
    return np.degrees((a.inv() * b).magnitude())


@pytest.mark.parametrize("seed", range(4))
def test_the_jacobian_matches_finite_differences(body, seed):
    rng, chain = np.random.default_rng(seed), puppet_of(body).chain
    root = Rotation.from_rotvec(rng.normal(size=3))
    state = np.concatenate([root.as_matrix().ravel(), rng.normal(size=3), rng.uniform(LOW, HIGH)])
    targets, weights = rng.normal(size=(MARKERS, 3)), rng.uniform(0.1, 0.3, MARKERS)
    _, residuals, jacobian, _, _ = linearise(chain, state, targets, weights)
    for row, step in enumerate(1e-6 * np.eye(len(jacobian))):
        moved = np.concatenate([(Rotation.from_rotvec(step[:3]) * root).as_matrix().ravel(), state[9:] + step[3:]])
        assert np.allclose((linearise(chain, moved, targets, weights)[1] - residuals) / 1e-6, jacobian[row], atol=1e-4)


@pytest.mark.parametrize("motion", MOTIONS)
def test_shape_head_and_twists_are_recovered_from_joints_alone(body, motion):
    truth, keypoints = acted(body, motion, frames=60, shape=body.population[3])
    clip, fitted = fit(body, keypoints + np.random.default_rng(0).normal(0, 0.003, keypoints.shape))
    assert np.linalg.norm(body.keypoints(fitted) - keypoints, axis=-1)[:, :19].mean() < 0.01
    assert degrees_between(body, truth, fitted, "head").mean() < 5
    for bone in both("shoulder", "hip", "knee"):
        assert degrees_between(body, truth, fitted, bone).mean() < 13, bone
    assert ((clip.states[:, 12:] >= LOW - 1e-6) & (clip.states[:, 12:] <= HIGH + 1e-6)).all()


def test_fifteen_joints_leave_the_head_facing_forward(body):
    clip, fitted = fit(body, keypoints := acted(body, walk)[1], MPI15)
    assert np.abs(clip.states[:, 12 + NAMES.index("head_turn")]).max() < np.radians(25)
    assert np.linalg.norm(body.keypoints(fitted) - keypoints, axis=-1)[:, 5:19].mean() < 0.01


def test_missing_and_doubtful_joints_do_not_pull_the_body(body):
    keypoints = acted(body, walk)[1]
    observed, confidence, wrist = keypoints.copy(), np.ones((30, 19)), KEYPOINTS.index("left_wrist")
    observed[10:12, wrist], observed[20] = np.nan, np.nan
    observed[5, wrist, 0] += 0.5
    confidence[5, COCO19.index("left_wrist")] = 0.002
    clip, fitted = fit(body, observed, confidence=confidence)
    errors = np.linalg.norm(body.keypoints(fitted) - keypoints[clip.frames], axis=-1)
    assert 20 not in clip.frames and len(clip.frames) == 29
    assert errors[[5, 10, 11], wrist].max() < 0.2 and np.delete(errors[:, :19], wrist, axis=1).max() < 0.05


def test_temporal_coherence_steadies_noise_and_does_not_smear_a_cut(body):
    still = acted(body, talk, frames=1)[1].repeat(40, axis=0)
    noisy = still + np.random.default_rng(0).normal(0, 0.01, still.shape)
    apart = noisy + np.arange(40)[:, None, None] * [1.0, 0, 0]  # Each frame is a cut, so each is fitted alone.
    columns = [KEYPOINTS.index(name) for name in COCO19]
    together, alone = (
        retarget(Event(30, 40, [named_track(COCO19, p[:, columns])]), body).clips[0] for p in (noisy, apart)
    )
    jitter = [np.abs(np.diff(clip.states[:, 12:], 2, axis=0)).mean() for clip in (together, alone)]
    assert jitter[0] < 0.5 * jitter[1]
    assert np.linalg.norm(body.keypoints(alone.parameters(body, slice(None))) - apart, axis=-1)[:, :19].mean() < 0.02


def test_a_720_degree_turn_has_no_flips_and_the_head_and_hand_follow_the_bvh(tmp_path, body):
    turn = np.linspace(0, 720, 120)
    turns = {("Hips", "Y"): turn, ("Head", "Y"): 50, ("LeftForeArm", "Y"): -60, ("LeftHand", "X"): 45}
    (tmp_path / "spin.bvh").write_text(bvh_text(120, turns))
    arrays = retarget_files([Source(tmp_path / "spin.bvh")], tmp_path / "fit.npz", body)
    stored = np.load(tmp_path / "fit.npz")
    assert joint_errors(arrays, 0).mean() < 0.01
    assert stored["joints_0"].shape == stored["targets_0"].shape == (120, len(stored["joint_names"]), 3)
    parameters = Parameters(stored["shape_0"], stored["pose_0"], stored["translation_0"])
    assert np.abs(body.keypoints(parameters) - stored["joints_0"]).max() < 1e-4
    poses = Rotation.from_rotvec(stored["pose_0"][1:].reshape(-1, 3)).inv() * Rotation.from_rotvec(
        stored["pose_0"][:-1].reshape(-1, 3)
    )
    assert np.degrees(poses.magnitude()).max() < 8
    bones = body.transforms(parameters)[..., :3]
    gaze = bones[:, body.bone("head")] @ [0, -1, 0]
    assert np.abs(np.degrees(np.unwrap(np.arctan2(gaze[:, 0], -gaze[:, 1]))) - turn - 50).max() < 6
    back_of_hand = bones[0, body.bone("left_wrist")] @ puppet_of(body).stance[body.bone("left_wrist")][2]
    x, y, z = Rotation.from_euler("YX", [-60, 45], degrees=True).apply([0, 1, 0])
    assert back_of_hand @ [x, -z, y] > 0.98


@needs(POSE3)
def test_real_skeletons_fit_closely_smoothly_and_with_the_head_the_right_way(body):
    event = read_motion(POSE3)
    performance = retarget(event, body)
    arrays = fit_arrays(event, performance, body)
    assert joint_errors(arrays, 0).mean() < 0.012
    assert np.percentile(np.abs(np.diff(performance.clips[0].states[:, 12:], axis=0)).max(axis=1), 99.9) < np.radians(
        25
    )
    fitted, real = (points[:, 0] - points[:, 3:5].mean(axis=1) for points in (arrays["joints_0"], arrays["targets_0"]))
    cosines = (fitted * real).sum(axis=1) / np.linalg.norm(fitted, axis=1) / np.linalg.norm(real, axis=1)
    assert np.nanpercentile(cosines, 1) > np.cos(np.radians(15))
