"""Skin, with lips, brows and eyes."""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import SKIN
from virtualdome.images import to_linear
from virtualdome.surface import PLAIN, Material
from virtualdome.wardrobe.fabrics import Palette, colour
from virtualdome.wardrobe.form import Form
from virtualdome.wardrobe.piece import Finish

# Albedos in sRGB from the lightest skin to the darkest.
TONES = np.array([[232, 194, 174], [216, 170, 142], [196, 148, 114], [163, 114, 82], [118, 78, 55], [72, 48, 38]])
IRISES: Palette = {(55, 36, 24): 7, (80, 105, 130): 2, (90, 98, 62): 1}


def complexion(form: Form, hair: Array, texture: Material | None = None) -> Finish:
    """A `texture` has its own tone, lips and brows. Eyeballs that are outside the atlas still need their colours."""
    rng, marks = form.rng, form.pattern.body.marks
    depth = rng.beta(1.1, 1.5) * (len(TONES) - 1)
    tone = to_linear([np.interp(depth, range(len(TONES)), channel) for channel in TONES.T] * rng.normal(1, 0.015, 3))
    colours = {
        "lips": tone * [0.8, 0.5, 0.56],
        "brows": np.minimum(0.7 * hair, 0.4 * tone),
        "sclera": np.full(3, 0.55),
        "iris": colour(IRISES, rng),
        "pupil": np.full(3, 0.005),
    }
    if texture:
        marks = {name: marks[name] for name in ("sclera", "iris", "pupil") if "sclera" in marks}
        colours = {name: own / 0.3 for name, own in colours.items()}
    tint = np.tile(np.ones_like(tone) if texture else tone, (len(form.skin), 1))
    for name, mark in marks.items():
        own = np.flatnonzero(mark)
        tint[own] += mark[own, None] * (colours[name] - tint[own])
    return Finish(SKIN, tint, texture or PLAIN)
