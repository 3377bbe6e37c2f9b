"""Whether the `fast` engine shows a scene as Cycles would. It lights matte people in soft light, over a still plate."""

from collections.abc import Collection, Iterator
from typing import Any

import bpy

from virtualdome_blender.blend.evaluation import seen_objects
from virtualdome_blender.blend.looks import is_ours
from virtualdome_blender.sets import has_dome

_UNSEEN = ("CAMERA", "ARMATURE", "LATTICE", "SPEAKER", "LIGHT_PROBE")


def doubts(scene: Any, changing: Collection[Any], characters: Collection[Any]) -> Iterator[str]:
    """Reasons to take Cycles by default."""
    view = scene.view_settings
    if not has_dome(scene):
        yield "the set is not the dome"
    if (view.view_transform, view.look, view.exposure, view.gamma) != ("Standard", "None", 0, 1):
        yield "the view transform is not Standard"
    if scene.render.use_motion_blur:
        yield "motion blur is on"
    yield from hindrances(scene, changing)
    meshes = [child for armature in characters for child in armature.children_recursive]
    for placed in [*(own for own in seen_objects(scene) if not own.hide_render), *meshes]:
        if placed.type == "CAMERA" and placed.data.dof.use_dof:
            yield f"{placed.name!r} has depth of field"
        if placed.type not in _UNSEEN and (placed.type != "EMPTY" or placed.is_instancer):
            materials = [slot.material for slot in placed.material_slots]
            if not (materials and all(map(is_ours, materials))):
                yield f"{placed.name!r} is neither the dome nor an avatar"


def hindrances(scene: Any, changing: Collection[Any]) -> Iterator[str]:
    """Reasons why one plate for each camera cannot serve every instant."""
    for own in changing:
        if (
            isinstance(own, bpy.types.Object)
            and own.type in ("CAMERA", "LIGHT")
            and not own.hide_render
            and own.users_scene
        ):
            yield f"{own.name!r} changes"
        elif own == scene.world:
            yield "the world changes"
