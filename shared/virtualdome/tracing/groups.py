"""Groups of classes. Each group is traced alone, which gives its layer, hidden surfaces included."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import PEOPLE, SKIN, UNPARSED
from virtualdome.errors import unknown
from virtualdome.surface import Surface
from virtualdome.tracing.stencils import Stencils, classes_of, stencils_of


def group_of_class(groups: Mapping[str, Sequence[str]], classes: Sequence[str], peopled: bool = True) -> Array:
    """(256,) the index of each class's group. Every class but void is in exactly one, and so are people's if there
    are people."""
    counts = Counter(name for members in groups.values() for name in members)
    for name, count in counts.items():
        if name not in classes[1:]:
            raise ValueError(unknown("class", name, classes[1:]))
        if count > 1:
            raise ValueError(f"class {name!r} is in more than one group")
    if missing := [name for name in classes[1:] if name not in counts and (peopled or name not in PEOPLE)]:
        raise ValueError(f"no group has {', '.join(missing)}")
    table = np.full(256, -1, np.int8)
    for index, members in enumerate(groups.values()):
        table[[classes.index(name) for name in members]] = index
    table[UNPARSED] = table[SKIN]
    return table


def stencils_by_group(surface: Surface, table: Array) -> dict[int, Stencils]:
    """For each group that the surface has, the stencils that stop rays at that group alone."""
    stencils, present = stencils_of(surface), classes_of(surface)
    return {group: stencils._replace(wanted=table == group) for group in sorted({*table[present].tolist()} - {-1})}
