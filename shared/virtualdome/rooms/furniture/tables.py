"""Tables, desks and stands."""

from virtualdome.rooms.joinery import STEEL, WHITE, Joiner


def _table(j: Joiner, width: float, depth: float, height: float, roundness: float, shelf: float = 0.0) -> None:
    top, inset = j.between(0.02, 0.05), j.between(0.02, 0.14) * min(depth / 0.7, 1)
    if j.chance(roundness):
        radius, foot = depth / 2 * j.between(1, 1.15), 0.28 * depth
        oval = (j.one_of(1, max(width / depth * 0.85, 1)), 1)
        j.turned([(0, 0), (radius, 0), (radius, top), (0, top)], (0, 0, height - top), stretch=oval)
        if j.chance(0.6):
            j.turned([(0, 0), (foot, 0), (foot, 0.02), (0.05 * depth, 0.07), (0.05 * depth, height - top)])
        else:
            j.legs(1.25 * radius * oval[0], 1.25 * radius, height - top, 0.045)
        return
    j.box((width, depth, top), (0, 0, height - top))
    j.legs(width - inset, depth - inset, height - top, j.between(0.035, 0.075), j.one_of(None, None, STEEL))
    if j.chance(0.5):
        j.box((width - inset - 0.02, depth - inset - 0.02, 0.06), (0, 0, height - top - 0.06))
    if j.chance(shelf):
        j.box((width - inset - 0.02, depth - inset - 0.02, 0.02), (0, 0, 0.3 * height))


def dining_table(j: Joiner) -> None:
    _table(j, j.between(1.1, 2.0), j.between(0.78, 1.05), j.between(0.73, 0.78), 0.25)


def coffee_table(j: Joiner) -> None:
    _table(j, j.between(0.8, 1.3), j.between(0.5, 0.75), j.between(0.36, 0.48), 0.25, 0.4)


def sidetable(j: Joiner) -> None:
    side = j.between(0.38, 0.55)
    _table(j, side * j.between(1, 1.3), side, j.between(0.48, 0.68), 0.45, 0.4)


def tv_stand(j: Joiner) -> None:
    width, depth, height, feet = j.between(1.1, 1.9), j.between(0.38, 0.5), j.between(0.4, 0.6), j.one_of(0.02, 0.12)
    bays = j.one_of(2, 3, 3)
    j.legs(width - 0.08, depth - 0.06, feet, 0.05)
    for z in (feet, height - 0.025):
        j.box((width, depth, 0.025), (0, 0, z))
    inner = height - feet - 0.05
    j.box((width - 0.01, 0.015, inner), (0, 0.01 - depth / 2, feet + 0.025))
    for index in range(bays + 1):
        j.box((0.02, depth, inner), ((width - 0.02) * (index / bays - 0.5), 0, feet + 0.025))
    for side in (-1, 1) * j.chance(0.65):
        j.fronts(
            (width / bays, depth, inner), (side * width * (bays - 1) / bays / 2, 0, feet + 0.025), 1, j.one_of(1, 2)
        )


def desk(j: Joiner) -> None:
    width, depth, height = j.between(1.1, 1.8), j.between(0.58, 0.8), j.between(0.72, 0.77)
    j.box((width, depth, 0.03), (0, 0, height - 0.03))
    side, under = j.one_of(-1, 1), height - 0.03
    if j.chance(0.35):
        j.legs(width - 0.04, depth - 0.04, under, 0.04, j.one_of(STEEL, WHITE, None))
    else:
        for end in (-1, 1):
            j.box((0.03, depth - 0.02, under), (end * (width / 2 - 0.02), 0, 0))
    if j.chance(0.6):
        j.box((width - 0.07, 0.02, 0.35), (0, 0.05 - depth / 2, under - 0.35))
    if width > 1.25 and j.chance(0.75):
        size, at = (0.36, depth - 0.08, under - 0.02), (side * (width / 2 - 0.22), -0.01, 0.02)
        j.box(size, at)
        j.fronts(size, at, 1, 3)


def nightstand(j: Joiner) -> None:
    feet = j.one_of(0.02, 0.08, 0.2)
    size = (j.between(0.38, 0.55), j.between(0.34, 0.44), j.between(0.45, 0.62) - feet)
    j.legs(size[0] - 0.02, size[1] - 0.02, feet, 0.04)
    j.box(size, (0, 0, feet))
    j.fronts(size, (0, 0, feet), 1, j.one_of(1, 2, 2))


def tableandchair(j: Joiner) -> None:
    """A table with its benches."""
    width, depth = j.between(1.1, 1.7), j.between(0.65, 0.8)
    j.box((width, depth, 0.04), (0, 0, 0.71))
    for side in (-1, 1):
        j.box((width, 0.28, 0.04), (0, side * (depth / 2 + 0.2), 0.41))
        j.box((0.05, depth + 0.6, 0.08), (side * (width / 2 - 0.15), 0, 0.33))
        j.box((0.06, 0.35, 0.71), (side * (width / 2 - 0.15), 0, 0))
    j.legs(width - 0.24, depth + 0.5, 0.41, 0.06)


def games_table(j: Joiner) -> None:
    width, depth, cloth = j.between(1.4, 2.1), j.between(0.8, 1.15), j.paint(0.05, 0.2, 1.5)
    j.legs(width - 0.2, depth - 0.2, 0.6, 0.13)
    j.box((width - 0.02, depth - 0.02, 0.18), (0, 0, 0.58), cloth)
    for side in (-1, 1):
        j.box((width, 0.09, 0.25), (0, side * (depth / 2 - 0.04), 0.57))
        j.box((0.09, depth - 0.17, 0.25), (side * (width / 2 - 0.045), 0, 0.57))
