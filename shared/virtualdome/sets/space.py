"""Where people may be: inside the walls, on the free floor, and clear of what stands on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from virtualdome.arrays import Array

CELL, KERB = 0.05, 0.2  # metres: of the floor plan; and above which a limb may reach past the free floor's edge


@dataclass(frozen=True, eq=False)
class Space:
    walls: Array  # (n, 4): a point p is inside where walls[:, :3] @ p < walls[:, 3]
    floor: Array  # (m, 2) the free floor's outline
    obstacles: Sequence[Array] = ()  # (t, 3, 3) triangles each

    def clearance(self, points: Array) -> Array:
        """Each point's distance from the nearest wall; negative outside."""
        return (self.walls[:, 3] - points @ self.walls[:, :3].T).min(axis=-1)

    @cached_property
    def _plan(self) -> tuple[Array, Array]:
        """The corner of a grid over the floor, and the height (rows, columns) that one must be above at each cell."""
        corner = self.floor.min(axis=0) - 2
        heights = np.full(np.ceil((self.floor.max(axis=0) + 2 - corner) / CELL).astype(int)[::-1], KERB, np.float32)

        def fill(outline: Array, height: float) -> None:
            cv2.fillPoly(heights, [np.rint((outline[:, :2] - corner) / CELL).astype(np.int32)], height)

        fill(self.floor, -1.0)
        triangles = np.concatenate([np.zeros((0, 3, 3)), *self.obstacles])
        for triangle in triangles[np.argsort(triangles[..., 2].max(axis=1))]:
            if triangle[:, 2].max() > 0.03 and triangle[:, 2].min() < 2.1:
                fill(triangle, float(triangle[:, 2].max()))
        return corner, heights

    def spots(self) -> Array:
        """(N, 3) points all over the free floor."""
        corner, heights = self._plan
        return np.pad(corner + CELL * np.argwhere(heights < 0)[:, ::-1], ((0, 0), (0, 1)))

    def holds(self, points: Array, margin: float) -> bool:
        corner, heights = self._plan
        column, row = np.rint((points[:, :2] - corner) / CELL).astype(int).clip(0, np.array(heights.shape[::-1]) - 1).T
        return bool((points[:, 2] > heights[row, column]).all() and self.clearance(points[::8]).min() > margin)
