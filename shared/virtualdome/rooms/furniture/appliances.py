"""Whatever is plugged in."""

import numpy as np

from virtualdome.rooms.furniture.storage import WORKTOP
from virtualdome.rooms.joinery import BLACK, STEEL, WHITE, Joiner


def fridge(j: Joiner) -> None:
    width, depth, height, colour = (
        j.between(0.58, 0.9),
        j.between(0.6, 0.7),
        j.between(1.45, 1.95),
        j.one_of(WHITE, STEEL),
    )
    split = height * j.one_of(0.36, 0.7)
    j.box((width, depth, height), colour=colour)
    for low, high in ((0.05, split), (split + 0.015, height)):
        j.cushion((width, 0.07, high - low), (0, depth / 2 + 0.035, low), colour, 0.02)
        j.box(
            (0.025, 0.045, 0.3),
            (0.06 - width / 2, depth / 2 + 0.09, split - 0.34 if high == split else low + 0.04),
            STEEL,
        )


def stove(j: Joiner) -> None:
    width, colour = j.between(0.55, 0.8), j.one_of(WHITE, STEEL, BLACK)
    j.box((width, 0.6, WORKTOP), colour=colour)
    j.box((width - 0.08, 0.03, 0.5), (0, 0.31, 0.18), BLACK)
    j.box((width - 0.12, 0.04, 0.025), (0, 0.345, 0.63), STEEL)
    j.box((width, 0.05, j.between(0.03, 0.2)), (0, -0.275, WORKTOP), colour)
    for index, (x, y) in enumerate(((-1, -1), (-1, 1), (1, -1), (1, 1))):
        j.drum(0.09, 0.025, (x * width / 4, 0.02 + y * 0.13, WORKTOP), BLACK)
        j.box((0.04, 0.03, 0.04), (width * (index - 1.5) / 5, 0.31, 0.78), STEEL)


def hood(j: Joiner) -> None:
    width = j.between(0.55, 0.75)
    j.turned(
        [(0, 0), (1, 0), (1, 0.05), (0.4, j.between(0.08, 0.28)), (0, 0.28)], (0, 0.25, 0), STEEL, (width / 2, 0.25), 8
    )
    j.box((0.26, 0.3, j.between(0.5, 0.65)), (0, 0.15, 0.06), STEEL)


def microwave(j: Joiner) -> None:
    width, depth, height = j.between(0.42, 0.54), j.between(0.3, 0.38), j.between(0.25, 0.31)
    j.box((width, depth, height), colour=j.one_of(WHITE, STEEL))
    j.box((0.7 * width, 0.012, height - 0.05), (0.1 * width, depth / 2, 0.025), BLACK)


def kettle(j: Joiner) -> None:
    radius, height, colour = j.between(0.07, 0.11), j.between(0.18, 0.34), j.one_of(WHITE, STEEL, BLACK)
    j.turned(
        [(0, 0), (radius, 0), (0.75 * radius, height), (0, height + 0.02)], colour=colour, squareness=j.one_of(1, 3)
    )
    j.rod((0.7 * radius, 0, 0.9 * height), (radius + 0.04, 0, 0.3 * height), 0.012, BLACK)


def washer(j: Joiner) -> None:
    side, height = j.between(0.56, 0.66), j.between(0.82, 0.92)
    j.cushion((side, side, height), (0, 0, 0), WHITE, 0.02)
    j.rod((0, 0, 0.42), (0, side / 2 + 0.035, 0.42), 0.22, STEEL)
    j.rod((0, 0, 0.42), (0, side / 2 + 0.055, 0.42), 0.15, BLACK)
    j.box((side - 0.05, 0.02, 0.1), (0, side / 2, height - 0.13), STEEL)


def radiator(j: Joiner) -> None:
    ribs, height = int(j.between(7, 15)), j.between(0.45, 0.6)
    j.box((0.08 * ribs, 0.04, height - 0.08), (0, -0.04, 0.04), WHITE)
    for index in range(ribs):
        j.box((0.05, 0.09, height), (0.08 * (index + 0.5 - ribs / 2), 0, 0), WHITE)


