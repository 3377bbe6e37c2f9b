"""A generated room as objects in the artist's scene, with its cameras and the rules that label it."""

from typing import Any

import bpy
from mathutils import Matrix

from virtualdome.errors import InputError
from virtualdome.recipe import make_recipe
from virtualdome.rendering.site import house_of
from virtualdome.rooms.classes import FURNITURE, GROUPS
from virtualdome_blender.datablocks import metres
from virtualdome_blender.meshes import add_surface
from virtualdome_blender.sets import DOME, add_rig, clear_startup_objects, collection_named, remove_built
from virtualdome_blender.stage import light_as_built
from virtualdome_blender.tables import room_keys

ROOM = "virtualdome_room"  # the custom property that marks its objects


def add_room(scene: Any) -> str:
    """The room that the scene's settings give at its room number, in place of an earlier one. Returns its kind."""
    own = scene.virtualdome
    recipe = make_recipe({"seed": own.seed, "scene": {"kind": "room"}, "rooms": room_keys(own)}, source=scene.name)
    room, cameras, _ = house_of(recipe, scene.name).room(own.room_number)
    if any(DOME in placed for placed in scene.objects):
        raise InputError(scene.name, "has a dome; delete it, or build the room in a new scene")
    for camera in cameras:
        if (other := bpy.data.objects.get(camera.name)) and not (ROOM in other and other.users_scene == (scene,)):
            raise InputError(scene.name, f"needs the name {camera.name!r} for a camera; rename the object that has it")
    clear_startup_objects(scene)
    remove_built(scene, ROOM)
    for group, members in GROUPS.items():
        for name in (name for name in members if name not in own.classes):
            entry = own.classes.add()
            entry.name, entry.group, entry.instances = name, group, name in FURNITURE
    collection, scale = collection_named(scene, "Room"), Matrix.Scale(1 / metres(scene), 4)
    pieces = [(name, name, surface, Matrix()) for name, surface in room.shell.parts.items()]
    for thing, item in zip(room.things, room.items):
        pieces.append((thing.name, thing.kind, item.model.surface, Matrix(item.spot.matrix.tolist() + [[0, 0, 0, 1]])))
    for name, label, surface, matrix in pieces:
        placed = add_surface(collection, name, surface, lasting=True)
        placed[ROOM], placed.matrix_world, placed.hide_select = True, scale @ matrix, label in ("wall", "ceiling")
        rule = own.rules.add()
        rule.object, rule.label = placed, label
    for placed in add_rig(scene, cameras, cameras[0].size):
        placed[ROOM] = True
    scene.render.engine = "CYCLES"
    light_as_built(scene)
    return room.kind
