"""How a person can move: anatomical degrees of freedom, with their limits and the pose prior of equations 1 and 2.

Angles are measured from a T-pose that faces -Y, with straight limbs and the palms down. A bone first swings, by a
rotation vector, and then twists about its own length.
"""

from dataclasses import dataclass, replace

import numpy as np

X, Y, Z = np.eye(3)
SWING, TWIST = 0, 1


@dataclass(frozen=True, eq=False)
class Freedom:
    name: str
    bones: dict[str, float]  # the share of the angle that each bone takes
    stage: int
    axis: np.ndarray
    low: float  # degrees
    high: float
    usual: float  # the prior's mean
    spread: float  # and its standard deviation


_LOW_BACK, _HIGH_BACK = {"spine1": 0.6, "spine2": 0.4}, {"spine2": 0.3, "spine3": 0.7}
_BACK, _NECK = {"spine1": 0.3, "spine2": 0.35, "spine3": 0.35}, {"neck": 0.45, "head": 0.55}
_TRUNK = (
    Freedom("waist_bend", _LOW_BACK, SWING, X, -30, 65, 0, 12),
    Freedom("waist_lean", _LOW_BACK, SWING, Y, -35, 35, 0, 12),
    Freedom("chest_bend", _HIGH_BACK, SWING, X, -20, 45, 0, 10),
    Freedom("chest_lean", _HIGH_BACK, SWING, Y, -25, 25, 0, 8),
    Freedom("back_turn", _BACK, TWIST, Z, -65, 65, 0, 20),
    Freedom("neck_bend", {"neck": 1}, SWING, X, -35, 50, 0, 15),
    Freedom("neck_lean", {"neck": 1}, SWING, Y, -30, 30, 0, 10),
    Freedom("head_nod", {"head": 1}, SWING, X, -45, 35, 0, 18),
    Freedom("head_tilt", {"head": 1}, SWING, Y, -25, 25, 0, 10),
    Freedom("head_turn", _NECK, TWIST, Z, -85, 85, 0, 30),
)
_LEFT = (
    Freedom("collar_raise", {"collar": 1}, SWING, -Y, -15, 45, 0, 12),
    Freedom("collar_forward", {"collar": 1}, SWING, -Z, -25, 30, 0, 10),
    Freedom("arm_lower", {"shoulder": 1}, SWING, Y, -100, 115, 70, 60),
    Freedom("arm_forward", {"shoulder": 1}, SWING, -Z, -65, 140, 10, 45),
    Freedom("arm_twist", {"shoulder": 1}, TWIST, X, -125, 110, 10, 30),
    Freedom("elbow_bend", {"elbow": 1}, SWING, -Z, 0, 155, 30, 60),
    Freedom("forearm_twist", {"elbow": 0.5, "wrist": 0.5}, TWIST, X, -100, 90, 0, 35),
    Freedom("wrist_bend", {"wrist": 1}, SWING, Y, -70, 75, 0, 25),
    Freedom("wrist_wave", {"wrist": 1}, SWING, Z, -25, 35, 0, 12),
    Freedom("hip_bend", {"hip": 1}, SWING, -X, -40, 135, 5, 35),
    Freedom("hip_spread", {"hip": 1}, SWING, -Y, -35, 80, 3, 25),
    Freedom("hip_twist", {"hip": 1}, TWIST, Z, -45, 65, 6, 12),
    Freedom("knee_bend", {"knee": 1}, SWING, X, -3, 158, 10, 60),
    Freedom("ankle_point", {"ankle": 1}, SWING, X, -45, 55, 0, 20),
    Freedom("ankle_roll", {"ankle": 1}, SWING, Y, -25, 25, 0, 10),
    Freedom("ankle_turn", {"ankle": 1}, TWIST, Z, -30, 30, 0, 10),
)
FREEDOMS = _TRUNK + tuple(
    replace(
        left,
        name=f"{side}_{left.name}",
        bones={f"{side}_{b}": s for b, s in left.bones.items()},
        axis=left.axis * mirror,
    )
    for side, mirror in (("left", [1, 1, 1]), ("right", [1, -1, -1]))
    for left in _LEFT
)
NAMES = tuple(freedom.name for freedom in FREEDOMS)
LOW, HIGH, USUAL, SPREAD = np.radians([[f.low, f.high, f.usual, f.spread] for f in FREEDOMS]).T.copy()
