"""The Panoptic dome's solid: a Goldberg polyhedron of 12 pentagons and 60 hexagons, with a pentagon on top."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array

APOTHEM = 2.745  # metres from the centre to a panel
CENTRE = np.array([0.0, 0.0, 1.354])
YAW = -26.0  # degrees by which the real dome stands turned in its own world


def direction(azimuth: float | Array, elevation: float | Array) -> Array:
    """Unit vectors from angles in degrees."""
    around, up = np.broadcast_arrays(np.radians(azimuth), np.radians(elevation))
    return np.stack([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)], axis=-1)


@cache
def _upright_normals() -> Array:
    golden = (1 + np.sqrt(5)) / 2
    symmetries = Rotation.create_group("I")
    axes = symmetries.as_rotvec()[np.isclose(symmetries.magnitude(), 2 * np.pi / 5)] / (2 * np.pi / 5)
    neighbour = axes[np.isclose(axes @ axes[0], 1 / (2 * golden - 1))][0]
    upright = Rotation.align_vectors([direction(0, 90), direction(0, np.degrees(np.arctan(0.5)))], [axes[0], neighbour])
    hexagons = (upright[0] * symmetries * upright[0].inv()).apply(direction(22.8936, 66.7602))
    return np.vstack([upright[0].apply(axes), hexagons])


def face_normals(yaw: float) -> Array:
    """(72, 3) outward normals, pentagons first, of the solid turned by `yaw` degrees."""
    return Rotation.from_euler("z", yaw, degrees=True).apply(_upright_normals().copy())


def camera_panels(yaw: float) -> Array:
    """(20, 3) outward normals of the hexagons that hold VGA cameras, in the order of their numbers."""
    turns = yaw - 72.0 * np.arange(5)
    upper = direction(turns[:, None] + [-77.1, -51.7, -97.2], np.array([3.9, 13.2, 22.4])).reshape(-1, 3)
    normals = face_normals(yaw)
    return normals[(np.vstack([upper, direction(turns - 30.9, -3.9)]) @ normals.T).argmax(axis=1)]
