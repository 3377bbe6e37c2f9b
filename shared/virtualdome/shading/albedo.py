"""Texture look-ups, as Cycles does them: repeated, bilinear, with v up."""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import vector_kernel
from virtualdome.surface import Surface
from virtualdome.tracing.interpolation import at_corners
from virtualdome.tracing.rays import Hits


class Textures:
    """A surface's textures, packed for look-up."""

    def __init__(self, surface: Surface) -> None:
        textures = [material.texture for material in surface.materials]
        self._surface = surface
        self._texels = np.concatenate([texture.reshape(-1, 3) for texture in textures], dtype=np.float32)
        starts = np.cumsum([0] + [texture.size // 3 for texture in textures])
        self._layout = np.array([(start, *texture.shape[:2]) for start, texture in zip(starts, textures)])

    def at(self, hits: Hits) -> Array:
        """(n, 3) the textures' colour at each hit, without the tint."""
        surface = self._surface
        return _sample(
            self._texels, self._layout, surface.material.take(hits.face), at_corners(surface.texture_uv, hits)
        )


def vertex_albedo(surface: Surface) -> Array:
    """(V, 3) each vertex's tint times the mean of its texture."""
    means = np.array([material.texture[::4, ::4].mean(axis=(0, 1)) for material in surface.materials], np.float32)
    material = np.zeros(len(surface.vertices), np.int32)
    material[surface.faces] = surface.material[:, None]
    return surface.tint * means.take(material, axis=0)


def vertex_glow(surface: Surface) -> Array:
    """(V, 1) the glow of each vertex's material."""
    glow = np.zeros((len(surface.vertices), 1), np.float32)
    glow[surface.faces, 0] = np.array([material.glow for material in surface.materials])[surface.material, None]
    return glow


@vector_kernel
def _sample(texels: Array, layout: Array, material: Array, uv: Array) -> Array:
    colours = np.empty((len(uv), 3), np.float32)
    for i in range(len(uv)):
        start, height, width = layout[material[i], 0], layout[material[i], 1], layout[material[i], 2]
        x, y = (uv[i, 0] - np.floor(uv[i, 0])) * width + 0.5, (np.ceil(uv[i, 1]) - uv[i, 1]) * height + 0.5
        right, below = int(x), int(y)
        s, t = np.float32(x - right), np.float32(y - below)
        left, above = right - 1 if right else width - 1, below - 1 if below else height - 1
        right, below = right if right < width else 0, below if below < height else 0
        upper, lower = start + above * width, start + below * width
        for k in range(3):
            near = texels[upper + left, k] + s * (texels[upper + right, k] - texels[upper + left, k])
            far = texels[lower + left, k] + s * (texels[lower + right, k] - texels[lower + left, k])
            colours[i, k] = near + t * (far - near)
    return colours
