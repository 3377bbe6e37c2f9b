"""A piece of furniture, and one that has been put somewhere."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from virtualdome.arrays import Array
from virtualdome.surface import Surface


@dataclass(frozen=True, eq=False)
class Model:
    """It stands on z = 0, is centred in x and y, and faces +Y."""

    surface: Surface
    boxes: Array  # (n, 2, 3) the low and high corners of boxes that together hold all of it
    size: Array  # (3,) width, depth and height

    @classmethod
    def of(cls, surface: Surface, boxes: Array) -> "Model":
        """From wherever it lies."""
        low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
        origin = np.append((low + high)[:2] / 2, low[2])
        return cls(surface.moved(np.eye(3), -origin), boxes - origin, high - low)

    def heights(self, points: Array) -> Array:
        """Its top at (n, 2) points; NaN beside it."""
        a, inverse, rise = self._upward
        v, w = np.einsum("fij,nfj->inf", inverse, points[:, None] - a[:, :2])
        inside = (v >= -1e-6) & (w >= -1e-6) & (v + w <= 1 + 1e-6)
        return np.fmax.reduce(np.where(inside, a[:, 2] + v * rise[:, 0] + w * rise[:, 1], np.nan), 1, initial=np.nan)

    @cached_property
    def _upward(self) -> tuple[Array, Array, Array]:
        corners = self.surface.vertices[self.surface.faces].astype(float)
        edges = corners[:, 1:] - corners[:, :1]
        kept = np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0]) > 1e-9
        return corners[kept, 0], np.linalg.inv(edges[kept, :, :2].swapaxes(1, 2)), edges[kept, :, 2]


@dataclass(frozen=True, eq=False)
class Spot:
    """A position, and a turn about Z."""

    x: float
    y: float
    z: float = 0.0
    yaw: float = 0.0

    def at(self, x: float, y: float, z: float = 0.0, yaw: float = 0.0) -> "Spot":
        """One that is given in this one's own axes."""
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return Spot(self.x + cos * x - sin * y, self.y + sin * x + cos * y, self.z + z, self.yaw + yaw)

    @property
    def matrix(self) -> Array:
        cos, sin = round(np.cos(self.yaw), 12), round(np.sin(self.yaw), 12)
        return np.array([[cos, -sin, 0, self.x], [sin, cos, 0, self.y], [0, 0, 1, self.z]])


@dataclass(frozen=True, eq=False)
class Item:
    role: str
    model: Model
    spot: Spot

    @property
    def surface(self) -> Surface:
        """In the world."""
        matrix = self.spot.matrix
        return self.model.surface.moved(matrix[:, :3], matrix[:, 3])
