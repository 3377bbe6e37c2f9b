"""The amodal masks of many instances, as lists of pixels: a shop's view has thousands, each a few pixels wide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import kernel


class Exposure(NamedTuple):
    """How each of n silhouettes fares in an instance image."""

    visible: Array  # (n,) pixels
    boxes: Array  # (n, 2, 4) x, y, width and height of the visible and of the whole; zeros for none
    starts: Array  # (n + 1,) into `occluders`
    occluders: Array  # the other ids within each, rising


@dataclass(frozen=True, eq=False)
class Silhouettes:
    ids: Array  # (n,)
    starts: Array  # (n + 1,) into `pixels`
    pixels: Array  # int32 row-major indices, none twice in one silhouette
    size: tuple[int, int]

    @classmethod
    def of(cls, ids: Sequence[int], masks: Sequence[Array], size: tuple[int, int]) -> "Silhouettes":
        pixels = np.concatenate([np.zeros(0, np.int32), *masks], dtype=np.int32)
        return cls(np.array(ids, int), np.cumsum([0, *map(len, masks)]), pixels, size)

    def exposure(self, instances: Array) -> Exposure:
        """`instances` has a row per pixel."""
        return Exposure(*_expose(self.ids, self.starts, self.pixels, instances, self.size[0]))


@kernel
def _expose(ids: Array, starts: Array, pixels: Array, instances: Array, width: int) -> tuple[Array, ...]:
    visible, boxes = np.zeros(len(ids), np.int64), np.zeros((len(ids), 2, 4), np.int64)
    ends, occluders = np.zeros(len(ids) + 1, np.int64), np.empty(len(pixels), np.uint16)
    met, count = np.full(65536, -1, np.int32), 0
    for k in range(len(ids)):
        box = boxes[k]
        box[:, :2], box[:, 2:] = len(instances), -1
        for pixel in pixels[starts[k] : starts[k + 1]]:
            y, front = pixel // width, instances[pixel]
            x = pixel - y * width
            for which in range(0 if front == ids[k] else 1, 2):
                box[which, 0], box[which, 1] = min(box[which, 0], x), min(box[which, 1], y)
                box[which, 2], box[which, 3] = max(box[which, 2], x), max(box[which, 3], y)
            if front == ids[k]:
                visible[k] += 1
            elif front and met[front] != k:
                met[front], occluders[count] = k, front
                count += 1
        for which in range(2):
            if box[which, 2] < 0:
                box[which] = 0
            else:
                box[which, 2] += 1 - box[which, 0]
                box[which, 3] += 1 - box[which, 1]
        for i in range(ends[k] + 1, count):  # There are few, so insertion sorts them.
            j = i
            while j > ends[k] and occluders[j - 1] > occluders[j]:
                occluders[j - 1], occluders[j] = occluders[j], occluders[j - 1]
                j -= 1
        ends[k + 1] = count
    return visible, boxes, ends, occluders[:count]
