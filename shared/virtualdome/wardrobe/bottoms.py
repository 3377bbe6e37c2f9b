"""Trousers, shorts and skirts."""

import numpy as np

from virtualdome.arrays import ramp
from virtualdome.classes import BOTTOM
from virtualdome.wardrobe.fabrics import BOTTOMS, TOPS
from virtualdome.wardrobe.form import Form
from virtualdome.wardrobe.girth import measure
from virtualdome.wardrobe.piece import Finish
from virtualdome.wardrobe.skirts import hang_skirt


def wear_bottom(form: Form) -> None:
    rng = form.rng
    style = form.choose(trousers=(7.5, 5), shorts=(2.5, 1.3), leggings=(0, 1.5), skirt=(0, 2))
    if style == "skirt":
        weave = form.choose(plain=5, denim=1, checked=1, printed=2, striped=0.5)
        finish = form.cloth(BOTTOM, weave, TOPS)
        length = rng.uniform(0.33, 0.8)
        wear_legs(form, finish, min(length - 0.03, 0.5), 0.0)
        hang_skirt(form, finish, length, rng.uniform(0, 0.14))
        return
    weave = (
        "plain" if style == "leggings" else form.choose(plain=5, denim=5 if style == "trousers" else 1.5, checked=0.25)
    )
    length = (
        rng.uniform(0.2 if form.feminine else 0.36, 0.52) if style == "shorts" else min(rng.normal(0.98, 0.04), 0.99)
    )
    ease = 0.0 if style == "leggings" else rng.uniform(0.1, 0.8) if form.feminine else rng.uniform(0.45, 1.1)
    wear_legs(form, form.cloth(BOTTOM, weave, BOTTOMS), length, ease)


def wear_legs(form: Form, finish: Finish, length: float, ease: float) -> None:
    """Clothe the hips, and the legs to `length` along them. `ease` runs from skin-tight at 0 to loose at 1."""
    pattern, legs = form.pattern, form.pattern.legs
    hip = pattern.at("left_hip")[2]
    cut = np.maximum.reduce([pattern.z - hip - 0.125, (legs.along - length) * 0.8, pattern.arms.weight - 0.3])
    own = form.near(cut)
    seat = measure(form.outer[own], form.joint("pelvis")[:2], form.height(hip + 0.15), form.height(hip - 0.06), 8)
    moves = seat.outward(form.outer[own]) * ramp(pattern.z[own], hip - 0.075, hip + 0.01)[:, None]
    cuff = 0.045 + 0.035 * ease if length > 0.7 else 0.06 + 0.035 * ease
    moves += form.widen(legs, own, (0.07 + 0.025 * ease, cuff * min(1, 0.8 + ease), 0.02 + 0.043 * ease))
    gap = 0.004 + 0.009 * ease * form.folds(own, (0.22, 0.22, 0.1)) * ramp(legs.along[own], -0.05, 0.2)
    form.wear(cut, own, gap, finish, moves)
