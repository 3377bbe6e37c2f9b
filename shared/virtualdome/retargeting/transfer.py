"""A clip on another body than the one that it was fitted to. Its angles are anatomical, so they suit any."""

from dataclasses import replace

import numpy as np

from virtualdome.arrays import Array
from virtualdome.bodies.body import Body, Parameters, shaped
from virtualdome.bodies.skeleton import KEYPOINTS, both
from virtualdome.retargeting.clip import Clip

SOLE = 0.015  # metres under the keypoints of the toes and heels
_ANKLES = [KEYPOINTS.index(name) for name in both("ankle")]
_SOLES = [KEYPOINTS.index(name) for name in both("big_toe", "small_toe", "heel")]


def transferred(clip: Clip, source: Body, body: Body, shape: Array) -> Parameters:
    """All its poses. Each stride is scaled to the legs, and the body moves so that the lower foot does what the clip's
    did: a planted foot stays planted, and on the floor. It starts where the clip does."""
    fitted = clip.parameters(source, slice(None))
    posed = replace(clip, shape=shape).parameters(body, slice(None))
    (their_leg, their_ankle), (leg, ankle) = _leg(source, clip.shape), _leg(body, shape)
    keypoints = body.keypoints(posed)
    theirs, ours = source.keypoints(fitted)[:, _ANKLES], keypoints[:, _ANKLES]
    start = clip.states[0, 9:12] * [1, 1, 0] + [0, 0, their_ankle]
    wanted = (theirs - start) * leg / their_leg + start + [0, 0, ankle - their_ankle]
    weights = np.exp((theirs[..., 2:].min(axis=1, keepdims=True) - theirs[..., 2:]) / 0.05)
    shift = ((wanted - ours) * weights).sum(axis=1) / weights.sum(axis=1)
    shift[:, 2] = np.maximum(shift[:, 2], SOLE - keypoints[:, _SOLES, 2].min(axis=1))  # A longer foot must not dig in.
    return Parameters(shape, posed.pose, posed.translation + shift)


def _leg(body: Body, shape: Array) -> tuple[float, float]:
    """Its length, and the ankle's height at rest, when it stands on the floor."""
    hip, knee, ankle = shaped(body.joints, shape)[[body.bone(f"left_{name}") for name in ("hip", "knee", "ankle")]]
    length = np.linalg.norm(hip - knee) + np.linalg.norm(knee - ankle)
    return float(length), float(ankle[2])
