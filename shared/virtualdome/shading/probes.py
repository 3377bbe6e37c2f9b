"""The empty set's light, path traced once: radiance by direction at the points of a grid."""

from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array, frames_about, spiral_directions
from virtualdome.sets import Set
from virtualdome.shading.stage import Darkroom

AXES, RAYS = 48, 3072
FRAMES = frames_about(spiral_directions(2 * AXES)[:AXES])
DIRECTIONS = np.stack([FRAMES[:, 2], -FRAMES[:, 2]], axis=1).reshape(-1, 3)  # along each axis, then against it
_RAYS = spiral_directions(RAYS)
_BINS = np.eye(len(DIRECTIONS), dtype=np.float32)[(_RAYS @ DIRECTIONS.T).argmax(axis=1)]
SOLID_ANGLES = _BINS.mean(axis=0)  # as shares of the sphere
GRID, TALLEST, MARGIN = (10, 10, 6), 2.4, 0.04


@dataclass(frozen=True, eq=False)
class Probes:
    low: Array  # (3,) the grid's corners
    high: Array
    radiance: Array  # (*GRID, directions, 3)

    def at(self, points: Array) -> Array:
        """(N, directions, 3), interpolated trilinearly."""
        steps = np.array(GRID) - 1
        place = ((points - self.low) / (self.high - self.low)).clip(0, 1) * steps
        x, y, z = (
            np.maximum(1 - np.abs(place[:, axis, None] - np.arange(count)), 0).astype(np.float32)
            for axis, count in enumerate(GRID)
        )
        weights = (x[:, :, None, None] * y[:, None, :, None] * z[:, None, None, :]).reshape(len(points), -1)
        return (weights @ self.radiance.reshape(weights.shape[1], -1)).reshape(len(points), -1, 3)


def probes_of(scenery: Set, darkroom: Darkroom) -> Probes:
    vertices, walls = scenery.surface.vertices, scenery.space.walls
    low = np.append(vertices[:, :2].min(axis=0), scenery.space.level + MARGIN)
    high = np.append(vertices[:, :2].max(axis=0), scenery.space.level + TALLEST)

    def trace() -> Array:
        points = np.stack(np.meshgrid(*map(np.linspace, low, high, GRID), indexing="ij"), axis=-1).reshape(-1, 3)
        # A probe beyond the walls stands in for the nearest place inside them.
        middle = np.column_stack([np.tile(scenery.space.floor.mean(axis=0), (len(points), 1)), points[:, 2]])
        room = (walls[:, 3] - 0.2 - middle @ walls[:, :3].T) / np.maximum((points - middle) @ walls[:, :3].T, 1e-9)
        points = middle + (points - middle) * room.min(axis=1, keepdims=True).clip(0, 1)
        origins, directions = np.broadcast_arrays(points[:, None], _RAYS)
        light = darkroom.stage(None).radiance(origins, directions)
        return ((_BINS / _BINS.sum(axis=0)).T @ light).reshape(*GRID, -1, 3)

    return Probes(
        low, high, darkroom.remembered("probes", (AXES, RAYS, GRID, low.round(3) + 0, high.round(3) + 0), trace)
    )
