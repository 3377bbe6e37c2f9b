"""Where people may be: inside the walls, on the free floor, and clear of what stands on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from virtualdome.arrays import Array

CELL, KERB = 0.05, 0.2  # metres: of the floor plan; and above which a limb may reach past the free floor's edge
STEP, HEADROOM = 0.03, 2.1  # What lies between these heights is in people's way.


@dataclass(frozen=True, eq=False)
class Space:
    walls: Array  # (n, 4): a point p is inside where walls[:, :3] @ p < walls[:, 3]
    floor: Array  # (m, 2) the free floor's outline
    obstacles: Sequence[Array] = ()  # (t, 3, 3) triangles each
    level: float = 0.0  # the floor's height
    before: "Space | None" = None  # one whose obstacles it also has

    def with_obstacles(self, obstacles: Sequence[Array]) -> "Space":
        return replace(self, obstacles=obstacles, before=self) if obstacles else self

    def clearance(self, points: Array) -> Array:
        """Each point's distance from the nearest wall; negative outside."""
        return (self.walls[:, 3] - points @ self.walls[:, :3].T).min(axis=-1)

    @cached_property
    def _plan(self) -> tuple[Array, Array]:
        """The corner of a grid over the floor, and the height (rows, columns) that one must be above at each cell."""
        corner = self.floor.min(axis=0) - 2
        heights = np.full(np.ceil((self.floor.max(axis=0) + 2 - corner) / CELL).astype(int)[::-1], KERB, np.float32)

        def cells(points: Array) -> Array:
            return np.rint((points[..., :2] - corner) / CELL).clip(-1e6, 1e6).astype(np.int32)

        cv2.fillPoly(heights, [cells(self.floor)], -1.0)
        triangles = np.concatenate([np.zeros((0, 3, 3)), *self.obstacles]) - [0, 0, self.level]
        triangles = triangles[(triangles[..., 2].max(axis=1) > STEP) & (triangles[..., 2].min(axis=1) < HEADROOM)]
        triangles = triangles[np.argsort(-triangles[..., 2].max(axis=1))]
        outlines, tops = cells(triangles), triangles[..., 2].max(axis=1).tolist()
        for index in np.sort(np.unique(outlines.reshape(-1, 6), axis=0, return_index=True)[1])[::-1].tolist():
            cv2.fillPoly(heights, [outlines[index]], tops[index])
        return corner, np.maximum(heights, self.before._plan[1]) if self.before else heights

    def spots(self) -> Array:
        """(N, 3) points all over the free floor."""
        corner, heights = self._plan
        return np.pad(corner + CELL * np.argwhere(heights < 0)[:, ::-1], ((0, 0), (0, 1)), constant_values=self.level)

    def holds(self, points: Array, margin: float) -> bool:
        corner, heights = self._plan
        column, row = np.rint((points[:, :2] - corner) / CELL).astype(int).clip(0, np.array(heights.shape[::-1]) - 1).T
        above = points[:, 2] - self.level > heights[row, column]
        return bool(above.all() and self.clearance(points[::8]).min() > margin)
