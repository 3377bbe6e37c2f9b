"""Bathroom fittings, and sinks."""

from virtualdome.rooms.joinery import STEEL, WHITE, Joiner, Point


def _bowl(j: Joiner, size: Point, at: Point, taper: float, squareness: float, rim: float = 0.1) -> None:
    """Its `rim` is a share of its half width."""
    width, depth, height = size
    outside = [(0, 0), (taper, 0), (1, 0.85 * height), (1, height)]
    inside = [(1 - rim, height), (0.8 * taper - rim / 2, 0.2 * height), (0, 0.18 * height)]
    j.turned(outside + inside, at, WHITE, (width / 2, depth / 2), squareness)


def _tap(j: Joiner, y: float, z: float, height: float) -> None:
    j.drum(0.016, height, (0, y, z), STEEL)
    j.rod((0, y, z + height - 0.012), (0, y + 0.14, z + height - 0.02), 0.012, STEEL)


def toilet(j: Joiner) -> None:
    width, length, seat, squareness = (
        j.between(0.35, 0.42),
        j.between(0.44, 0.54),
        j.between(0.38, 0.43),
        j.between(1, 1.8),
    )
    body = [(0, 0), (0.65, 0), (j.between(0.5, 0.75), seat / 2), (1, seat - 0.05), (1, seat)]
    lid = [(0, seat + 0.01)] if (closed := j.chance(0.6)) else [(0.72, seat), (0.4, seat - 0.16), (0, seat - 0.17)]
    j.turned(body + lid, (0, length / 2, 0), WHITE, (width / 2, length / 2), squareness)
    j.cushion((0.6 * width, 0.36, seat), (0, 0.02, 0), WHITE, 0.03)
    j.cushion(
        (width + j.between(0, 0.08), 0.18, j.between(0.32, 0.45)), (0, -0.09, seat - 0.02), WHITE, j.between(0.01, 0.05)
    )
    if not closed:
        j.cushion((0.9 * width, 0.025, 0.8 * length), (0, 0.03, seat), WHITE, 0.012)


def bathtub(j: Joiner) -> None:
    size = (j.between(1.45, 1.8), j.between(0.68, 0.85), j.between(0.5, 0.62))
    free = j.chance(0.35)
    _bowl(j, size, (0, 0, 0), j.between(0.72, 0.85) if free else 1, j.between(1.4, 2.5) if free else 8, 0.12)
    _tap(j, 0.025 - size[1] / 2, size[2], 0.12)


def shower(j: Joiner) -> None:
    side, height, glass = j.between(0.8, 1.05), j.between(1.9, 2.15), 0.7 * WHITE * (0.85, 1, 1)
    j.box((side, side, 0.09), colour=WHITE)
    j.legs(side - 0.01, side - 0.01, height, 0.035, STEEL)
    j.box((side - 0.04, 0.015, height - 0.01), (0, 0.02 - side / 2, 0), WHITE)
    for end in (-1, 1):
        j.box((side - 0.02, 0.03, 0.035), (0, end * (side / 2 - 0.02), height - 0.03), STEEL)
        j.box((0.03, side - 0.02, 0.035), (end * (side / 2 - 0.02), 0, height - 0.032), STEEL)
        if j.chance(0.6):
            j.box((0.01, side - 0.04, height - 0.1), (end * (side / 2 - 0.02), 0, 0.08), glass)
    if j.chance(0.5):
        j.box((side / 2, 0.01, height - 0.1), (side / 4 - 0.02, side / 2 - 0.02, 0.08), glass)
    j.rod((0, 0.05 - side / 2, 1), (0, 0.05 - side / 2, height - 0.1), 0.014, STEEL)
    j.rod((0, 0.05 - side / 2, height - 0.1), (0, -0.1, height - 0.12), 0.014, STEEL)
    j.drum(0.1, 0.025, (0, -0.1, height - 0.15), STEEL)
    j.box((0.2, 0.06, 0.06), (0, 0.06 - side / 2, 0.98), STEEL)


def pedestal_sink(j: Joiner) -> None:
    width, depth, height = j.between(0.5, 0.68), j.between(0.4, 0.5), j.between(0.8, 0.88)
    j.turned(
        [(0, 0), (0.12, 0), (0.08, 0.1), (j.between(0.07, 0.11), height - 0.15)], (0, -0.04, 0), WHITE, squareness=1.5
    )
    _bowl(j, (width, depth, 0.17), (0, 0, height - 0.17), j.between(0.55, 0.9), j.between(1.2, 5), 0.16)
    _tap(j, 0.02 - depth / 2, height, 0.12)


def basin(j: Joiner) -> None:
    """It rests on a cabinet."""
    size = (j.between(0.4, 0.58), j.between(0.32, 0.38), j.between(0.05, 0.15))
    _bowl(j, size, (0, 0, 0), j.between(0.7, 1), j.between(1.2, 6))
    _tap(j, -0.02 - size[1] / 2, 0, j.between(0.2, 0.32))
