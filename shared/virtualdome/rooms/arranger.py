"""Putting furniture where people put it. Everything stands, rests or hangs on something, and overlaps nothing.

Each way of placing tries a few spots and returns None if none is free, so a plan lists what it would like.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from virtualdome.arrays import Array
from virtualdome.rooms.catalogue import Catalogue
from virtualdome.rooms.collision import NOTHING, blocks, overlap
from virtualdome.rooms.joinery import Joiner
from virtualdome.rooms.model import Item, Model, Spot
from virtualdome.rooms.shell import Shell, Wall

TRIES, GAP, LEVEL = 24, 0.02, 0.002  # spots; metres left behind furniture; and how uneven a support may be
FLAT = 0.04  # People walk over what is lower.
_FOOT = np.array([[0, 0], [-1, -1], [-1, 1], [1, -1], [1, 1]])


class Arranger(Joiner):
    """It is a joiner for the sake of its dice, and of the finish that the room's furniture shares."""

    def __init__(self, shell: Shell, catalogue: Catalogue, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self.shell, self._catalogue = shell, catalogue
        self.items: list[Item] = []
        self.solids = shell.solids
        self._approaches = np.concatenate([NOTHING, *(opening.approach for opening in shell.openings)])
        self._clearances = NOTHING

    def draw(self, role: str) -> Item:
        """One that is nowhere yet. It may be placed many times, as a set of chairs is."""
        return Item(role, self._catalogue.draw(role, Joiner(self.rng, self.wood)), Spot(0, 0))

    def place(self, item: Item, spots: Iterable[Spot], clear: float = 0.0, intrude: bool = False) -> Item | None:
        """At the first spot that is free, with `clear` metres free before it. One that may `intrude` stands in others'
        clear space, as a chair does."""
        width, depth, height = item.model.size
        front = np.array([[[-0.4 * width, depth / 2, FLAT], [0.4 * width, depth / 2 + clear, max(height, 0.5)]]])
        for spot in spots:
            own = blocks(item.model.boxes, spot)
            if overlap(own, self.solids) or overlap(own, self._approaches):
                continue
            before = blocks(front, spot) if clear else NOTHING
            if overlap(before, self.solids) or (not intrude and overlap(own, self._clearances)):
                continue
            self.solids, self._clearances = np.vstack([self.solids, own]), np.vstack([self._clearances, before])
            self.items.append(Item(item.role, item.model, spot))
            return self.items[-1]
        return None

    def by_wall(self, role: str, clear: float = 0.6, cornered: float = 0.3, z: float = 0.0) -> Item | None:
        """With its back to a wall, and `cornered` at this share of tries. Above the floor, it is fixed to the wall."""
        item = self.draw(role)
        width, depth, _ = item.model.size

        def spots() -> Iterator[Spot]:
            lengths = np.array([wall.length for wall in self.shell.walls])
            for index in self.rng.choice(len(lengths), TRIES, p=lengths / lengths.sum()):
                wall: Wall = self.shell.walls[index]
                if (slack := wall.length - width - 2 * GAP) > 0:
                    share = self.one_of(0, 1) if self.chance(cornered) else self.rng.beta(2, 2)
                    yield wall.spot.at(GAP + width / 2 + slack * share, depth / 2 + GAP * (z == 0), z)

        return self.place(item, spots(), clear)

    def beside(self, host: Item | None, item: Item, side: int, gap: float = 0.04, clear: float = 0.0) -> Item | None:
        """With their backs in line."""
        if host is None:
            return None
        (width, depth, _), own = host.model.size, item.model.size
        return self.place(item, [host.spot.at(side * (width / 2 + gap + own[0] / 2), (own[1] - depth) / 2)], clear)

    def facing(self, host: Item | None, role: str, least: float, most: float, clear: float = 0.0) -> Item | None:
        """In front of the host and turned to it, as far off as the room allows between these metres."""
        if host is None:
            return None
        item = self.draw(role)
        reach = (host.model.size[1] + item.model.size[1]) / 2
        spots = (host.spot.at(0, reach + gap, 0, np.pi) for gap in np.arange(most, least - 0.01, -0.04))
        return self.place(item, spots, clear, intrude=True)

    def tucked(self, table: Item, chair: Item, x: float, y: float, yaw: float) -> Item | None:
        """At the point (x, y) of the table's edge, turned by `yaw` to face it, and pushed in as far as it goes."""
        edge = table.spot.at(x, y, 0, yaw)
        start, turn = self.one_of(0.08, 0.08, 0.0, -0.15), self.rng.normal(0, 0.1)
        spots = (edge.at(0, into, 0, turn) for into in np.arange(start, -0.45, -0.04))
        return self.place(chair, spots, intrude=True)

    def on(self, host: Item | None, role: str | Item, x: float | None = None, y: float | None = None) -> Item | None:
        """Resting level on the host, near (x, y) from -1 to 1 across the room that its top has, or anywhere."""
        if host is None:
            return None
        item = self.draw(role) if isinstance(role, str) else role
        slack, foot = np.maximum(host.model.size - item.model.size, 0)[:2] / 2, _foot(item.model)

        def spots() -> Iterator[Spot]:
            for attempt in range(TRIES // 2):
                shares = [
                    self.between(-1, 1) if own is None else own + self.rng.normal(0, 0.05 * attempt) for own in (x, y)
                ]
                place = np.clip(shares, -1, 1) * slack
                heights = host.model.heights(place + foot)
                if np.ptp(heights) < LEVEL:
                    yield host.spot.at(place[0], place[1], float(heights.max()))

        return self.place(item, spots(), intrude=True)

    def above(self, host: Item | None, role: str, z: float, x: float = 0.0) -> Item | None:
        """Fixed to the wall that the host has its back to."""
        if host is None:
            return None
        item = self.draw(role)
        spot = host.spot.at(x, (item.model.size[1] - host.model.size[1]) / 2 - GAP, z)
        width, depth, height = item.model.size
        ends = [
            blocks(np.array([[[x, -depth / 2 - 0.002, 0], [x + 0.01, -depth / 2, height]]]), spot)
            for x in (-width / 2, width / 2 - 0.01)
        ]
        return self.place(item, [spot], intrude=True) if all(overlap(end, self.shell.solids) for end in ends) else None

    def in_the_open(self, role: str, margin: float = 0.0, squared: bool = False) -> Item | None:
        """With `margin` metres free all round it."""
        item = self.draw(role)
        half = item.model.size / 2 + margin
        around = np.array([[[-half[0], -half[1], FLAT], [half[0], half[1], 1]]])
        spots = (self.somewhere(squared) for _ in range(2 * TRIES))
        return self.place(
            item, (own for own in spots if not overlap(blocks(around, own), self.solids)), intrude=squared
        )

    def hung(self, role: str, over: Item | None = None) -> Item | None:
        item = self.draw(role)
        spot = over.spot if over else Spot(0, 0)
        return self.place(item, [Spot(spot.x, spot.y, self.shell.height - item.model.size[2])], intrude=True)

    def somewhere(self, squared: bool = False) -> Spot:
        x, y = self.rng.uniform(-1, 1, 2) * self.shell.outline[0]
        return Spot(x, y, 0, np.pi / 2 * (self.one_of(0, 1, 2, 3) if squared else self.between(0, 4)))


def _foot(model: Model) -> Array:
    """(5, 2) points under the part of a model that it stands on."""
    vertices = model.surface.vertices
    base = vertices[vertices[:, 2] < 0.01, :2]
    return (base.max(axis=0) + base.min(axis=0)) / 2 + 0.4 * np.ptp(base, axis=0) * _FOOT
