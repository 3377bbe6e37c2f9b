"""Whether things overlap, as boxes that stand upright and may be turned."""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import kernel
from virtualdome.rooms.model import Spot

TOUCH = 1e-4  # metres by which boxes may overlap, and only touch
NOTHING = np.zeros((0, 8))


def blocks(boxes: Array, spot: Spot) -> Array:
    """(n, 8) from (n, 2, 3) corners about a spot: centre, half size, and the cosine and sine of the turn."""
    return _blocks(np.asarray(boxes, float), float(spot.x), float(spot.y), float(spot.z), float(spot.yaw))


@kernel
def _blocks(boxes: Array, x: float, y: float, z: float, yaw: float) -> Array:
    rows, cos, sin = np.empty((len(boxes), 8)), np.cos(yaw), np.sin(yaw)
    for i in range(len(boxes)):
        for k in range(3):
            rows[i, k], rows[i, 3 + k] = (boxes[i, 1, k] + boxes[i, 0, k]) / 2, (boxes[i, 1, k] - boxes[i, 0, k]) / 2
        u, v = rows[i, 0], rows[i, 1]
        rows[i, 0], rows[i, 1], rows[i, 2] = x + cos * u - sin * v, y + sin * u + cos * v, z + rows[i, 2]
        rows[i, 6], rows[i, 7] = cos, sin
    return rows


@kernel
def _parted(a: Array, b: Array) -> bool:
    """Whether one of the first block's two level axes separates them."""
    x, y = b[0] - a[0], b[1] - a[1]
    cos, sin = abs(a[6] * b[6] + a[7] * b[7]), abs(a[6] * b[7] - a[7] * b[6])
    return (
        abs(a[6] * x + a[7] * y) + TOUCH >= a[3] + cos * b[3] + sin * b[4]
        or abs(a[6] * y - a[7] * x) + TOUCH >= a[4] + sin * b[3] + cos * b[4]
    )


@kernel
def overlap(first: Array, second: Array) -> bool:
    for b in second:
        for a in first:
            if abs(a[2] - b[2]) + TOUCH < a[5] + b[5] and not (_parted(a, b) or _parted(b, a)):
                return True
    return False
