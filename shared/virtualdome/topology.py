"""Which triangles of a mesh hang together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from virtualdome.arrays import Array


def components(faces: Array) -> Array:
    """(F,) a number for each face, the same for faces that are joined by vertices."""
    count = int(faces.max()) + 1
    links = coo_array((np.ones(faces.size), (faces.ravel(), faces[:, :1].repeat(3))), shape=(count, count))
    return np.unique(connected_components(links, directed=False)[1][faces[:, 0]], return_inverse=True)[1]


def uv_islands(faces: Array, uv: Array) -> Array:
    """As `components`, but faces part wherever the (F, 3, 2) texture coordinates have a seam."""
    u, v = (np.rint(uv * 8191).astype(np.int64) & 0xFFFF).transpose(2, 0, 1)
    return components(np.unique((faces.astype(np.int64) << 32) + (u << 16) + v, return_inverse=True)[1].reshape(-1, 3))
