"""The label images. Each is a function from the visible hits on one subject to their pixels' values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array, unit
from virtualdome.classes import UNKNOWN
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
    steps = np.rint(seen.hits.depth / seen.depth_unit)
    if steps.max(initial=0) > 65535:
        furthest = seen.hits.depth.max()
        raise InputError(
            f"camera {seen.camera.name!r}",
            f"sees {furthest:.0f} m, past what 16 bits hold; set labels.depth_unit above {furthest / 65535:.2g}",
        )
    return np.maximum(steps, 1)


def uv(seen: Seen) -> Array:
    coordinates = at_corners(seen.surface.uv, seen.hits)
    parts = np.where(coordinates[:, 0] == -1, UNKNOWN, seen.surface.parts.take(seen.hits.face))
    return np.column_stack([np.rint(65535 * coordinates.clip(0, 1)), parts])


def normal(seen: Seen) -> Array:
    """Smooth normals in camera space, on the side of the triangle that the camera sees, from -1..1 to 0..255."""
    surface, camera = seen.surface, seen.camera
    a, b, c = surface.vertices.take(surface.faces.take(seen.hits.face, axis=0).T, axis=0)
    flat = np.cross(b - a, c - a)
    if surface.sharp is None:
        smooth = at_vertices(surface.normals, surface.faces, seen.hits)
    else:
        smooth = at_corners(surface.sharp, seen.hits)
    smooth += 1e-4 * unit(flat)  # Opposite corners may cancel out.
    side = np.where(
        np.einsum("na,na->n", flat, a - camera.centre.astype(np.float32)) > 0, np.float32(-127.5), np.float32(127.5)
    )
    return np.rint(unit(smooth) @ camera.R.T.astype(np.float32) * side[:, None] + 127.5)


LABELS = {
    "semantic": Label(semantic, np.uint8),
    "instance": Label(instance, np.uint16),
    "depth": Label(depth, np.uint16),
    "uv": Label(uv, np.uint16, (3,)),
    "normal": Label(normal, np.uint8, (3,)),
}
