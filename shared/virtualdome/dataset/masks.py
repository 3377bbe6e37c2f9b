"""Masks in COCO's forms."""

from typing import Any

import numpy as np
from pycocotools import mask as coco

from virtualdome.arrays import Array


def encode_mask(pixels: Array, size: tuple[int, int]) -> dict[str, Any]:
    """The compressed run-length encoding of the row-major pixel indices."""
    mask = np.zeros(size[::-1], np.uint8, order="F")
    mask[np.divmod(pixels, size[0])] = 1
    encoded = coco.encode(mask)
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def decode_mask(encoded: dict[str, Any]) -> Array:
    return coco.decode(encoded).astype(bool)


def bounding_box(pixels: Array, width: int) -> list[int]:
    """[x, y, width, height] in whole pixels; all 0 if there are none."""
    if not len(pixels):
        return [0, 0, 0, 0]
    y, x = np.divmod(pixels, width)
    return [int(value) for value in (x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1)]
