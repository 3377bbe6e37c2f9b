"""The paper's composite (Figure 12): people over a plate, which the ratio image darkens with their shadows."""

from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import vector_kernel
from virtualdome.images import to_srgb

_LEVELS = 16383
_SRGB = to_srgb(np.arange(_LEVELS + 1) / _LEVELS)


@dataclass(frozen=True, eq=False)
class Plate:
    light: Array  # (pixels, 3) linear
    gain: Array  # (3,) the exposure and white balance of the plate, over those of the rendered set


def composite(people: Array, coverage: Array, ratio: Array, plate: Plate) -> Array:
    """(pixels, 3) sRGB. `people` is linear light, already multiplied by its (pixels,) coverage."""
    return _composite(people, coverage, ratio, plate.light, plate.gain, _SRGB)


@vector_kernel
def _composite(people: Array, coverage: Array, ratio: Array, plate: Array, gain: Array, srgb: Array) -> Array:
    image = np.empty(plate.shape, np.uint8)
    for i in range(len(plate)):
        for k in range(3):
            light = gain[k] * people[i, k] + (np.float32(1) - coverage[i]) * ratio[i, k] * plate[i, k]
            image[i, k] = srgb[min(max(int(light * np.float32(_LEVELS) + np.float32(0.5)), 0), _LEVELS)]
    return image
