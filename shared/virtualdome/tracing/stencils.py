"""Materials whose classes vary by texel: scanned avatars, and anything with holes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from virtualdome.arrays import Array
from virtualdome.surface import Material, Surface

SOLID = np.arange(256) > 0


class Stencils(NamedTuple):
    """A surface's label textures, packed for the tracer."""

    texels: Array  # uint8
    layout: Array  # (materials, 3) start, height and width; a height of 0 leaves the class to the face
    material: Array  # (F,)
    uv: Array  # (F, 3, 2)
    classes: Array  # (F,)
    wanted: Array  # (256,) the classes that stop a ray


def stencils_of(surface: Surface, wanted: Array = SOLID) -> Stencils:
    layout = _layout(tuple((0, 0) if own.labels is None else own.labels.shape for own in surface.materials))
    uv = surface.texture_uv if surface.stencil_uv is None else surface.stencil_uv
    return Stencils(_packed(_stencilled(surface))[0], layout, surface.material, uv, surface.classes, wanted)


def classes_of(surface: Surface) -> Array:
    """(256,) which classes its faces or texels have."""
    return (np.bincount(surface.classes, minlength=256) > 0) | _packed(_stencilled(surface))[1]


def _stencilled(surface: Surface) -> tuple[Material, ...]:
    return tuple(own for own in surface.materials if own.labels is not None)


@lru_cache(maxsize=64)
def _layout(shapes: tuple[tuple[int, ...], ...]) -> Array:
    sizes = np.prod(shapes, axis=1)
    return np.column_stack([np.cumsum(sizes) - sizes, shapes])


@lru_cache(maxsize=64)
def _packed(materials: tuple[Material, ...]) -> tuple[Array, Array]:
    texels = np.concatenate([np.zeros(0, np.uint8), *(np.asarray(own.labels) for own in materials)], axis=None)
    return texels, np.bincount(texels, minlength=256) > 0
