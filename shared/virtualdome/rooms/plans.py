"""What each kind of room has, and how its pieces relate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from virtualdome.rooms.arranger import GAP, Arranger
from virtualdome.rooms.model import Item


def living_room(a: Arranger) -> Item | None:
    sofa = a.by_wall("sofa", clear=0.3, cornered=0.05)
    table = a.facing(sofa, "coffee_table", 0.3, a.between(0.35, 0.6))
    a.on(stand := a.facing(sofa, "tv_stand", 1.5, 3.4), "tv", 0, 0)
    cushion, speaker = a.draw("throw_pillow"), a.draw("speaker") if a.chance(0.4) else None
    for side in (-1, 1):
        if a.chance(0.6):
            a.on(sofa, cushion, 0.7 * side, 0.1)
        if speaker:
            a.beside(stand, speaker, side, 0.12)
        neighbour = a.beside(sofa, a.draw(a.one_of("sidetable", "sidetable", "floor_lamp", "floor_plant")), side, 0.08)
        if neighbour and neighbour.role == "sidetable":
            a.on(neighbour, a.one_of("table_lamp", "table_lamp", "table_plant"), 0, 0)
        if table and a.chance(0.55):
            x, turn = side * (table.model.size[0] / 2 + 0.85), side * (np.pi / 2 + a.between(-0.5, 0.3))
            a.place(a.draw("armchair"), [table.spot.at(x, -a.between(0, 0.4), 0, turn)], intrude=True)
    _clutter(a, table, "ornament", "table_plant", "laptop")
    if a.chance(0.6):
        a.above(sofa, "picture", a.between(1.2, 1.5))
    if a.chance(0.5):
        _dining(a)
    elif a.chance(0.35):
        a.in_the_open("games_table", 0.5, squared=True)
    _along_walls(
        a, bookshelf=0.75, dresser=0.5, piano=0.25, floor_plant=0.6, floor_lamp=0.4, treadmill=0.1, armchair=0.2
    )
    _along_walls(a, trashcan=0.15)
    _finish(a, pet=0.25, toy_car=0.08)
    return sofa


def bedroom(a: Arranger) -> Item | None:
    bed = a.by_wall("bed", clear=0.5, cornered=0.1)
    if bed is None:
        return None
    pillow, stand, lamp = a.draw("pillow"), a.draw("nightstand"), a.draw("table_lamp")
    for x in (-0.75, 0.75) if bed.model.size[0] > 1.4 else (0,):
        a.on(bed, pillow, x, -0.85)
    for side in (-1, 1):
        a.on(a.beside(bed, stand, side, clear=0.4), lamp if a.chance(0.8) else "ornament", 0, -0.3)
    if a.chance(0.4):
        a.above(bed, "picture", 1.45)
    _along_walls(a, wardrobe=0.9)
    if a.chance(0.7):
        dresser = a.by_wall("dresser")
        if not (a.chance(0.35) and a.on(dresser, "tv", 0, 0)) and dresser:
            a.above(dresser, "mirror", dresser.model.size[2] + 0.2)
            _clutter(a, dresser, "ornament", "table_plant")
    if a.chance(0.55):
        _workplace(a, a.by_wall("desk"))
    _along_walls(a, bookshelf=0.35, armchair=0.3, standing_mirror=0.3, floor_lamp=0.25, floor_plant=0.3, treadmill=0.12)
    _finish(a, pet=0.12, toy_car=0.2, rug=0.3)
    return bed


def kitchen(a: Arranger) -> Item | None:
    first = a.by_wall("counter", clear=0.7, cornered=0.5)
    units, wanted = _run(a, first, ["stove", "counter", "counter", "fridge"]), ["counter", "washer", "counter"]
    if a.chance(0.6):
        units += _run(a, a.by_wall("counter", clear=0.7, cornered=0.6), wanted[a.one_of(0, 2) :])
    for role in ("fridge", "stove"):
        if not any(unit.role == role for unit in units):
            units += filter(None, [a.by_wall(role, clear=0.7)])
    counters = sorted((unit for unit in units if unit.role == "counter"), key=lambda unit: -unit.model.size[0])
    for unit, role in zip(counters, ["basin", *a.rng.permutation(["microwave", "kettle", "ornament", "table_plant"])]):
        a.on(unit, str(role), None if role != "basin" else 0, -0.2)
    hung = a.chance(0.85)
    for unit in units:
        if unit.role == "stove":
            a.above(unit, "hood", 1.55)
        elif unit.role == "counter" and hung:
            any(a.above(unit, "wall_cabinet", 1.45) for _ in range(3))
    if not (a.chance(0.2) and a.in_the_open("tableandchair", 0.3, squared=True)):
        _dining(a)
    _along_walls(a, trashcan=0.85, narrow_cabinet=0.2, floor_plant=0.25, bookshelf=0.15)
    _finish(a, pet=0.12)
    return first


def bathroom(a: Arranger) -> Item | None:
    for role in a.one_of(["bathtub"], ["shower"], ["bathtub", "shower"]):
        a.by_wall(role, clear=0.5, cornered=0.9)
    toilet = a.by_wall("toilet", clear=0.5, cornered=0)
    sink = a.by_wall(a.one_of("pedestal_sink", "vanity"), clear=0.55, cornered=0.1)
    if sink and sink.role == "vanity":
        a.on(sink, "basin", 0, -0.2)
    a.above(sink, "mirror", a.between(1.12, 1.25))
    if a.chance(0.7):
        a.beside(a.one_of(toilet, sink), a.draw("trashcan"), a.one_of(-1, 1), 0.1)
    _along_walls(a, washer=0.5, narrow_cabinet=0.45, stool=0.15, floor_plant=0.15)
    _finish(a, rug=0.35)
    return toilet


def office(a: Arranger) -> Item | None:
    desks = [a.by_wall("desk", clear=0.8) for _ in range(a.one_of(1, 1, 2, 3))]
    desks += [a.in_the_open("desk", 0.75, squared=True)] * a.chance(0.5)
    for desk in desks:
        _workplace(a, desk)
    if a.chance(0.35):
        _dining(a)
    _along_walls(a, bookshelf=0.9, narrow_cabinet=0.6, dresser=0.35, sofa=0.25, floor_plant=0.6, floor_lamp=0.3)
    _along_walls(a, bookshelf=0.4, armchair=0.3, sidetable=0.3, wardrobe=0.15, treadmill=0.08)
    _finish(a, carton=0.3)
    return next(filter(None, desks), None)


def _run(a: Arranger, first: Item | None, roles: list[str]) -> list[Item]:
    """Units side by side along a wall."""
    if first is None:
        return []
    ends, units = {-1: first, 1: first}, [first]
    for role in ["counter"] * a.one_of(0, 1) + roles:
        item = a.draw(role)
        for side in a.one_of((-1, 1), (1, -1)):
            if placed := a.beside(ends[side], item, side, 0.002, clear=0.6):
                ends[side] = placed
                units.append(placed)
                break
    return units


def _dining(a: Arranger) -> None:
    table = a.in_the_open("dining_table", 0.6, squared=True) or a.in_the_open("dining_table", 0.35, squared=True)
    if table is None:
        return
    chair, (width, depth, _) = a.draw(a.one_of(*["chair"] * 7, "stool")), table.model.size
    places = max(int((width - 0.15) / 0.58), 1)
    for side in (-1, 1):
        for index in range(places):
            a.tucked(table, chair, (width - 0.2) * ((index + 0.5) / places - 0.5), side * depth / 2, np.pi * (side > 0))
        if places == 1 or a.chance(0.4):
            a.tucked(table, chair, side * width / 2, 0, side * np.pi / 2)
    _clutter(a, table, "ornament", "table_plant", "laptop")
    if a.chance(0.5):
        a.hung("ceiling_lamp", table)


def _workplace(a: Arranger, desk: Item | None) -> None:
    if desk is None:
        return
    a.tucked(desk, a.draw(a.one_of("office_chair", "office_chair", "chair")), 0, desk.model.size[1] / 2, np.pi)
    a.on(desk, a.one_of("monitor", "monitor", "laptop"), 0, 0)
    side = a.one_of(-1, 1)
    if a.chance(0.5):
        a.on(desk, "table_lamp", 0.9 * side, -0.7)
    _clutter(a, desk, "ornament", "table_plant")
    if a.chance(0.55):
        a.beside(desk, a.draw("trashcan"), side, 0.08)


def _clutter(a: Arranger, host: Item | None, *roles: str) -> None:
    for role in roles:
        if a.chance(0.35):
            a.on(host, role)


def _along_walls(a: Arranger, **chances: float) -> None:
    for role, chance in chances.items():
        if a.chance(chance):
            small = role in ("floor_plant", "floor_lamp", "trashcan")
            item = a.by_wall(role, clear=0 if small else 0.55, cornered=0.7 if small else 0.3)
            if role in ("dresser", "sidetable", "piano"):
                _clutter(a, item, "ornament", "table_plant", "table_lamp")


def _finish(a: Arranger, **strays: float) -> None:
    """What any room has, and what lies about on its floor."""
    for role, chance in strays.items():
        if a.chance(chance):
            a.in_the_open(role, 0.1)
    for window in a.shell.openings:
        if window.kind == "window" and a.chance(0.4):
            item = a.draw("radiator")
            a.place(item, [window.wall.spot.at((window.left + window.right) / 2, item.model.size[1] / 2, 5 * GAP)])
    for _ in range(a.one_of(0, 1, 2)):
        a.by_wall("picture", clear=0.4, cornered=0, z=a.between(1.2, 1.5))
    a.hung("ceiling_lamp")


class Plan(NamedTuple):
    furnish: Callable[[Arranger], Item | None]  # It returns the piece without which the room is not of its kind.
    sides: tuple[float, float]  # metres
    windows: tuple[int, int]


PLANS = {
    "living_room": Plan(living_room, (4.0, 6.8), (1, 3)),
    "bedroom": Plan(bedroom, (3.4, 5.2), (1, 2)),
    "kitchen": Plan(kitchen, (3.5, 5.4), (1, 2)),
    "bathroom": Plan(bathroom, (2.6, 3.8), (0, 1)),
    "office": Plan(office, (3.4, 6.0), (1, 3)),
}
