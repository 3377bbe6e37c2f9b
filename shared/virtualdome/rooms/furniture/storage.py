"""Shelves and cupboards."""

import numpy as np

from virtualdome.rooms.joinery import Joiner

WORKTOP = 0.9


def bookshelf(j: Joiner) -> None:
    width, depth, height = j.between(0.6, 1.5), j.between(0.26, 0.42), j.one_of(0.85, 1.2, 1.75, 1.9, 2.05)
    shelves, bays, full = round(height / j.between(0.32, 0.42)), 1 + (width > 1 and j.chance(0.7)), j.between(0, 1)
    for x in np.linspace(-1, 1, bays + 1) * (width / 2 - 0.012):
        j.box((0.024, depth, height), (x, 0, 0))
    if j.chance(0.7):
        j.box((width - 0.01, 0.01, height - 0.01), (0, 0.006 - depth / 2, 0))
    for z in np.linspace(0.05, height - 0.022, shelves + 1):
        j.box((width - 0.01, depth - 0.004, 0.024), (0, 0, z))
        x = 0.03 - width / 2
        while z < height - 0.1 and x + (run := j.between(0.05, 0.25)) < width / 2 - 0.03:
            if j.chance(full):
                size = (run, j.between(0.55, 0.8) * depth, j.between(0.5, 0.8) * height / shelves)
                j.box(size, (x + run / 2, 0, z + 0.024), j.paint(boldness=1.2))
            x += run + 0.004


def _cupboard(j: Joiner, width: float, depth: float, height: float, feet: float, columns: int, rows: int) -> None:
    if feet > 0.1:
        j.legs(width - 0.04, depth - 0.04, feet, 0.05)
    elif feet:
        j.box((width - 0.01, depth - 0.06, feet), (0, -0.025, 0))
    j.box((width, depth, height - feet), (0, 0, feet))
    j.fronts((width, depth, height - feet - 0.01), (0, 0, feet), columns, rows)


def wardrobe(j: Joiner) -> None:
    doors = j.one_of(2, 2, 3, 4)
    _cupboard(j, doors * j.between(0.4, 0.52), j.between(0.5, 0.62), j.between(1.8, 2.25), 0.06, doors, 1)


def dresser(j: Joiner) -> None:
    width, height = j.between(0.7, 1.6), j.between(0.72, 1.1)
    rows = j.one_of(1, round(height / 0.24), round(height / 0.24))
    _cupboard(
        j, width, j.between(0.4, 0.52), height, j.one_of(0.05, 0.14), round(width / (0.45 if rows == 1 else 0.75)), rows
    )


def narrow_cabinet(j: Joiner) -> None:
    height = j.between(0.7, 1.6)
    _cupboard(j, j.between(0.38, 0.5), j.between(0.35, 0.55), height, 0.04, 1, j.one_of(2, round(height / 0.32)))


def vanity(j: Joiner) -> None:
    _cupboard(
        j, j.between(0.65, 1.2), j.between(0.5, 0.56), j.between(0.7, 0.78), j.one_of(0.08, 0.16), 2, j.one_of(1, 2)
    )


def counter(j: Joiner) -> None:
    doors, j.wood = j.one_of(1, 2, 2), j.matching
    width = doors * j.between(0.4, 0.6)
    _cupboard(j, width, 0.56, WORKTOP - 0.04, 0.1, doors, j.one_of(1, 1, 3))
    j.box((width, 0.62, 0.04), (0, 0.03, WORKTOP - 0.04), 0.12 + 0.2 * j.wood[::-1])


def wall_cabinet(j: Joiner) -> None:
    doors, j.wood = j.one_of(1, 2, 2), j.matching
    _cupboard(j, doors * j.between(0.38, 0.55), 0.32, 0.7, 0, doors, 1)
