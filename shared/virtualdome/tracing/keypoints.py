"""Where keypoints fall in a view, and whether they can be seen."""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.bodies.skeleton import KEYPOINTS, PARTS
from virtualdome.classes import UNKNOWN
from virtualdome.tracing.view import View

OUT_OF_FRAME, HIDDEN, VISIBLE = 0, 1, 2
# A joint lies inside the body. It is visible through this many metres of these parts of its own person.
_FLESH = {
    "nose": (0.025, "head"),
    "eye": (0.02, "head"),
    "ear": (0.045, "head"),
    "head_top": (0.13, "head"),
    "neck": (0.2, "torso head"),
    "pelvis": (0.28, "torso left_thigh right_thigh"),
    "shoulder": (0.14, "torso upper_arm"),
    "elbow": (0.11, "upper_arm forearm"),
    "wrist": (0.09, "forearm hand"),
    "hip": (0.22, "torso thigh"),
    "knee": (0.16, "thigh shin"),
    "ankle": (0.14, "shin foot"),
    **dict.fromkeys(("big_toe", "small_toe", "heel"), (0.06, "foot")),
}


def _tables() -> tuple[Array, Array]:
    thickness, through = np.zeros(len(KEYPOINTS)), np.zeros((len(KEYPOINTS), 256), bool)
    for k, name in enumerate(KEYPOINTS):
        side, _, joint = ("", "", name) if name in _FLESH else name.partition("_")
        thickness[k], parts = _FLESH[joint]
        through[k, [PARTS.index(part if part in PARTS else f"{side}_{part}") for part in parts.split()]] = True
    through[:, UNKNOWN] = True
    return thickness, through


THICKNESS, THROUGH = _tables()


def locate_keypoints(view: View, instance: int, keypoints: Array) -> tuple[Array, Array]:
    """Pixel positions (K, 2), which are 0 out of the frame, and COCO's visibility (K,)."""
    camera = view.camera
    pixels = camera.project(keypoints)
    inside = ((pixels >= -0.5) & (pixels < np.array(camera.size) - 0.5)).all(axis=1)
    pixels[~inside] = 0
    rows = np.floor(pixels + 0.5).astype(int) @ [1, camera.size[0]]
    own = (view.labels["instance"][rows] == instance) & THROUGH[range(len(rows)), view.labels["uv"][rows, 2]]
    cover = camera.to_camera(keypoints)[:, 2] - view.depth[rows]
    return pixels, inside * np.where(cover <= own * THICKNESS, VISIBLE, HIDDEN)
