"""The label images. Each is a function from the visible hits on one subject to their pixels' values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import UNKNOWN
from virtualdome.compiled import kernel
from virtualdome.errors import InputError
from virtualdome.rig.camera import Camera
from virtualdome.surface import Surface
from virtualdome.tracing.interpolation import at_corners, at_vertices
from virtualdome.tracing.rays import Hits


@dataclass(frozen=True, eq=False)
class Seen:
    surface: Surface
    instance: int | Array  # one, or one for each hit
    hits: Hits
    camera: Camera
    depth_unit: float


@dataclass(frozen=True)
class Label:
    values: Callable[[Seen], Array]
    dtype: type
    channels: tuple[int, ...] = ()


def semantic(seen: Seen) -> Array:
    return seen.hits.label


def instance(seen: Seen) -> Array:
    return np.full(len(seen.hits.face), seen.instance)


def depth(seen: Seen) -> Array:
    return depth_steps(seen.hits.depth, seen.camera, seen.depth_unit)


def depth_steps(metres: Array, camera: Camera, depth_unit: float) -> Array:
    """16 bits, with 0 for infinity."""
    steps = np.where(metres < np.inf, np.maximum(np.rint(metres / depth_unit), 1), 0)
    if (most := steps.max(initial=0)) > 65535:
        furthest = most * depth_unit
        raise InputError(
            f"camera {camera.name!r}",
            f"sees {furthest:.0f} m, past what 16 bits hold; set labels.depth_unit above {furthest / 65535:.2g}",
        )
    return steps.astype(np.uint16)


def uv(seen: Seen) -> Array:
    if not (seen.surface.parts.any() or seen.surface.uv.any()):
        return np.zeros(3, np.uint16)
    coordinates = at_corners(seen.surface.uv, seen.hits)
    parts = np.where(coordinates[:, 0] == -1, UNKNOWN, seen.surface.parts.take(seen.hits.face))
    return np.column_stack([np.rint(65535 * coordinates.clip(0, 1)), parts])


def normal(seen: Seen) -> Array:
    """Smooth normals in camera space, on the side of the triangle that the camera sees, from -1..1 to 0..255."""
    surface, camera = seen.surface, seen.camera
    if surface.sharp is None:
        smooth = at_vertices(surface.normals, surface.faces, seen.hits)
    else:
        smooth = at_corners(surface.sharp, seen.hits)
    return _facing(smooth, surface.vertices, surface.faces, seen.hits.face, camera.R.astype(float), camera.centre)


@kernel
def _facing(smooth: Array, vertices: Array, faces: Array, face: Array, turn: Array, eye: Array) -> Array:
    levels, flat, known, side = np.empty((len(face), 3), np.uint8), np.zeros(3), -1, 0.0
    for i in range(len(face)):
        if face[i] != known:
            known, away = face[i], 0.0
            a, b, c = faces[known, 0], faces[known, 1], faces[known, 2]
            for k in range(3):
                m, n = (k + 1) % 3, (k + 2) % 3
                flat[k] = (vertices[b, m] - vertices[a, m]) * (vertices[c, n] - vertices[a, n])
                flat[k] -= (vertices[b, n] - vertices[a, n]) * (vertices[c, m] - vertices[a, m])
                away += flat[k] * (vertices[a, k] - eye[k])
            side = -127.5 if away > 0 else 127.5
            flat *= 1e-4 / max(np.sqrt(flat[0] ** 2 + flat[1] ** 2 + flat[2] ** 2), 1e-12)
        x, y, z = smooth[i, 0] + flat[0], smooth[i, 1] + flat[1], smooth[i, 2] + flat[2]  # Corners may cancel out.
        scale = side / max(np.sqrt(x * x + y * y + z * z), 1e-12)
        for k in range(3):
            levels[i, k] = min(max(np.rint(scale * (turn[k, 0] * x + turn[k, 1] * y + turn[k, 2] * z) + 127.5), 0), 255)
    return levels


LABELS = {
    "semantic": Label(semantic, np.uint8),
    "instance": Label(instance, np.uint16),
    "depth": Label(depth, np.uint16),
    "uv": Label(uv, np.uint16, (3,)),
    "normal": Label(normal, np.uint8, (3,)),
}
