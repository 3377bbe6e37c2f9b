"""Values at hits, from the values at their triangles' corners."""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import vector_kernel
from virtualdome.tracing.rays import Hits


def at_vertices(values: Array, faces: Array, hits: Hits) -> Array:
    """(n, C) from (V, C) float32 values."""
    return _blend(values, faces, hits.face, hits.barycentric, False)


def at_corners(values: Array, hits: Hits) -> Array:
    """(n, C) from (F, 3, C) float32 values."""
    return _blend(values.reshape(-1, values.shape[-1]), np.empty((0, 3), np.int32), hits.face, hits.barycentric, True)


@vector_kernel
def _blend(values: Array, faces: Array, face: Array, barycentric: Array, per_corner: bool) -> Array:
    blended = np.empty((len(face), values.shape[1]), np.float32)
    for i in range(len(face)):
        f, v, w = face[i], barycentric[i, 0], barycentric[i, 1]
        a, b, c = (
            (3 * f, 3 * f + 1, 3 * f + 2)
            if per_corner
            else (int(faces[f, 0]) + 0, int(faces[f, 1]) + 0, int(faces[f, 2]) + 0)
        )
        for k in range(values.shape[1]):
            blended[i, k] = values[a, k] + v * (values[b, k] - values[a, k]) + w * (values[c, k] - values[a, k])
    return blended
