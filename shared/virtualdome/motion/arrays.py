"""numpy files: AMASS sequences, Panoptic skeletons, and plain (frames, joints, 3) arrays with a named skeleton."""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.bodies.skeleton import JOINTS, KEYPOINTS, both
from virtualdome.errors import unknown
from virtualdome.files import read_arrays
from virtualdome.motion.amass import amass_event
from virtualdome.motion.event import Event
from virtualdome.motion.panoptic import ORDERS, panoptic_event
from virtualdome.motion.points import points_event
from virtualdome.motion.source import Source

USUAL_FPS = 30.0


def _limb(side: str, joints: str) -> list[str]:
    return [f"{side}_{joint}" for joint in joints.split()]


_ARM, _LEG, _FOOT = "shoulder elbow wrist", "hip knee ankle", "big_toe small_toe heel"
# An empty name is a joint that is not used.
SKELETONS = {
    "coco17": [*KEYPOINTS[:17]],
    "halpe26": [*KEYPOINTS[:17], "", "", "", *both(*_FOOT.split())],
    "body25": [
        *("nose", "", *_limb("right", _ARM), *_limb("left", _ARM), "", *_limb("right", _LEG), *_limb("left", _LEG)),
        *("right_eye", "left_eye", "right_ear", "left_ear", *_limb("left", _FOOT), *_limb("right", _FOOT)),
    ],
    "h36m17": ["", *_limb("right", _LEG), *_limb("left", _LEG), *[""] * 4, *_limb("left", _ARM), *_limb("right", _ARM)],
    "mediapipe33": [
        *("nose", "", "left_eye", "", "", "right_eye", "", *both("ear"), "", "", *both(*_ARM.split()), *[""] * 6),
        *both(*_LEG.split(), "heel", "big_toe"),
    ],
    "smpl22": [*JOINTS[:22]],
    "smpl24": [*JOINTS[:22], "", ""],
    "panoptic19": [*ORDERS[19]],
    "panoptic15": [*ORDERS[15]],
}


def read_npy(source: Source) -> Event:
    with source.file.open("rb") as file:
        np.lib.format.read_magic(file)
    return _plain_event({"joints": np.load(source.file, mmap_mode="r", allow_pickle=False)}, source)


def read_npz(source: Source) -> Event:
    arrays = read_arrays(source.file, limit_mb=1024)
    if {"poses", "trans"} <= arrays.keys():
        return amass_event(arrays, source)
    if "poses" in arrays and "joint_names" not in arrays and not source.skeleton:
        return panoptic_event(arrays["poses"], source)
    return _plain_event(arrays, source)


def _plain_event(arrays: dict[str, Array], source: Source) -> Event:
    found = [own for own in arrays.values() if own.ndim == 3 and own.shape[2] in (3, 4) and own.dtype.kind in "fi"]
    if len(found) != 1:
        raise ValueError(f"needs one array of shape (frames, joints, 3), or 4 with confidences, and has {len(found)}")
    values, skeleton = found[0], source.skeleton or arrays.get("joint_names", np.array([])).astype(str).ravel().tolist()
    if isinstance(skeleton, str) and skeleton.lower() not in SKELETONS:
        raise ValueError(unknown("skeleton", skeleton, SKELETONS))
    names = SKELETONS[skeleton.lower()] if isinstance(skeleton, str) else skeleton
    if len(names) != values.shape[1]:
        fitting = "".join(f'"{name}" or ' for name, own in SKELETONS.items() if len(own) == values.shape[1])
        raise ValueError(
            f"has {values.shape[1]} joints and names for {len(names)}; set `skeleton` to {fitting}a list of their names"
        )
    confidence = values[..., 3] if values.shape[2] == 4 else None
    return points_event(names, values[..., :3], float(arrays.get("fps", USUAL_FPS)), source, confidence=confidence)
