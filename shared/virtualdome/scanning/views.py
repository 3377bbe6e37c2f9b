"""A textured mesh from K directions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array, frames_about, spiral_directions, unit
from virtualdome.images import to_srgb
from virtualdome.rig.camera import Camera
from virtualdome.shading.albedo import Textures
from virtualdome.surface import Surface
from virtualdome.tracing.interpolation import at_vertices
from virtualdome.tracing.rays import Hits, Rays

SIDE, DISTANCE, BACKGROUND = 320, 5.0, 0.25  # pixels; radii of the mesh; linear grey


@dataclass(frozen=True, eq=False)
class ScanView:
    camera: Camera
    hits: Hits
    image: Array  # (SIDE, SIDE, 3) sRGB


def scan_views(surface: Surface, count: int) -> Iterator[ScanView]:
    """Views from all around, crowded towards the level ones, which are like those that parsers learn from."""
    centre = (surface.vertices.min(axis=0) + surface.vertices.max(axis=0)) / 2
    radius = np.linalg.norm(surface.vertices - centre, axis=1).max()
    focal, middle = 0.48 * SIDE * DISTANCE, (SIDE - 1) / 2
    K, textures, rays = np.array([[focal, 0, middle], [0, focal, middle], [0, 0, 1]]), Textures(surface), None
    for index, outward in enumerate(unit(spiral_directions(count) * [1, 1, 0.7])):
        R = frames_about(-outward) * [[-1], [-1], [1]]
        camera = Camera(f"{index:03}", K, R, -R @ (centre + DISTANCE * radius * outward), np.zeros(4), (SIDE, SIDE))
        rays = rays or Rays(camera.unproject(camera.pixels()).reshape(-1, 2))
        hits = rays.trace(camera.to_camera(surface.vertices), surface.faces)
        light = 0.45 + 0.45 * np.abs(at_vertices(surface.normals, surface.faces, hits) @ unit(outward + [0, 0, 0.5]))
        image = np.full((SIDE * SIDE, 3), to_srgb(np.array(BACKGROUND)))
        image[hits.ray] = to_srgb(textures.at(hits) * light[:, None])
        yield ScanView(camera, hits, image.reshape(SIDE, SIDE, 3))
