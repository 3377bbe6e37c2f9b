"""Cloth that hangs around both legs: skirts, and the lower part of dresses and coats."""

import numpy as np

from virtualdome.arrays import ramp
from virtualdome.wardrobe.form import Form
from virtualdome.wardrobe.girth import ANGLES, measure
from virtualdome.wardrobe.piece import Finish, loft


def hang_skirt(form: Form, finish: Finish, length: float, flare: float) -> None:
    """Hang cloth from the hips, to `length` along the legs. The caller clothes the thighs in the same finish, so
    that a leg which swings through it shows cloth, not skin."""
    pattern, rng = form.pattern, form.rng
    hip, ankle = form.joint("left_hip"), form.joint("left_ankle")
    top, hem = hip[2] + 0.07, hip[2] + length * (ankle[2] - hip[2])
    own = np.flatnonzero(
        pattern.used & (pattern.arms.weight < 0.1) & (form.skin[:, 2] < top + 0.03) & (form.skin[:, 2] > hem - 0.05)
    )
    # The legs stand apart at rest, and the cloth is cut for legs that hang straight.
    splay = np.maximum(hip[2] - form.outer[own, 2], 0) * (ankle[0] - hip[0]) / (hip[2] - ankle[2])
    closed = form.outer[own] - np.outer(np.sign(pattern.x[own]) * splay, [1, 0, 0])
    girth = measure(closed, form.joint("pelvis")[:2], top, hem, 12).hanging(0.02)
    drop = (top - girth.heights)[:, None]
    pleats = np.sin(ANGLES * rng.integers(5, 11) + 2 * np.sin(ANGLES * 2 + rng.uniform(0, 7)))
    rings = girth.rings(0.012 * ramp(drop, 0, 0.06) - 0.004 + drop * (flare + (0.015 + 0.2 * flare) * pleats))
    rings = np.hstack([rings, rings[:, :1]])
    points = rings.reshape(-1, 3)
    follows, left = 0.85 * ramp(points[:, 2], top, hip[2] - 0.2), ramp(points[:, 0], -0.13, 0.13)
    weights = np.zeros((len(points), len(form.joints)))
    for name, weight in {"pelvis": 1 - follows, "left_hip": follows * left, "right_hip": follows * (1 - left)}.items():
        weights[:, pattern.body.bone(name)] = weight
    points[:, 0] += (
        (2 * left - 1) * follows * np.maximum(hip[2] - points[:, 2], 0) * (ankle[0] - hip[0]) / (hip[2] - ankle[2])
    )
    form.pieces.append(loft(pattern, points.reshape(rings.shape), form.nearest(points, own[::3]), finish, weights))
