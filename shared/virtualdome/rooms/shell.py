"""An empty room: floor, ceiling and walls, with doors and windows let into them. It is a rectangle or an L."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from virtualdome.arrays import Array
from virtualdome.rooms.classes import CLASSES
from virtualdome.rooms.collision import blocks, overlap
from virtualdome.rooms.joinery import STEEL, WHITE, Joiner
from virtualdome.rooms.model import Spot
from virtualdome.sets.shapes import ear_triangles
from virtualdome.surface import PLAIN, Material, Surface, grid_faces, join, patch

DAYLIGHT, SKYLIGHT = Material(glow=5.0), Material(glow=0.7)  # A faint ceiling stands in for the lamps' light.
SWING, FRAME = 0.85, 0.07  # metres kept free before a door; and the width of its frame


@dataclass(frozen=True, eq=False)
class Wall:
    spot: Spot  # at its first end, with X along it and Y into the room
    length: float


@dataclass(frozen=True, eq=False)
class Opening:
    kind: str
    wall: Wall
    left: float
    right: float
    low: float
    high: float

    @property
    def approach(self) -> Array:
        """The block before it that stays free."""
        reach = SWING if self.kind == "door" else 0.3
        corners = [[self.left - FRAME, 0, self.low - 0.05], [self.right + FRAME, reach, self.high + FRAME]]
        return blocks(np.array([corners]), self.wall.spot)


@dataclass(frozen=True, eq=False)
class Shell:
    outline: Array  # (n, 2) anticlockwise
    height: float
    walls: list[Wall]
    openings: list[Opening]
    parts: dict[str, Surface]  # by class

    @property
    def solids(self) -> Array:
        """Blocks that fill all that is near the room and not in it."""
        behind = [blocks(np.array([[[0, -20, -1], [own.length, 0, 9]]]), own.spot) for own in self.walls]
        if len(self.walls) > 4:  # Those of an L's inner corner would otherwise reach into its other arm.
            behind[2:4] = [blocks(np.array([[self.outline[3].tolist() + [-1], [20, 20, 9]]]), Spot(0, 0))]
        slabs = np.array([[[-20, -20, -1], [20, 20, 0]], [[-20, -20, self.height], [20, 20, 9]]])
        return np.concatenate([*behind, blocks(slabs, Spot(0, 0))])

    @cached_property
    def surface(self) -> Surface:
        return join(list(self.parts.values()))


def build_shell(width: float, depth: float, windows: int, rng: np.random.Generator) -> Shell:
    j = Joiner(rng)
    x, y, height = round(width / 2, 2), round(depth / 2, 2), round(j.between(2.45, 3.0), 2)
    corners = [(-x, -y), (x, -y), (x, y), (-x, y)]
    if min(width, depth) > 3.8 and j.chance(0.3):
        inner_x, inner_y = round(x - j.between(0.5, 0.35 * width), 2), round(y - j.between(0.5, 0.35 * depth), 2)
        corners[2:3] = [(x, inner_y), (inner_x, inner_y), (inner_x, y)]
    outline = np.array(corners)
    walls = [
        Wall(Spot(start[0], start[1], 0, float(np.arctan2(way[1], way[0]))), float(np.abs(way).sum()))
        for start, way in zip(outline, np.roll(outline, -1, axis=0) - outline)
    ]
    openings: list[Opening] = []
    for kind in ["door"] * j.one_of(1, 1, 2) + ["window"] * windows:
        openings += _opening(kind, walls, openings, height, j)
    paint, wood = j.paint(0.55, 0.8, 0.18), j.one_of(j.wood, WHITE)
    pieces: dict[str, list[Surface]] = {"wall": [], "door": [], "window": []}
    for wall in walls:
        own = sorted((opening for opening in openings if opening.wall is wall), key=lambda opening: opening.left)
        built = [("wall", _plaster(wall, own, height, paint))]
        built += [(opening.kind, _fitting(opening, paint, wood, Joiner(rng))) for opening in own]
        for kind, surface in built:
            moved = surface.moved(wall.spot.matrix[:, :3], wall.spot.matrix[:, 3])
            pieces[kind].append(replace(moved, vertices=moved.vertices.round(4)))  # Neighbours then meet exactly.
    flat, faces = np.pad(outline, ((0, 0), (0, 1))), ear_triangles(outline)
    parts = {
        "ceiling": patch(flat + np.array([0, 0, height]), faces[:, ::-1], CLASSES.index("ceiling"), WHITE, SKYLIGHT),
        "floor": patch(
            flat, faces, CLASSES.index("floor"), 0.1 + 0.8 * j.wood, _flooring(j), texture_uv=outline[faces] / 2.4
        ),
    }
    parts = {name: replace(own, vertices=own.vertices.round(4)) for name, own in parts.items()}
    return Shell(outline, height, walls, openings, parts | {name: join(own) for name, own in pieces.items() if own})


def _opening(kind: str, walls: list[Wall], others: list[Opening], ceiling: float, j: Joiner) -> list[Opening]:
    """One that is clear of the `others`, if there is room."""
    for _ in range(20):
        wall, door = j.one_of(*walls), kind == "door"
        width = j.between(0.75, 0.95) if door else j.between(0.7, 2.0)
        low = 0 if door else j.one_of(0.75, 0.95, 1.0, 1.1)
        high = j.between(2.0, 2.1) if door else min(low + j.between(0.9, 1.5), ceiling - 0.2)
        if (slack := wall.length - width - 0.4) > 0:
            left = 0.2 + slack * (j.one_of(0, 1, j.between(0, 1)) if door else j.between(0.15, 0.85))
            opening = Opening(kind, wall, *np.round([left, left + width, low, high], 2).tolist())
            if not any(overlap(opening.approach, other.approach) for other in others):
                return [opening]
    return []


def _sheet(j: Joiner, corner: Array, across: Array, up: Array, colour: Array, glowing: bool = False) -> None:
    """It faces along `up` x `across`."""
    j.add(corner + np.array([0 * up, across, up, across + up]), grid_faces(2, 2), colour, glowing)


def _plaster(wall: Wall, openings: list[Opening], height: float, paint: Array) -> Surface:
    j, edges = (
        Joiner(np.random.default_rng(0)),
        [0, *(x for own in openings for x in (own.left, own.right)), wall.length],
    )
    spans = [(left, right, 0.0, height) for left, right in zip(edges[::2], edges[1::2])]
    spans += [(own.left, own.right, low, high) for own in openings for low, high in ((0, own.low), (own.high, height))]
    for left, right, low, high in spans:
        if high > low:
            _sheet(j, np.array([left, 0, low]), np.array([right - left, 0, 0]), np.array([0, 0, high - low]), paint)
    return j.surface(CLASSES.index("wall"))


def _fitting(opening: Opening, paint: Array, wood: Array, j: Joiner) -> Surface:
    """A door or a window, with the sides of its recess."""
    door, width, height = opening.kind == "door", opening.right - opening.left, opening.high - opening.low
    recess, middle, low = (
        round(j.between(0.03, 0.1) if door else j.between(0.08, 0.22), 2),
        opening.left + width / 2,
        opening.low,
    )
    corner, (across, out, up) = np.array([opening.left, -recess, low]), np.diag([width, recess, height])
    _sheet(j, corner, across, up, wood if door else np.array([0.75, 0.85, 1.0]), glowing=not door)
    for start, first, second in (
        (corner, up, out),
        (corner + across, out, up),
        (corner, out, across),
        (corner + up, across, out),
    ):
        _sheet(j, start, first, second, wood if door else paint)
    if door:
        for side in (-1, 1):
            j.box((FRAME, 0.02, height), (middle + side * (width + FRAME) / 2, 0.01, 0), wood)
        j.box((width + 2 * FRAME, 0.02, FRAME), (middle, 0.01, height), wood)
        j.box((0.12, 0.055, 0.025), (middle + j.one_of(-1, 1) * (width / 2 - 0.11), 0.028 - recess, 1.0), STEEL)
        for z, tall in ((0.2, 0.65), (1.1, 0.75)) * j.chance(0.5):
            j.box((width - 0.28, 0.014, tall), (middle, 0.007 - recess, z), 0.9 * wood)
    else:
        for x in np.linspace(-1, 1, max(round(width / j.between(0.5, 1.0)), 1) + 1) * (width / 2 - 0.026):
            j.box((0.05, 0.04, height - 0.002), (middle + x, 0.02 - recess, low + 0.001), WHITE)
        for z in (0.001, height - 0.051, *[0.65 * height] * j.chance(0.4)):
            j.box((width - 0.004, 0.036, 0.05), (middle, 0.018 - recess, low + z), WHITE)
        if j.chance(0.7):
            j.box((width + 0.08, 0.05, 0.03), (middle, 0.025, low - 0.03), WHITE)
    return j.surface(CLASSES.index(opening.kind), (PLAIN, DAYLIGHT))


def _flooring(j: Joiner) -> Material:
    """Boards, tiles or carpet."""
    rows, columns = j.one_of((16, 2), (16, 2), (8, 8), (4, 4), (128, 128))
    shades = j.rng.uniform(j.between(0.7, 0.92), 1, (rows, columns)).astype(np.float32)
    texture = cv2.resize(shades, (256, 256), interpolation=cv2.INTER_NEAREST)
    if rows < 128:
        texture[:: 256 // rows] *= 0.6
        texture[:, :: 256 // columns] *= 0.6
    return Material(cv2.cvtColor(texture, cv2.COLOR_GRAY2RGB))
