"""Anti-aliasing: four rays a pixel, on a rotated grid."""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import vector_kernel
from virtualdome.rig.camera import Camera
from virtualdome.surface import Surface
from virtualdome.tracing.rays import Hits, rays_of
from virtualdome.tracing.stencils import Stencils

OFFSETS = np.array([[-1, -3], [3, -1], [1, 3], [-3, 1]]) / 8


class Subpixels:
    def __init__(self, camera: Camera, scenery: Surface, occluders: Array) -> None:
        """`occluders` are the (pixels,) depths of masked things, and infinite elsewhere."""
        self._camera = camera
        self._rays = rays_of(camera, OFFSETS)
        hits = self._rays.trace(camera.to_camera(scenery.vertices), scenery.faces)
        self._set_depth = occluders.repeat(len(OFFSETS))
        self._set_depth[hits.ray] = np.minimum(hits.depth, self._set_depth[hits.ray])

    def trace(self, people: Surface, stencils: Stencils) -> tuple[Hits, Hits]:
        """The hits on people that the set does not hide, and those that it does."""
        hits = self._rays.trace(self._camera.to_camera(people.vertices), people.faces, stencils)
        visible = hits.depth < self._set_depth.take(hits.ray)
        return hits if visible.all() else hits[np.flatnonzero(visible)], hits[np.flatnonzero(~visible)]

    def average(self, hits: Hits, colours: Array) -> tuple[Array, Array]:
        """Per pixel, the mean of the hits' (n, 3) colours, with misses as black; and the share of rays that hit."""
        return _average(hits.ray, colours, self._rays.count // len(OFFSETS))


@vector_kernel
def _average(rays: Array, colours: Array, pixels: int) -> tuple[Array, Array]:
    total, coverage = np.zeros((pixels, 3), np.float32), np.zeros(pixels, np.float32)
    for i in range(len(rays)):
        coverage[rays[i] // 4] += np.float32(0.25)
        for k in range(3):
            total[rays[i] // 4, k] += np.float32(0.25) * colours[i, k]
    return total, coverage
