"""What the solver is told about a track: where its markers are, how surely, and where to start looking."""

from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array, ramp
from virtualdome.bodies.body import Parameters
from virtualdome.bodies.skeleton import KEYPOINTS, ORIENTED, SIDES, both
from virtualdome.motion.event import Track
from virtualdome.retargeting.puppet import MARKERS, Puppet

NOISE, ANGLE_NOISE = 0.01, 0.12  # standard deviations of a sure joint, in metres, and of an orientation, in radians
FEWEST_JOINTS = 4
JUMP = 0.2  # metres of mean joint travel in a frame, beyond which the motion is taken to be cut
_TRUNK = [KEYPOINTS.index(name) for name in (*both("shoulder", "hip"), "neck", "pelvis")]


@dataclass(frozen=True, eq=False)
class Evidence:
    """For the frames of a track that have enough joints."""

    frames: Array  # (N,) indices into the track
    targets: Array  # (N, M, 3)
    weights: Array  # (N, M) inverse standard deviations
    roots: Array  # (N, 12) the root's rotation and position that best carry a rigid trunk to the targets
    follows: Array  # (N,) whether the frame continues the one before


def evidence_of(track: Track, puppet: Puppet) -> Evidence:
    frames = np.flatnonzero((track.confidence > 0).sum(axis=1) >= FEWEST_JOINTS)
    points, count = track.points[frames], len(KEYPOINTS)
    targets, weights = np.zeros((len(frames), MARKERS, 3)), np.zeros((len(frames), MARKERS))
    targets[:, :count], weights[:, :count] = np.nan_to_num(points), np.sqrt(track.confidence[frames]) / NOISE
    for index, bone in enumerate(ORIENTED):
        marker = count + 2 * index
        if bone in track.turns:
            targets[:, marker : marker + 2] = track.turns[bone][frames][..., [0, 2]].swapaxes(1, 2)
            weights[:, marker : marker + 2] = 1 / ANGLE_NOISE
        elif bone in (f"{side}_ankle" for side in SIDES):  # A foot that is near the floor is flat on it.
            height = np.nan_to_num(points[:, KEYPOINTS.index(bone), 2], nan=1)
            targets[:, marker + 1], weights[:, marker + 1] = (0, 0, 1), ramp(height, 0.2, 0.12) / ANGLE_NOISE
    seen = weights[:, :count] > 0
    shared = seen[1:] & seen[:-1]
    travel = (np.linalg.norm(np.diff(targets[:, :count], axis=0), axis=-1) * shared).sum(1) / np.maximum(
        shared.sum(1), 1
    )
    follows = np.append(False, (np.diff(frames) == 1) & (travel < JUMP))[: len(frames)]
    return Evidence(frames, targets, weights, _rigid_roots(targets[:, :count], seen, puppet), follows)


def _rigid_roots(targets: Array, seen: Array, puppet: Puppet) -> Array:
    body = puppet.body
    rest = Parameters(np.zeros(len(body.joints) - 1), np.zeros((len(body.parents), 3)), -body.joints[0, 0])
    model, weights = body.keypoints(rest), seen * np.where(np.isin(range(len(KEYPOINTS)), _TRUNK), 1, 0.02)
    weights /= weights.sum(axis=1, keepdims=True)
    centre, model_centre = np.einsum("nk,nka->na", weights, targets), weights @ model
    left, _, right = np.linalg.svd(((targets - centre[:, None]) * weights[..., None]).swapaxes(1, 2) @ model)
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    turns = left @ right
    return np.hstack([turns.reshape(-1, 9), centre - np.einsum("nab,nb->na", turns, model_centre)])
