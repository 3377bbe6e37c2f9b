"""Light once per instant: diffuse light does not depend on the viewer."""

from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array, clusters
from virtualdome.shading.albedo import Textures, vertex_albedo, vertex_glow
from virtualdome.shading.occlusion import CELL, gather_light
from virtualdome.shading.probes import FRAMES, SOLID_ANGLES, Probes
from virtualdome.surface import Surface
from virtualdome.tracing.stencils import Stencils, stencils_of

PEOPLE_CELL, SET_CELL = 0.12, 0.4  # metres over which points share their incoming radiance
BOUNCE = 0.75  # the share of the ambient light that falls on a surface which is blocking another


@dataclass(frozen=True, eq=False)
class Lit:
    people: Surface
    textures: Textures
    stencils: Stencils
    light: Array  # (V, 3) each vertex's radiance, to be multiplied by its texture
    ratio: Array  # (set's V, 3) the set's radiance with the people, over that without


class Lighting:
    def __init__(self, scenery: Surface, probes: Probes) -> None:
        self._scenery, self._probes = scenery, probes
        first, self._cells = clusters(scenery.vertices, SET_CELL)
        self._radiance = probes.at(scenery.vertices[first])
        self._glow = vertex_glow(scenery)
        a, b, c = scenery.vertices[scenery.faces.T]
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
        # Large triangles are backing, which the finely cut faces hide.
        shares = np.bincount(
            scenery.faces.ravel(), (areas * (areas < 20 * np.median(areas.clip(0.01)))).repeat(3), len(self._glow)
        )
        self._shares = (shares / shares.sum()).astype(np.float32)
        is_room = np.linalg.norm(self._shares @ scenery.normals) < 0.5  # In the open, light does not come back.
        self._albedo = self._shares @ vertex_albedo(scenery) * np.float32(is_room)

    def light(self, people: Surface) -> Lit:
        scenery, count = self._scenery, len(people.vertices)
        first, cells = clusters(people.vertices, PEOPLE_CELL)
        radiance = self._probes.at(people.vertices[first])
        # People block light as a coarser mesh, with one vertex per cell of the depth maps.
        kept, merged = clusters(people.vertices, CELL)
        faces = merged.take(people.faces)
        faces = faces[(faces[:, 0] != faces[:, 1]) & (faces[:, 1] != faces[:, 2]) & (faces[:, 0] != faces[:, 2])]
        blockers = np.stack([np.bincount(merged, axis) for axis in people.vertices.T]) / np.bincount(merged)
        arriving, unblocked = gather_light(
            blockers.astype(np.float32),
            faces,
            BOUNCE * vertex_albedo(people)[kept] * (SOLID_ANGLES @ radiance)[cells[kept]],
            np.hstack([people.vertices.T, scenery.vertices.T]).copy(),
            np.hstack([people.normals.T, scenery.normals.T]).copy(),
            np.concatenate([cells, self._cells + np.int32(len(first))]),
            np.concatenate([radiance, self._radiance]).swapaxes(0, 1).copy(),
            FRAMES.astype(np.float32),
            SOLID_ANGLES,
        )
        # What people take from the set, it no longer bounces: the whole room dims by the sum of that series.
        before, after = unblocked[count:] + 1e-9, arriving[count:] + 1e-9
        dimming = 1 - (1 - self._shares @ (after / before)) * self._albedo / (1 - self._albedo)
        ratio = (self._glow + dimming * after) / (self._glow + before)
        return Lit(people, Textures(people), stencils_of(people), people.tint * arriving[:count] * dimming, ratio)
