"""The built-in furniture. A role is a place that a room has for something, and is named after the function that
builds it."""

from collections.abc import Callable
from typing import NamedTuple

from virtualdome.rooms.furniture import appliances, ornaments, plumbing, seating, storage, tables
from virtualdome.rooms.joinery import Joiner

Build = Callable[[Joiner], None]
BY_CLASS: dict[str, tuple[Build, ...]] = {
    "chair": (seating.chair, seating.office_chair, seating.stool, seating.armchair),
    "tableandchair": (tables.tableandchair,),
    "trashcan": (ornaments.trashcan,),
    "toilet": (plumbing.toilet,),
    "table": (tables.dining_table, tables.coffee_table),
    "sidetable": (tables.sidetable, tables.tv_stand),
    "bookshelf": (storage.bookshelf,),
    "desk": (tables.desk,),
    "bed": (seating.bed,),
    "kitchencabinet": (storage.counter, storage.wall_cabinet),
    "bathtub": (plumbing.bathtub,),
    "mirror": (ornaments.mirror, ornaments.standing_mirror),
    "closetscabinets": (storage.wardrobe, storage.dresser, storage.narrow_cabinet, storage.vanity),
    "dontcare": (ornaments.picture, ornaments.rug, ornaments.carton, ornaments.ornament),
    "sofa": (seating.sofa,),
    "lamp": (appliances.table_lamp, appliances.floor_lamp, appliances.ceiling_lamp),
    "computer": (appliances.monitor, appliances.laptop),
    "music": (appliances.speaker, ornaments.piano),
    "gym": (appliances.treadmill,),
    "pillow": (seating.pillow, seating.throw_pillow),
    "householdappliance": (appliances.washer, appliances.radiator),
    "kitchenappliance": (appliances.fridge, appliances.stove, appliances.hood, appliances.microwave, appliances.kettle),
    "pets": (ornaments.pet,),
    "car": (ornaments.toy_car,),
    "plants": (ornaments.floor_plant, ornaments.table_plant),
    "recreation": (tables.games_table,),
    "nightstand": (tables.nightstand,),
    "shower": (plumbing.shower,),
    "tvs": (appliances.tv,),
    "sink": (plumbing.pedestal_sink, plumbing.basin),
}


class Role(NamedTuple):
    kind: str  # its class
    build: Build


ROLES = {build.__name__: Role(kind, build) for kind, builds in BY_CLASS.items() for build in builds}
