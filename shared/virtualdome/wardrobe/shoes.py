"""Shoes and boots: a smooth hull around each foot, on a sole."""

import numpy as np
from scipy.spatial import ConvexHull

from virtualdome.arrays import Array, spiral_directions
from virtualdome.classes import SHOES
from virtualdome.surface import PLAIN
from virtualdome.wardrobe.fabrics import LEATHERS, colour
from virtualdome.wardrobe.form import Form
from virtualdome.wardrobe.piece import Finish, draped

SOLE = 0.018  # metres below the bare foot


def _ball() -> tuple[Array, Array]:
    directions = spiral_directions(160)
    faces = ConvexHull(directions).simplices
    inward = np.linalg.det(directions[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    return directions.astype(np.float32), faces


BALL, BALL_FACES = _ball()


def wear_shoes(form: Form) -> None:
    pattern, rng = form.pattern, form.rng
    ankle, leather = pattern.at("left_ankle")[2], colour(LEATHERS, rng)
    shaft = rng.uniform(0.05, 0.2 if form.feminine else 0.08) if rng.random() < 0.15 else 0.012
    cut = np.maximum(pattern.z - ankle - shaft, ankle - 0.035 - pattern.z)
    form.wear(cut, form.near(cut), 0.004, Finish(SHOES, leather, PLAIN))
    form.enclosed |= pattern.z < ankle - 0.012
    sole = np.full(3, rng.choice([0.7, 0.25, 0.03], p=[0.4, 0.15, 0.45]))
    for side in (1, -1):
        foot = np.flatnonzero(pattern.used & (pattern.z < ankle + 0.008) & (side * pattern.x > 0))[::2]
        skin = form.skin[foot]
        reach = BALL @ skin.T
        pull = np.exp((reach - reach.max(axis=1, keepdims=True)) / 0.004)
        upper = pull @ skin / pull.sum(axis=1, keepdims=True) + 0.012 * BALL
        ground = skin[:, 2].min()
        base = upper + 0.003 * BALL
        base[:, 2] = np.where(BALL[:, 2] > -0.1, ground + 0.008, ground - SOLE)
        for vertices, tint in ((upper, leather * rng.uniform(0.8, 1.2, (len(BALL), 1))), (base, sole)):
            finish = Finish(SHOES, tint, PLAIN)
            form.pieces.append(draped(pattern, vertices, BALL_FACES, foot[reach.argmax(axis=1)], finish, np.zeros(2)))
