"""What people sit and lie on."""

import numpy as np

from virtualdome.rooms.joinery import BLACK, STEEL, WHITE, Joiner


def chair(j: Joiner) -> None:
    width, depth, seat, back = (
        j.between(0.38, 0.48),
        j.between(0.38, 0.47),
        j.between(0.42, 0.47),
        j.between(0.35, 0.55),
    )
    post, cloth, lean = j.between(0.025, 0.045), j.paint(), j.between(0, 0.16)
    j.legs(width, depth, seat - 0.03, post, j.one_of(None, None, STEEL))
    j.cushion(
        (width, depth, j.between(0.03, 0.08)), (0, 0, seat - 0.04), j.one_of(j.wood, cloth), j.between(0.005, 0.03)
    )
    rear, style = (post - depth) / 2, j.one_of("solid", "rails", "slats")
    if style == "solid":
        j.cushion((width, j.between(0.03, 0.07), back), (0, rear, seat - 0.02), cloth, 0.02, lean)
        return
    for x in np.linspace(-1, 1, j.one_of(4, 5) if style == "slats" else 2) * (width - post) / 2:
        j.box((post, 0.8 * post, back), (x, rear, seat - 0.02), lean=lean)
    for up, tall in [(back - 0.1, 0.1), *[(back / 3, 0.06)] * (style == "rails" and j.chance(0.6))]:
        j.box((width + 0.004, post, tall), (0, rear - up * np.sin(lean), seat - 0.015 + up), lean=lean)


def office_chair(j: Joiner) -> None:
    width, seat, cloth, reach = j.between(0.44, 0.52), j.between(0.42, 0.48), j.paint(0.02, 0.2), j.between(0.26, 0.32)
    for angle in j.between(0, 2) + np.arange(5) * 2 * np.pi / 5:
        end = reach * np.cos(angle), reach * np.sin(angle)
        j.rod((0, 0, 0.12), (*end, 0.06), 0.02, BLACK)
        j.drum(0.025, 0.06, (*end, 0), BLACK)
    j.drum(0.03, seat - 0.1, (0, 0, 0.08), STEEL)
    j.cushion((width, width, 0.08), (0, 0, seat - 0.04), cloth)
    j.box((0.07, 0.025, 0.3), (0, -width / 2, seat - 0.02), BLACK)
    j.cushion(
        (0.92 * width, 0.07, j.between(0.35, 0.7)),
        (0, 0.03 - width / 2, seat + j.between(0.05, 0.16)),
        cloth,
        lean=0.12,
    )
    for side in (-1, 1) * j.chance(0.6):
        j.box((0.025, 0.04, 0.17), (side * width / 2, -0.05, seat), BLACK)
        j.box((0.06, 0.26, 0.025), (side * width / 2, -0.02, seat + 0.165), BLACK)


def stool(j: Joiner) -> None:
    radius, height = j.between(0.15, 0.2), j.between(0.42, 0.65)
    j.legs(1.45 * radius, 1.45 * radius, height - 0.03, 0.035)
    j.turned(
        [(0, 0), (radius, 0), (radius, 0.04), (0, 0.04)], (0, 0, height - 0.04), j.paint(), squareness=j.one_of(1, 4)
    )


def _couch(j: Joiner, seats: int, each: float, chaise: bool) -> None:
    depth, seat, back, arm = j.between(0.78, 0.98), j.between(0.38, 0.47), j.between(0.72, 0.98), j.between(0.08, 0.24)
    cloth, feet, soft, inner = j.paint(), j.one_of(0.03, 0.07, 0.15), j.between(0.02, 0.08), seats * each
    j.legs(inner + arm, depth - 0.1, feet + 0.02, 0.05)
    j.cushion((inner + 0.04, depth - 0.02, seat - 0.11 - feet), (0, 0, feet), 0.85 * cloth, 0.02)
    j.cushion((inner + arm, 0.16, back - feet - 0.06), (0, 0.08 - depth / 2, feet), cloth, soft)
    top, loose, long = seat + j.between(0.1, 0.24), j.chance(0.65), j.one_of(0, seats - 1) if chaise else -1
    for side in (-1, 1) * j.chance(0.9):
        j.cushion((arm, depth, top - feet), (side * (inner + arm) / 2, 0, feet), cloth, soft)
    for index in range(seats):
        x, extra = each * (index + 0.5 - seats / 2), 0.65 * (index == long)
        j.cushion((each, depth - 0.14 + extra, 0.13), (x, 0.08 + extra / 2, seat - 0.13), cloth, 0.03)
        if loose:
            j.cushion((each, 0.14, back - seat), (x, 0.23 - depth / 2, seat - 0.01), cloth, soft, 0.15)
        if extra:
            j.cushion((each - 0.01, extra, seat - 0.11), (x, (depth + extra) / 2 - 0.02, 0), 0.85 * cloth, 0.02)


def armchair(j: Joiner) -> None:
    _couch(j, 1, j.between(0.48, 0.62), False)


def sofa(j: Joiner) -> None:
    seats = j.one_of(2, 3, 3)
    _couch(j, seats, j.between(1.25, 1.6) / 2 if seats == 2 else j.between(0.55, 0.7), seats == 3 and j.chance(0.3))


def bed(j: Joiner) -> None:
    width, length, feet = j.one_of(0.9, 1.0, 1.4, 1.6, 1.6, 1.8), j.between(1.95, 2.15), j.one_of(0.02, 0.1, 0.2)
    frame, rim = feet + j.between(0.12, 0.25), j.between(0.04, 0.14)
    top = max(frame + j.between(0.12, 0.24), 0.4)
    j.legs(width, length, feet + 0.01, 0.07)
    j.box((width + rim, length + 0.04, frame - feet), (0, 0, feet))
    j.cushion((width, length, top - frame + 0.03), (0, 0, frame - 0.03), WHITE, j.between(0.03, 0.07))
    head = (width + rim + 0.01, j.between(0.04, 0.1), top + j.between(0.15, 0.7))
    j.cushion(head, (0, -length / 2 - head[1] / 2, 0), j.one_of(j.wood, j.paint()), j.between(0.005, 0.04))
    if j.chance(0.3):
        j.box((width + rim + 0.01, 0.04, top + j.between(0, 0.2)), (0, length / 2 + 0.04, 0))
    if j.chance(0.8):
        cover, drop = length - j.between(0.6, 0.8), j.between(0.1, 0.3)
        j.cushion(
            (width + rim + 0.03, cover, drop + 0.04), (0, (length - cover) / 2 + 0.03, top - drop), j.paint(), 0.06
        )


def pillow(j: Joiner) -> None:
    j.cushion((j.between(0.48, 0.66), j.between(0.32, 0.42), j.between(0.1, 0.17)), (0, 0, 0), j.paint(0.4, 0.8), 0.08)


def throw_pillow(j: Joiner) -> None:
    side = j.between(0.3, 0.42)
    j.cushion((side, j.between(0.1, 0.14), side), (0, 0, 0), j.paint(boldness=1), 0.06, j.between(0.1, 0.3))
