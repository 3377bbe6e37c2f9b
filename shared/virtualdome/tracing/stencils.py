"""Materials whose classes vary by texel: scanned avatars, and hair with holes."""

from typing import NamedTuple

import numpy as np

from virtualdome.arrays import Array
from virtualdome.surface import Surface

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
    textures = [np.zeros((0, 0), np.uint8) if own.labels is None else own.labels for own in surface.materials]
    starts = np.cumsum([0] + [texture.size for texture in textures])
    layout = np.array([(start, *texture.shape) for start, texture in zip(starts, textures)])
    return Stencils(
        np.concatenate(textures, axis=None), layout, surface.material, surface.texture_uv, surface.classes, wanted
    )
