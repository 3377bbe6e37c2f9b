"""Recognising a skeleton's joints by the names that motion tools give them."""

import re
from collections.abc import Sequence

from virtualdome.bodies.skeleton import LIMB_KEYPOINTS, SIDES

# Names without their side, best first. Schemes disagree: a "shoulder" may be the collar, and a "leg" the thigh.
_ALIASES = {
    "shoulder": ("upperarm", "uparm", "shldr", "humerus", "arm", "shoulder"),
    "elbow": ("forearm", "lowerarm", "lowarm", "radius", "elbow"),
    "wrist": ("wrist", "hand"),
    "hip": ("upleg", "upperleg", "thigh", "femur", "hip"),
    "knee": ("lowerleg", "lowleg", "shin", "calf", "tibia", "knee", "leg"),
    "ankle": ("ankle", "foot"),
    **{name: (name.replace("_", ""),) for name in ("eye", "ear", "big_toe", "small_toe", "heel")},
}


def find_joints(names: Sequence[str]) -> dict[str, int]:
    """The index in `names` of each limb keypoint, and of the head, face and foot points that there are."""
    plain = {
        re.sub(r"^.*:|^bip\d+|[^a-z0-9]", "", name.lower()): index for index, name in reversed(list(enumerate(names)))
    }
    found: dict[str, int] = {name: plain[name] for name in ("head", "nose") if name in plain}
    for side in SIDES:
        for joint, aliases in _ALIASES.items():
            spellings = [form for alias in aliases for mark in (side, side[0]) for form in (mark + alias, alias + mark)]
            if known := [plain[spelling] for spelling in spellings if spelling in plain]:
                found[f"{side}_{joint}"] = known[0]
    if missing := [name for name in LIMB_KEYPOINTS if name not in found]:
        raise ValueError(f"no joint is recognisably the {', '.join(missing)}; name them as COCO, CMU, Mixamo or DAZ do")
    return found
