"""Fabrics as textures that repeat every metre, in the colours that people wear."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from virtualdome.arrays import Array
from virtualdome.images import to_linear
from virtualdome.surface import Material

SIZE = 192
_METRES = (np.arange(SIZE) + 0.5) / SIZE

# sRGB, and how often each is worn.
Palette = dict[tuple[int, int, int], float]
TOPS: Palette = {
    (30, 30, 33): 5, (62, 63, 68): 2.5, (135, 136, 138): 2.5, (190, 190, 188): 1.5, (232, 230, 224): 3,
    (35, 45, 80): 3, (55, 95, 165): 1.5, (150, 180, 215): 1.5, (35, 100, 110): 1, (50, 90, 58): 1,
    (105, 110, 72): 1, (110, 165, 110): 0.5, (170, 38, 42): 1.5, (100, 32, 45): 1.2, (222, 150, 165): 0.8,
    (98, 62, 135): 0.7, (220, 180, 65): 0.6, (215, 112, 48): 0.5, (110, 80, 56): 0.9, (205, 187, 156): 1,
}  # fmt: skip
BOTTOMS: Palette = {
    (28, 28, 31): 5, (60, 60, 65): 2.5, (125, 125, 127): 1.5, (34, 42, 68): 2, (180, 158, 118): 2.2,
    (90, 92, 62): 0.8, (92, 68, 48): 0.8, (220, 215, 202): 0.7, (112, 42, 48): 0.4,
}  # fmt: skip
DENIMS: Palette = {(38, 48, 72): 3, (60, 80, 115): 3, (112, 135, 165): 1.5, (48, 50, 56): 1.5}
LEATHERS: Palette = {
    (26, 26, 28): 5, (75, 50, 34): 2, (225, 224, 220): 2.5, (115, 115, 118): 2, (160, 125, 85): 1,
    (42, 55, 100): 1, (165, 45, 45): 0.5, (70, 140, 170): 0.3,
}  # fmt: skip


def colour(palette: Palette, rng: np.random.Generator) -> Array:
    odds = np.array(list(palette.values()))
    srgb = np.array(list(palette)[rng.choice(len(odds), p=odds / odds.sum())])
    return to_linear(np.clip(srgb * rng.normal(1, 0.09) * rng.normal(1, 0.03, 3), 16, 238))


@cache
def _noise(across: float, along: float) -> Array:
    """Seamless noise of unit variance, with features about this many metres wide and tall."""
    frequencies = np.fft.fftfreq(SIZE, 1 / SIZE)
    spectrum = np.fft.fft2(np.random.default_rng(int(1e4 * (across + 3 * along))).normal(size=(SIZE, SIZE)))
    field = np.fft.ifft2(spectrum * np.exp(-((frequencies * across) ** 2) - (frequencies[:, None] * along) ** 2)).real
    return (field / field.std()).astype(np.float32)


def noise(across: float, along: float, rng: np.random.Generator) -> Array:
    return np.roll(_noise(across, along), tuple(rng.integers(SIZE, size=2)), axis=(0, 1))


def _bands(rng: np.random.Generator, repeats: int) -> Array:
    return np.clip((np.sin(2 * np.pi * repeats * _METRES) - rng.uniform(-0.2, 0.7)) * 3 + 0.5, 0, 1)


def _plain(rng: np.random.Generator) -> Array:
    return np.zeros((1, 1))


def _striped(rng: np.random.Generator) -> Array:
    bands = _bands(rng, int(rng.integers(7, 36)))
    return bands[:, None] if rng.random() < 0.75 else 0.6 * bands[None]


def _checked(rng: np.random.Generator) -> Array:
    bands = _bands(rng, int(rng.integers(10, 32)))
    return (bands[:, None] + bands) / 2


def _printed(rng: np.random.Generator) -> Array:
    scale = float(rng.choice([0.025, 0.05]))
    return np.clip((noise(scale, scale, rng) - rng.uniform(0.2, 1.2)) * 4, 0, 1)


def _emblem(rng: np.random.Generator) -> Array:
    """A block of lettering or a picture on the chest, which is at u = 0 and v = 1.25."""
    wide, tall = (
        np.minimum(_METRES, 1 - _METRES) < rng.uniform(0.05, 0.11),
        np.abs(0.75 - _METRES) < rng.uniform(0.02, 0.1),
    )
    return np.clip((noise(0.025, 0.05, rng) + rng.uniform(-0.3, 0.8)) * 4, 0, 1) * wide * tall[:, None]


# Each gives the share of a second colour at every texel.
WEAVES: dict[str, Callable[[np.random.Generator], Array]] = {
    "plain": _plain,
    "striped": _striped,
    "checked": _checked,
    "printed": _printed,
    "emblem": _emblem,
}


def fabric(weave: str, palette: Palette, rng: np.random.Generator) -> Material:
    """One of WEAVES, or "denim", shaded with the wrinkles that are too fine for a garment's mesh."""
    if weave == "denim":
        ground = colour(DENIMS, rng)
        second, share = (
            ground * 2 + 0.02,
            np.clip(0.2 + 0.2 * noise(0.12, 0.4, rng) + 0.1 * noise(0.01, 0.03, rng), 0, 1),
        )
    else:
        ground, second, share = colour(palette, rng), colour(TOPS, rng), WEAVES[weave](rng)
    creases = np.abs(noise(0.05, 0.22, rng) * rng.random() + noise(0.16, 0.04, rng) * rng.random())
    shade = 1 - rng.uniform(0.08, 0.3) * np.exp(-4 * creases) * np.clip(noise(0.2, 0.2, rng) + 0.5, 0, 1.5)
    shade += rng.uniform(0, 0.04) * noise(0.01, 0.01, rng)
    share = share.astype(np.float32)
    return Material(cv2.merge([shade * (a + (b - a) * share) for a, b in zip(ground.tolist(), second.tolist())]))