def _screen(j: Joiner, width: float, lift: float) -> None:
    j.box((width, j.between(0.025, 0.06), 0.58 * width), (0, 0, lift), BLACK)
    if lift:
        j.box((0.07, 0.03, lift + 0.1), (0, -0.03, 0), BLACK)
        j.box((0.38 * width, j.between(0.15, 0.22), 0.015), colour=BLACK)


def tv(j: Joiner) -> None:
    _screen(j, j.between(0.75, 1.4), j.between(0.05, 0.11))


def monitor(j: Joiner) -> None:
    _screen(j, j.between(0.45, 0.65), j.between(0.1, 0.16))
    j.box((0.42, 0.13, 0.02), (0, j.between(0.2, 0.27), 0), j.one_of(BLACK, WHITE))


def laptop(j: Joiner) -> None:
    width, colour = j.between(0.3, 0.38), j.one_of(BLACK, STEEL)
    j.box((width, 0.68 * width, 0.018), colour=colour)
    j.box((width, 0.008, 0.66 * width), (0, -0.335 * width, 0.012), colour, j.between(0.1, 0.5))


def speaker(j: Joiner) -> None:
    width, depth, height = j.between(0.18, 0.28), j.between(0.22, 0.32), j.between(0.75, 1.15)
    j.box((width, depth, height), colour=j.one_of(BLACK, None))
    for z in (0.85, 0.6):
        j.rod((0, 0, z * height), (0, depth / 2 + 0.012, z * height), 0.36 * width, 2 * BLACK)


def _shade(j: Joiner, radius: float, z: float) -> None:
    top, height = radius * j.between(0.45, 1), radius * j.between(1, 1.6)
    profile = [(0, 0), (radius, 0), (top, height), (0, height)]
    if j.chance(0.2):
        profile = [(radius * np.sin(angle), radius * (1 - np.cos(angle))) for angle in np.linspace(0, np.pi, 6)]
    j.turned(profile, (0, 0, z), WHITE * (1, 0.9, 0.7), squareness=j.one_of(1, 1, 1, 5), glowing=True)


def table_lamp(j: Joiner) -> None:
    stem, belly = j.between(0.18, 0.38), j.one_of(0.012, 0.012, 0.07)
    j.turned([(0, 0), (0.07, 0), (0.07, 0.015), (belly, 0.04), (belly, stem / 2), (0.012, stem)], colour=j.paint())
    _shade(j, j.between(0.1, 0.16), stem - 0.005)


def floor_lamp(j: Joiner) -> None:
    stem = j.between(1.15, 1.5)
    j.turned([(0, 0), (0.14, 0), (0.14, 0.025), (0.016, 0.035), (0.016, stem)], colour=j.one_of(STEEL, BLACK, None))
    _shade(j, j.between(0.15, 0.24), stem - 0.005)


def ceiling_lamp(j: Joiner) -> None:
    radius = j.between(0.13, 0.22)
    _shade(j, radius, 0)
    j.drum(0.01, 0.6, (0, 0, 0.02), BLACK)
    j.drum(0.05, 0.025, (0, 0, 0.6), WHITE)


def treadmill(j: Joiner) -> None:
    width, length, height = j.between(0.65, 0.8), j.between(1.4, 1.8), j.between(1.1, 1.35)
    j.cushion((width, length, j.between(0.12, 0.18)), (0, 0, 0), BLACK, 0.03)
    for side in (-1, 1):
        x = side * (width / 2 - 0.03)
        j.rod((x, 0.1 - length / 2, 0.1), (x, 0.3 - length / 2, height), 0.03, STEEL)
        j.rod((x, 0.27 - length / 2, height - 0.18), (x, 0.8 - length / 2, height - 0.22), 0.022, BLACK)
    j.box((width, 0.07, 0.28), (0, 0.35 - length / 2, height - 0.12), BLACK, 0.6)
