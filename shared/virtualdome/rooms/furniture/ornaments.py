"""Plants, pictures, pets and clutter."""

import numpy as np

from virtualdome.arrays import frames_about, unit
from virtualdome.rooms.joinery import BLACK, STEEL, WHITE, Joiner

_LEAF = np.array([[0, 0, 0], [0.5, 0.03, 0.5], [0, -0.05, 1], [-0.5, 0.03, 0.5]])
_LEAF_FACES = np.array([[0, 2, 1], [0, 3, 2]])


def _plant(j: Joiner, pot: float, height: float) -> None:
    rim, green = pot * j.between(1.4, 2.2), np.array([0.05, 0.2, 0.04]) * j.between(0.5, 1.5)
    j.turned(
        [(0, 0), (pot * j.between(0.6, 1), 0), (pot, rim), (0, rim)], colour=j.paint(), squareness=j.one_of(1, 1, 4)
    )
    stem, breadth = (height - rim) * j.one_of(0.15, 0.65), j.between(0.2, 0.55)
    j.drum(0.08 * pot, stem, (0, 0, rim), green / 2)
    for _ in range(int(j.between(14, 34))):
        rise = j.between(0.2, 1.2) if stem > height / 3 else j.between(1.5, 4)
        way, length = unit(np.append(unit(j.rng.normal(size=2)), rise)), (height - rim - stem) * j.between(0.6, 1.1)
        leaf = _LEAF * (min(breadth * length, 0.16), length, length) @ frames_about(way)
        j.add(leaf + np.array([0, 0, rim + stem * j.between(0.3, 1)]), _LEAF_FACES, green * j.between(0.7, 1.4))


def floor_plant(j: Joiner) -> None:
    _plant(j, j.between(0.12, 0.2), j.between(0.8, 1.6))


def table_plant(j: Joiner) -> None:
    _plant(j, j.between(0.045, 0.075), j.between(0.28, 0.45))


def _framed(j: Joiner, width: float, height: float, depth: float) -> None:
    for side in (-1, 1):
        j.box((0.035, depth, height), (side * (width - 0.035) / 2, depth / 2, 0))
        j.box((width - 0.07, depth, 0.035), (0, depth / 2, (side > 0) * (height - 0.035)))


def picture(j: Joiner) -> None:
    height = j.between(0.3, 0.7)
    width = height * j.between(0.75, 1.7)
    _framed(j, width, height, j.between(0.025, 0.04))
    j.box((width - 0.07, 0.012, height - 0.07), (0, 0.006, 0.035), j.paint(boldness=1.2))


def mirror(j: Joiner) -> None:
    """Nothing reflects in these rooms, so its glass is pale."""
    width, height, glass = j.between(0.45, 0.9), j.between(0.65, 0.95), WHITE * (0.75, 0.85, 0.9)
    if j.chance(0.3):
        j.rod((0, 0, 0.36), (0, 0.04, 0.36), j.between(0.27, 0.36), glass)
        return
    j.box((width, j.between(0.03, 0.06), height), (0, 0.02, 0), glass)
    if j.chance(0.5):
        j.box((width, 0.13, 0.02), (0, 0.06, -0.02), WHITE)


def standing_mirror(j: Joiner) -> None:
    width, height = j.between(0.42, 0.65), j.between(1.45, 1.8)
    _framed(j, width, height, 0.04)
    j.box((width - 0.07, 0.03, height - 0.07), (0, 0.016, 0.035), WHITE * (0.75, 0.85, 0.9))
    for side in (-1, 1):
        j.box((0.04, 0.36, 0.04), (side * width / 2, 0.02, -0.01))


def rug(j: Joiner) -> None:
    j.box((j.between(0.7, 1.4), j.between(0.5, 0.8), j.between(0.012, 0.025)), colour=j.paint(boldness=1))


def carton(j: Joiner) -> None:
    j.box((j.between(0.3, 0.55), j.between(0.25, 0.45), j.between(0.2, 0.45)), colour=np.array([0.42, 0.27, 0.13]))


def ornament(j: Joiner) -> None:
    """A vase, a bowl or a pile of books."""
    if j.chance(0.6):
        radius, height = j.one_of((j.between(0.04, 0.08), j.between(0.16, 0.34)), (j.between(0.09, 0.14), 0.08))
        neck = radius * (j.between(0.3, 0.8) if height > 0.1 else 1.1)
        j.turned(
            [(0, 0), (0.6 * radius, 0), (radius, 0.45 * height), (neck, height), (0, 0.6 * height)], colour=j.paint()
        )
        return
    for index in range(j.one_of(2, 3, 4)):
        j.box((j.between(0.18, 0.28), j.between(0.14, 0.2), 0.03), (0, 0, 0.03 * index), j.paint(boldness=1.2))


def trashcan(j: Joiner) -> None:
    radius, height = j.between(0.11, 0.19), j.between(0.28, 0.65)
    foot = radius * j.between(0.72, 1)
    top = j.one_of(
        [(0.93 * radius, height), (0.93 * foot, 0.02), (0, 0.02)], [(0.6 * radius, height + 0.04), (0, height + 0.05)]
    )
    j.turned(
        [(0, 0), (foot, 0), (radius, height), *top], colour=j.one_of(STEEL, BLACK, WHITE), squareness=j.one_of(1, 1, 3)
    )


def piano(j: Joiner) -> None:
    width, height = j.between(1.35, 1.52), j.between(1.05, 1.3)
    j.box((width, 0.34, height))
    j.box((width + 0.03, 0.38, 0.025), (0, 0.02, height))
    j.box((width, 0.28, 0.1), (0, 0.31, 0.62))
    j.box((width - 0.14, 0.15, 0.02), (0, 0.365, 0.72), WHITE)
    for side in (-1, 1):
        j.box((0.06, 0.06, 0.62), (side * (width / 2 - 0.04), 0.4, 0))


def pet(j: Joiner) -> None:
    size, fur = j.between(0.42, 0.8), j.one_of(j.wood, BLACK, WHITE)
    legs = size * j.one_of(0.02, 0.42)  # lying or standing
    j.legs(0.28 * size, 0.72 * size, legs + 0.1 * size, 0.11 * size, fur)
    j.cushion(np.multiply((0.34, 0.9, 0.34), size), (0, 0, legs), fur, 1)
    j.cushion(np.multiply((0.26, 0.28, 0.27), size), (0, 0.48 * size, legs + 0.24 * size), fur, 1)
    j.cushion(np.multiply((0.13, 0.2, 0.12), size), (0, 0.66 * size, legs + 0.27 * size), fur, 1)
    j.rod((0, -0.42 * size, legs + 0.26 * size), (0, -0.68 * size, legs + 0.5 * size), 0.025 * size, fur)
    for side in (-1, 1):
        j.turned([(0.05 * size, 0), (0, 0.14 * size)], (side * 0.08 * size, 0.44 * size, legs + 0.46 * size), fur)


def toy_car(j: Joiner) -> None:
    size, colour = j.between(0.45, 0.85), j.paint(boldness=1.5)
    j.cushion(np.multiply((0.48, 1, 0.22), size), (0, 0, 0.08 * size), colour)
    j.cushion(np.multiply((0.42, 0.5, 0.2), size), (0, -0.08 * size, 0.27 * size), colour)
    for y in (-0.3, 0.3):
        j.rod(np.multiply((-0.28, y, 0.14), size), np.multiply((0.28, y, 0.14), size), 0.14 * size, BLACK)
