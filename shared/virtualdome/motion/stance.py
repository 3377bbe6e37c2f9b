"""The unit, up axis and floor of a skeleton, from what its file and the user state, or from its size and stance."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from virtualdome.arrays import Array
from virtualdome.axes import FROM_Y_UP, upright
from virtualdome.bodies.skeleton import SIDES, both
from virtualdome.motion.source import Source

# Metres per unit. CMU's is an inch over 0.45.
UNITS = {"m": 1, "dm": 0.1, "cmu": 0.0254 / 0.45, "in": 0.0254, "cm": 0.01, "mm": 0.001}
LEG, ANKLE = 0.82, 0.09  # an adult's hip-to-ankle length, and ankle height in shoes
ON_FLOOR = (0.0, 0.17)  # A file whose ankles rest at such heights has its floor at 0.


def stand_up(
    joints: Mapping[str, Array], source: Source, unit: float | None = None, from_y_up: Array = FROM_Y_UP
) -> tuple[float, Array, Array]:
    """The scale, rotation and shift that take named (T, 3) joints to the world. `unit` is the file's own."""
    limbs = np.stack([joints[name] for name in both("shoulder", "hip", "knee", "ankle", "wrist")], axis=1)
    if np.isnan(limbs).any(axis=(1, 2)).all():
        raise ValueError("no frame has all the joints of the arms and legs")
    scale = source.unit or unit or _evident_unit(joints)
    limbs = limbs[np.isfinite(limbs).all(axis=(1, 2))] * scale
    up = source.up or _evident_up(limbs)
    rotation = from_y_up if up == "y" else upright(up)
    lowest = _resting_height(limbs @ rotation[2])
    evident = 0 if ON_FLOOR[0] < lowest < ON_FLOOR[1] else lowest - ANKLE
    return scale, rotation, np.array([0, 0, -evident if source.floor is None else -source.floor * scale])


def _resting_height(heights: Array) -> float:
    return float(np.percentile(heights.min(axis=1), 10))


def _evident_unit(joints: Mapping[str, Array]) -> float:
    bones = [
        joints[f"{side}_{a}"] - joints[f"{side}_{b}"] for side in SIDES for a, b in (("hip", "knee"), ("knee", "ankle"))
    ]
    leg = float(np.nanmedian(np.linalg.norm(bones, axis=-1).sum(axis=0))) / 2
    for unit in UNITS.values():
        if 0.78 < unit * leg / LEG < 1.28:
            return unit
    raise ValueError(
        f"its legs are {leg:.4g} long, which is an adult's in no usual unit; set `unit` to the metres in one unit"
    )


def _evident_up(limbs: Array) -> Literal["x", "y", "z", "-x", "-y", "-z"]:
    """The axis along which the shoulders are above the ankles, unless the person may be lying on another floor."""
    rise = (limbs[:, :2] - limbs[:, 6:8]).mean(axis=(0, 1))
    axis = int(np.abs(rise).argmax())
    standing = ON_FLOOR[0] - 0.1 < _resting_height(limbs[..., axis] * np.sign(rise[axis])) < ON_FLOOR[1] + 0.1
    lying = any(0 < _resting_height(limbs[..., k]) < 0.2 and np.percentile(limbs[..., k], 95) < 0.45 for k in range(3))
    if abs(rise[axis]) < max(0.3, 1.3 * np.sort(np.abs(rise))[1]) or (lying and not standing):
        raise ValueError(
            'which way is up is not evident, as the person is seldom upright; set `up`, such as "y" or "z"'
        )
    return (("x", "y", "z"), ("-x", "-y", "-z"))[int(rise[axis] < 0)][axis]
