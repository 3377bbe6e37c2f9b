"""The fast engine's light in a generated room, which lasts one instant and so cannot wait for Cycles' probes.

The light of the empty room is estimated in closed form: what its glowing faces send straight to each point, and an
even bounce from the sum of that series. Furniture and people then block it as people do in the dome.
"""

from dataclasses import replace

import numpy as np

from virtualdome.arrays import Array, clusters, unit
from virtualdome.classes import PEOPLE
from virtualdome.rooms.classes import CLASSES, GROUPS
from virtualdome.sets.shapes import bisected
from virtualdome.shading.albedo import Textures, vertex_albedo, vertex_glow
from virtualdome.shading.lighting import BOUNCE, SET_CELL, Lit
from virtualdome.shading.occlusion import gather_light
from virtualdome.shading.probes import DIRECTIONS, FRAMES, SOLID_ANGLES
from virtualdome.surface import Surface
from virtualdome.tracing.stencils import stencils_of

STEP, PATCH, SHARPNESS = 0.2, 0.7, 12  # metres between lit points, and across a source; and of a source's lobe
SHELL = np.isin(range(256), [CLASSES.index(name) for name in GROUPS["background"]])
CEILING, FLOOR = CLASSES.index("ceiling"), CLASSES.index("floor")


def light_interior(room: Surface) -> Lit:
    albedo, blocking = vertex_albedo(room), ~SHELL[room.classes]
    fine = _refined(room)
    # Corners that coincide are lit once.
    first, points = clusters(fine.vertices + np.float32(0.02) * fine.normals, 0.01)
    own, cells = clusters(fine.vertices[first], SET_CELL)
    radiance, ambient = _empty_room(room, albedo, fine.vertices[first[own]])
    arriving = gather_light(
        room.vertices.T.copy(),
        room.faces[blocking],
        (BOUNCE * albedo * ambient).astype(np.float32),
        fine.vertices[first].T.copy(),
        fine.normals[first].T.copy(),
        cells,
        radiance.astype(np.float32),
        FRAMES.astype(np.float32),
        SOLID_ANGLES,
    )[0]
    return Lit(fine, Textures(fine), stencils_of(fine), fine.tint * (arriving[points] + vertex_glow(fine)), np.ones(3))


def _refined(room: Surface) -> Surface:
    """Large faces cut up, so that their vertices can carry shadows. People's are small already."""
    long = np.flatnonzero(room.classes > len(PEOPLE))
    faces = room.faces[long]
    parents = np.broadcast_to(long[:, None, None].astype(np.float32), (len(long), 3, 1))
    columns = [room.vertices[faces], room.normals[faces], room.tint[faces], room.texture_uv[long], parents]
    pieces = bisected(np.concatenate(columns, axis=2), STEP)
    kept, rows = np.flatnonzero(room.classes <= len(PEOPLE)), pieces.reshape(-1, pieces.shape[2])
    cut = len(room.vertices) + np.arange(len(rows), dtype=np.int32).reshape(-1, 3)
    fine = replace(
        room.part(np.append(kept, pieces[:, 0, 11].astype(int))),
        vertices=np.vstack([room.vertices, rows[:, :3]]),
        tint=np.vstack([room.tint, rows[:, 6:9]]),
        faces=np.vstack([room.faces[kept], cut]),
        texture_uv=np.concatenate([room.texture_uv[kept], pieces[..., 9:11]]),
    )
    vars(fine)["normals"] = np.vstack([room.normals, unit(rows[:, 3:6])])  # The pieces' own would be faceted.
    return fine


def _empty_room(room: Surface, albedo: Array, places: Array) -> tuple[Array, Array]:
    """The radiance (directions, places, 3) that would arrive with no furniture in the way, and its mean (3,)."""
    corners, colours = room.vertices[room.faces], albedo[room.faces[:, 0]]
    areas = np.linalg.norm(_areas(corners), axis=1)
    emitted = colours * np.array([material.glow for material in room.materials])[room.material, None]
    shell = areas * SHELL[room.classes]
    reflectance = 0.85 * shell @ colours / shell.sum()  # Furniture is darker than walls, and traps light.
    ambient = areas @ emitted / shell.sum() / (1 - reflectance)
    up, down = (np.average(colours, 0, shell * (room.classes == own)) for own in (CEILING, FLOOR))
    around = np.average(colours, 0, shell * (room.classes != CEILING) * (room.classes != FLOOR))
    rise = (2 * np.abs(DIRECTIONS[:, 2:]) - 0.4).clip(0, 1)
    bounced = ambient * (rise * np.where(DIRECTIONS[:, 2:] > 0, up, down) + (1 - rise) * around)
    sources = np.flatnonzero(emitted.any(axis=1) & SHELL[room.classes])
    pieces = bisected(np.concatenate([corners[sources], emitted[sources, None].repeat(3, axis=1)], axis=2), 2 * PATCH)
    ways, sides = pieces[..., :3].mean(axis=1) - places[:, None], _areas(pieces[..., :3])
    squares = np.square(ways).sum(axis=2)
    spans = np.abs((unit(ways) * sides).sum(axis=2)) / (4 * np.pi * squares + 4 * np.linalg.norm(sides, axis=1))
    lobes = np.exp(SHARPNESS * (unit(ways) @ DIRECTIONS.T.astype(np.float32) - 1))
    direct = lobes.swapaxes(1, 2) @ ((spans / (lobes @ SOLID_ANGLES))[..., None] * pieces[:, 0, 3:])
    return np.ascontiguousarray((bounced + direct).swapaxes(0, 1)), ambient


def _areas(corners: Array) -> Array:
    """Each triangle's normal, as long as its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
