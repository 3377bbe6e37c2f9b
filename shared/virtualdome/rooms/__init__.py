"""Generated rooms, which take the place of the SUNCG scenes of Seeing Behind Things."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array
from virtualdome.props import Batch, Props, Thing
from virtualdome.rooms.arranger import Arranger
from virtualdome.rooms.catalogue import Catalogue
from virtualdome.rooms.furniture import ROLES
from virtualdome.rooms.model import Item
from virtualdome.rooms.plans import PLANS
from virtualdome.rooms.shell import Shell, build_shell
from virtualdome.sets.space import Space

LONGEST = 12.0  # metres; no room has a longer side


@dataclass(frozen=True, eq=False)
class Room:
    kind: str
    shell: Shell
    items: list[Item]
    solids: Array  # the blocks of all of these

    @property
    def things(self) -> list[Thing]:
        """Each item's name, such as chair_2, and its class."""
        counts: Counter[str] = Counter()
        things = []
        for item in self.items:
            counts[item.role] += 1
            things.append(Thing(f"{item.role}_{counts[item.role]}", ROLES[item.role].kind))
        return things

    @property
    def props(self) -> Props:
        furniture = [Batch(own.model.surface, own.spot.matrix[None], np.array([k])) for k, own in enumerate(self.items)]
        return Props([*Props.of(self.shell.surface).batches, *furniture], self.things)

    @property
    def space(self) -> Space:
        """That of the empty room."""
        x, y = -self.shell.outline[0]
        walls = np.array([[1, 0, 0, x], [-1, 0, 0, x], [0, 1, 0, y], [0, -1, 0, y], [0, 0, 1, self.shell.height]])
        return Space(walls, self.shell.outline)


def build_room(kind: str, catalogue: Catalogue, rng: np.random.Generator, growth: float = 1.0) -> Room | None:
    """None if its main piece did not fit. Its sides are `growth` times the usual."""
    plan = PLANS[kind]
    width, depth = np.minimum(growth * rng.uniform(*plan.sides, 2), LONGEST).tolist()
    shell = build_shell(width, depth, int(rng.integers(plan.windows[0], plan.windows[1] + 1)), rng)
    arranger = Arranger(shell, catalogue, rng)
    return Room(kind, shell, arranger.items, arranger.solids) if plan.furnish(arranger) else None
