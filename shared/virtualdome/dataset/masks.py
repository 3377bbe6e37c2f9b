"""Masks in COCO's compressed run-length form. pycocotools goes through a whole image for each, which is too slow for
the thousands in a view of a shop, so the runs are found from lists of pixels here."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from pycocotools import mask as coco

from virtualdome.arrays import Array
from virtualdome.compiled import kernel
from virtualdome.tracing.silhouettes import Silhouettes


def encode_masks(masks: Silhouettes) -> list[dict[str, Any]]:
    width, height = masks.size
    runs, ends = (values.tolist() for values in _runs(masks.starts, masks.pixels, width, height))
    plain = [{"size": [height, width], "counts": runs[start:end]} for start, end in pairwise(ends)]
    packed = coco.frPyObjects(plain, height, width) if plain else []
    return [{"size": own["size"], "counts": own["counts"].decode()} for own in packed]


def decode_mask(encoded: dict[str, Any]) -> Array:
    return coco.decode(encoded).astype(bool)


def mask_pixels(encoded: dict[str, Any], size: Sequence[int]) -> Array:
    """The row-major indices of a mask's pixels. Raises ValueError if it is no mask of this width and height."""
    if encoded.get("size") != [size[1], size[0]] or not isinstance(encoded.get("counts"), str):
        raise ValueError("not a mask of the image's size")
    return _pixels(np.frombuffer(encoded["counts"].encode(), np.uint8), size[0], size[1])


@kernel
def _runs(starts: Array, pixels: Array, width: int, height: int) -> tuple[Array, Array]:
    """The lengths of the gaps and spans down the columns, for one mask after another; and where each one's end."""
    runs, ends = np.empty(2 * len(pixels) + len(starts), np.int64), np.zeros(len(starts), np.int64)
    marked, count = np.zeros(width * height + 1, np.bool_), 0
    for k in range(len(starts) - 1):
        left, right, top, bottom = width, -1, height, -1
        for pixel in pixels[starts[k] : starts[k + 1]]:
            y = pixel // width
            x = pixel - y * width
            marked[x * height + y] = True
            left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
        done = 0
        for x in range(left, right + 1):
            for place in range(x * height + top, x * height + bottom + 1):
                if marked[place]:
                    runs[count], done = place - done, place
                    while marked[done]:
                        marked[done] = False
                        done += 1
                    runs[count + 1] = done - place
                    count += 2
        if done < width * height:
            runs[count] = width * height - done
            count += 1
        ends[k + 1] = count
    return runs[:count], ends


@kernel
def _pixels(text: Array, width: int, height: int) -> Array:
    """A run is five bits a character from 48 up, signed, and from the fourth on it adds to the last but one."""
    runs, count, value, shift = np.zeros(len(text), np.int64), 0, 0, 0
    for character in text:
        value, shift = value | ((character - 48) & 31) << shift, min(shift + 5, 40)
        if not (character - 48) & 32:
            value -= (1 << shift) if (character - 48) & 16 else 0
            runs[count] = value + (runs[count - 2] if count > 2 else 0)
            count, value, shift = count + 1, 0, 0
    if shift or (runs < 0).any() or runs.sum() != width * height:
        raise ValueError("its runs do not fill the image")
    pixels, place, found = np.empty(runs[1::2].sum(), np.int32), 0, 0
    for k in range(count):
        for index in range(place, place + runs[k] * (k % 2)):
            pixels[found] = index % height * width + index // height
            found += 1
        place += runs[k]
    return pixels
