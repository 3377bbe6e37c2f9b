"""The unit, up axis and floor of a skeleton whose file does not state them."""

from collections.abc import Mapping

import numpy as np

from virtualdome.arrays import Array
from virtualdome.bodies.skeleton import SIDES

# Metres per unit: metres, decimetres, CMU's, inches, centimetres, millimetres.
UNITS = np.array([1, 0.1, 0.0254 / 0.45, 0.0254, 0.01, 0.001])
LEG, ANKLE = 0.82, 0.09  # an adult's hip-to-ankle length, and ankle height in shoes


def stand_up(joints: Mapping[str, Array]) -> tuple[float, Array, Array]:
    """The scale, rotation and shift that take named (T, 3) joints to the world.

    The unit is the usual one that gives an adult's legs; if none does, the legs are scaled to the mean adult's.
    """
    bones = [
        joints[f"{side}_{a}"] - joints[f"{side}_{b}"] for side in SIDES for a, b in (("hip", "knee"), ("knee", "ankle"))
    ]
    leg = float(np.nanmedian(np.linalg.norm(bones, axis=-1).sum(axis=0))) / 2
    if not leg > 0:
        raise ValueError("the skeleton's legs have no length")
    misfit = np.abs(np.log(UNITS * leg / LEG))
    scale = float(UNITS[misfit.argmin()]) if misfit.min() < 0.25 else LEG / leg
    points = np.stack(list(joints.values()), axis=1) * scale
    rise = np.nanmean([joints[f"{side}_shoulder"] - joints[f"{side}_ankle"] for side in SIDES], axis=(0, 1)) * scale
    axis = 1 + int(abs(rise[2]) > abs(rise[1]))
    if abs(rise[axis]) < 0.2 or abs(rise[0]) > 2 * abs(rise[axis]):
        raise ValueError("which way is up is not evident, as the person is seldom upright along Y or Z")
    up = np.eye(3)[axis] * np.sign(rise[axis])
    rotation = np.stack([[1.0, 0, 0], np.cross(up, [1, 0, 0]), up])
    return scale, rotation, np.array([0, 0, ANKLE - np.nanpercentile(np.nanmin(points @ up, axis=1), 10)])
