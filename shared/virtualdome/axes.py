"""Which way is up, as a user states it."""

from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array

Up = Literal["x", "y", "z", "-x", "-y", "-z"] | tuple[float, float, float]
FROM_Y_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])


def upright(up: Up) -> Array:
    """The smallest rotation that takes `up` to +Z."""
    vector = np.eye(3)["xyz".index(up[-1])] * (-1 if up[0] == "-" else 1) if isinstance(up, str) else np.array(up)
    if not 0 < np.linalg.norm(vector) < np.inf:
        raise ValueError("`up` must be a direction")
    return Rotation.align_vectors([0, 0, 1], vector)[0].as_matrix()
