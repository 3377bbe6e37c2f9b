"""The array type, and the vector operations that numpy lacks."""

from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
_NEXT, _LAST = np.array([[1, 2, 0], [2, 0, 1]])


def unit(vectors: npt.ArrayLike) -> Array:
    """Vectors along the last axis, scaled to length 1. A zero vector stays zero."""
    array = np.asarray(vectors)
    return array / np.maximum(np.sqrt(np.einsum("...i,...i", array, array)), 1e-12)[..., None]


def cross(a: Array, b: Array) -> Array:
    """As numpy's, which spends ten times as long as this on a few vectors."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def ramp(values: npt.ArrayLike, start: float | Array, end: float | Array) -> Array:
    """0 at `start`, 1 at `end`, and smooth between them."""
    share = np.clip((np.asarray(values) - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def spiral_directions(count: int) -> Array:
    """(count, 3) unit vectors spread evenly over the sphere, from the top down."""
    index = np.arange(count) + 0.5
    z, angle = 1 - 2 * index / count, index * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - z * z)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), z], axis=1)


def frames_about(axes: Array) -> Array:
    """(..., 3, 3) right-handed frames whose rows are a level vector, an upward one, and the unit `axes`."""
    level = cross(np.array([0.0, 0.0, 1.0]), axes)
    level = unit(np.where(np.abs(axes[..., 2:]) > 0.9999, cross(np.array([0.0, 1.0, 0.0]), axes), level))
    return np.stack([level, cross(axes, level), axes], axis=-2)


def clusters(points: Array, cell: float) -> tuple[Array, Array]:
    """Group (N, 3) points by the cells of a grid: the index of one point in each cell, and each point's group."""
    x, y, z = np.floor(points.T / cell).astype(np.int64)
    _, first, groups = np.unique(x + (y << 20) + (z << 40), return_index=True, return_inverse=True)
    return first, groups.astype(np.int32)
