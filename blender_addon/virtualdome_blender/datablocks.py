"""Working in Blender's data without leaving anything there."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from virtualdome.arrays import Array

_KINDS = ("scenes", "objects", "meshes", "cameras", "materials", "images")


@contextmanager
def scratch() -> Iterator[None]:
    """Remove whatever the block adds."""
    newest = bpy.data.meshes.new("mark")  # Each datablock's number is above all before it.
    mark = newest.session_uid
    try:
        yield
    finally:
        bpy.data.batch_remove([own for kind in _KINDS for own in getattr(bpy.data, kind) if own.session_uid >= mark])


@contextmanager
def within(scene: Any, **members: Any) -> Iterator[None]:
    """Run operators on this scene. They evaluate the context's scene before and after, however large it is."""
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0], **members), _quiet():
        yield


def render_still(scene: Any, blank: Any, **options: Any) -> None:
    """At its current frame, which the operator takes from the context's scene: the empty one, `blank`."""
    blank.frame_current = scene.frame_current
    with within(blank):
        bpy.ops.render.render(scene=scene.name, **options)


def values_of(items: Any, name: str, dtype: type = np.float32, width: int = 1) -> Array:
    """One property of all of a collection's items, as (n,) or (n, width)."""
    values: Array = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def placement(placed: Any) -> Array:
    """(4, 4) where its parents put an object, with their bones at rest. One that the viewport does not show has no
    `matrix_world` of its own."""
    matrix, parent = np.array(placed.matrix_basis), placed.parent
    if parent is None:
        return matrix
    above = placement(parent)
    if placed.parent_type == "BONE" and (bone := parent.data.bones.get(placed.parent_bone)):
        above = above @ np.array(bone.matrix_local @ Matrix.Translation((0, bone.length, 0)))
    return above @ np.array(placed.matrix_parent_inverse) @ matrix


def metres(scene: Any) -> float:
    """In one of the scene's units."""
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep Blender's line for every render off the standard output."""
    sys.stdout.flush()
    kept, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    try:
        yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
        os.close(nowhere)
