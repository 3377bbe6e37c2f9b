"""The outline that a tape measure, or hanging cloth, takes around part of a body."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from virtualdome.arrays import Array
from virtualdome.compiled import vector_kernel

SECTORS = 32
ANGLES = np.arange(SECTORS) * 2 * np.pi / SECTORS  # from the front, towards the person's left
SPOKES = np.stack([np.sin(ANGLES), -np.cos(ANGLES)], axis=1)


@dataclass(frozen=True, eq=False)
class Girth:
    centre: Array  # (2,) where its vertical axis stands
    heights: Array  # (n,) evenly spaced, from the top down
    radii: Array  # (n, SECTORS)

    def hanging(self, tuck: float) -> "Girth":
        """As cloth falls from the widest point above, moving inward by at most `tuck` per metre of drop."""
        drawn_in = tuck * (self.heights[0] - self.heights)[:, None]
        return Girth(self.centre, self.heights, np.maximum.accumulate(self.radii + drawn_in) - drawn_in)

    def rings(self, gap: Array | float = 0.0) -> Array:
        """(n, SECTORS, 3) points `gap` outside the outline."""
        flat = self.centre + (self.radii + gap)[..., None] * SPOKES
        return np.dstack([flat, np.broadcast_to(self.heights[:, None], self.radii.shape)])

    def outward(self, points: Array) -> Array:
        """(N, 3) the level moves that take points inside the outline onto it."""
        spokes = points[:, :2] - self.centre
        row = (points[:, 2] - self.heights[0]) / (self.heights[1] - self.heights[0])
        column = np.arctan2(spokes[:, 0], -spokes[:, 1]) % (2 * np.pi) / ANGLES[1]
        radius = map_coordinates(np.hstack([self.radii, self.radii[:, :1]]), [row, column], order=1, mode="nearest")
        growth = np.maximum(radius / np.maximum(np.hypot(*spokes.T), 1e-6) - 1, 0)
        return np.column_stack([spokes * growth[:, None], np.zeros(len(points))])


def measure(points: Array, centre: Array, top: float, bottom: float, rows: int) -> Girth:
    """The convex outline of `points` at each of `rows` heights."""
    heights = np.linspace(top, bottom, rows)
    levels = (points[:, 2] - top) / (heights[1] - top)
    reach = _reach(np.ascontiguousarray(points[:, :2] - centre, float), levels.astype(float), rows, SPOKES.T.copy())
    return Girth(centre, heights, (reach[:, None] / np.maximum(SPOKES @ SPOKES.T, 1e-6)).min(axis=2))


@vector_kernel
def _reach(spokes: Array, levels: Array, rows: int, directions: Array) -> Array:
    """(rows, SECTORS) how far the points near each level reach in each direction."""
    reach = np.full((rows, directions.shape[1]), 1e-3)
    for i in range(len(spokes)):
        for row in range(max(int(np.ceil(levels[i] - 0.7)), 0), min(int(np.floor(levels[i] + 0.7)) + 1, rows)):
            for k in range(directions.shape[1]):
                reach[row, k] = max(reach[row, k], spokes[i, 0] * directions[0, k] + spokes[i, 1] * directions[1, k])
    return reach
