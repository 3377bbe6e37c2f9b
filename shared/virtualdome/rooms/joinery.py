"""Making furniture from boxes, cushions, turned parts and rods. A part is placed by the middle of its underside."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np
from scipy.spatial import ConvexHull

from virtualdome.arrays import Array, frames_about, unit
from virtualdome.images import to_linear
from virtualdome.rooms.model import Model
from virtualdome.sets.shapes import corners_between
from virtualdome.surface import PLAIN, Material, Surface, grid_faces, patch

Point = Sequence[float] | Array
Option = TypeVar("Option")
GLOWING = Material(glow=1.5)
WHITE, BLACK, STEEL = to_linear([[235, 235, 230], [28, 28, 32], [165, 168, 172]])
_WOODS = to_linear([[196, 160, 112], [150, 104, 62], [96, 62, 40], [222, 205, 175], [228, 226, 220], [60, 54, 50]])
# A cube's sides have vertices of their own, so that their edges are sharp.
_CUBE = corners_between(-np.ones(3), np.ones(3))[
    [0, 2, 1, 3, 4, 5, 6, 7, 0, 1, 4, 5, 2, 6, 3, 7, 0, 4, 2, 6, 1, 3, 5, 7]
]
_CUBE_FACES = (grid_faces(2, 2) + 4 * np.arange(6)[:, None, None]).reshape(-1, 3)


class Joiner:
    def __init__(self, rng: np.random.Generator, wood: Array | None = None) -> None:
        """`wood` is the finish that most of a room's furniture shares."""
        self.rng = rng
        self.matching = self.one_of(*_WOODS) if wood is None else wood
        self.wood = self.matching if self.chance(0.7) else self.one_of(*_WOODS)
        self._parts: list[tuple[Array, Array, Array, bool]] = []

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def one_of(self, *options: Option) -> Option:
        return options[int(self.rng.random() * len(options))]

    def paint(self, darkest: float = 0.04, lightest: float = 0.6, boldness: float = 0.45) -> Array:
        return (self.between(darkest, lightest) * np.exp(self.rng.normal(0, boldness * self.rng.random(), 3))).clip(
            0, 0.85
        )

    def add(self, vertices: Array, faces: Array, colour: Array | None = None, glowing: bool = False) -> None:
        self._parts.append((vertices, faces, self.wood if colour is None else colour, glowing))

    def box(self, size: Point, at: Point = (0, 0, 0), colour: Array | None = None, lean: float = 0.0) -> None:
        """`lean` is the radians by which it tips backward."""
        half = np.divide(size, 2)
        self.add(_leant(_CUBE * half, half[2], lean) + at, _CUBE_FACES, colour)

    def cushion(self, size: Point, at: Point, colour: Array, radius: float = 0.04, lean: float = 0.0) -> None:
        half, (corners, outward, faces) = np.divide(size, 2), _rounded_cube()
        radius = min(radius, 0.95 * half.min())
        self.add(_leant(corners * (half - radius) + radius * outward, half[2], lean) + at, faces, colour)

    def turned(
        self,
        profile: Sequence[tuple[float, float]],
        at: Point = (0, 0, 0),
        colour: Array | None = None,
        stretch: tuple[float, float] = (1, 1),
        squareness: float = 1.0,
        glowing: bool = False,
    ) -> None:
        """(radius, height) pairs, from the bottom outward and up, turned about Z."""
        ring, faces = _rings(len(profile) - 1, 8 if max(profile)[0] * max(stretch) < 0.06 else 16, squareness)
        radii, heights = np.repeat(profile, 2, axis=0)[1:-1].T[..., None, None]
        vertices = radii * ring * (*stretch, 0) + heights * (0, 0, 1) + at
        self.add(vertices.reshape(-1, 3), faces, colour, glowing)

    def drum(self, radius: float, height: float, at: Point = (0, 0, 0), colour: Array | None = None) -> None:
        self.turned([(0, 0), (radius, 0), (radius, height), (0, height)], at, colour)

    def rod(self, start: Point, end: Point, radius: float, colour: Array | None = None) -> None:
        along = np.subtract(end, start)
        ring, faces = _rings(3, 6 if radius < 0.06 else 16, 1.0)
        radii, shares = np.array([[0, 1, 1, 1, 1, 0], [0, 0, 0, 1, 1, 1]])[..., None, None]
        vertices = radii * (radius * ring @ frames_about(unit(along))) + shares * along + start
        self.add(vertices.reshape(-1, 3), faces, colour)

    def legs(self, width: float, depth: float, height: float, thickness: float, colour: Array | None = None) -> None:
        """Four, inside the corners."""
        square = self.chance(0.6)
        for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            at = (x * (width - thickness) / 2, y * (depth - thickness) / 2, 0)
            if square:
                self.box((thickness, thickness, height), at, colour)
            else:
                self.turned([(0, 0), (thickness / 3, 0), (thickness / 2, height)], at, colour)

    def fronts(self, size: Point, at: Point, columns: int, rows: int, colour: Array | None = None) -> None:
        """Doors or drawers with handles, over the front of a box."""
        (width, depth, height), (x, y, z), handles = size, at, self.chance(0.85)
        for column, row in np.ndindex(columns, rows):
            across, up = x + width * ((column + 0.5) / columns - 0.5), z + height * row / rows
            self.box(
                (width / columns - 0.014, 0.018, height / rows - 0.014),
                (across, y + depth / 2 + 0.009, up + 0.007),
                colour,
            )
            if handles and height / rows < 0.35:
                self.box((0.12, 0.025, 0.015), (across, y + depth / 2 + 0.03, up + 0.55 * height / rows), STEEL)
            elif handles:
                edge = across + (width / columns / 2 - 0.05) * (-1) ** column
                self.box((0.015, 0.025, 0.14), (edge, y + depth / 2 + 0.03, up + 0.5 * height / rows), STEEL)

    def surface(self, label: int, materials: tuple[Material, Material] = (PLAIN, GLOWING)) -> Surface:
        vertices, faces, colours, glowing = zip(*self._parts)
        counts = [len(own) for own in vertices]
        joined = np.concatenate([own + start for own, start in zip(faces, np.cumsum([0, *counts]).tolist())])
        whole = patch(np.concatenate(vertices), joined, label, np.repeat(colours, counts, axis=0))
        return replace(
            whole, materials=materials, material=np.repeat(np.array(glowing, np.int32), [len(f) for f in faces])
        )

    def model(self, label: int) -> Model:
        surface, starts = self.surface(label), np.cumsum([0, *(len(part[0]) for part in self._parts[:-1])])
        ends = [end.reduceat(surface.vertices, starts) for end in (np.minimum, np.maximum)]
        return Model.of(surface, np.stack(ends, axis=1).astype(float))


def _leant(centred: Array, half_height: float, lean: float) -> Array:
    if not lean:
        return centred + np.array([0, 0, half_height])
    cos, sin = np.cos(lean), np.sin(lean)
    return (centred + np.array([0, 0, half_height])) @ np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])


@cache
def _rings(bands: int, sides: int, squareness: float) -> tuple[Array, Array]:
    """A ring about Z, and the faces of bands that each lie between two rings of their own."""
    angles = np.arange(sides) * 2 * np.pi / sides
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(sides)]).round(12)
    faces = grid_faces(2, sides, closed=True)[:, ::-1] + 2 * sides * np.arange(bands)[:, None, None]
    return np.sign(ring) * np.abs(ring) ** (1 / squareness), faces.reshape(-1, 3)


@cache
def _rounded_cube() -> tuple[Array, Array, Array]:
    """Each vertex's corner of the inner box, its direction from there, and the faces."""
    corners = corners_between(-np.ones(3), np.ones(3)).repeat(4, axis=0)
    outward = corners * np.tile(unit(np.vstack([np.eye(3), np.ones(3)])), (8, 1))
    points = corners + 0.3 * outward
    faces = ConvexHull(points).simplices
    inward = np.linalg.det(points[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    return corners, outward, faces
