"""The classes and groups of Seeing Behind Things, Table I."""

from virtualdome.classes import class_names

GROUPS = {
    "background": ("ceiling", "floor", "wall", "window", "door"),
    "chairs": ("chair", "tableandchair", "trashcan", "toilet"),
    "tables": ("table", "sidetable", "bookshelf", "desk"),
    "big": ("bed", "kitchencabinet", "bathtub", "mirror", "closetscabinets", "dontcare", "sofa"),
    "small": (
        *("lamp", "computer", "music", "gym", "pillow", "householdappliance", "kitchenappliance", "pets", "car"),
        *("plants", "pool", "recreation", "nightstand", "shower", "tvs", "sink"),
    ),
}
CLASSES = class_names(tuple(name for members in GROUPS.values() for name in members))
FURNITURE = CLASSES[CLASSES.index("chair") :]
