"""What may differ from one instant to the next. Everything else is traced once for each camera."""

from collections.abc import Iterable
from typing import Any

import bpy
from tqdm import trange

from virtualdome_blender.nodes import all_nodes

_CLOCKED = {"BUILD", "WAVE", "OCEAN", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "CLOTH", "SOFT_BODY", "FLUID", "EXPLODE"}
_CLOCKED |= {"DYNAMIC_PAINT"}
_ZONE = "GeometryNodeSimulationOutput"
_KINDS: tuple[str, ...] = (
    "objects",
    "meshes",
    "curves",
    "hair_curves",
    "armatures",
    "cameras",
    "lights",
    "materials",
    "worlds",
)
_KINDS += ("node_groups", "shape_keys", "lattices", "metaballs", "textures", "particles", "cache_files")


def animated() -> set[Any]:
    """The datablocks that change with the frame by themselves."""
    found = {
        own
        for kind in _KINDS
        for own in getattr(bpy.data, kind)
        if _keyed(own) or _keyed(getattr(own, "node_tree", None))
    }
    found |= {image for image in bpy.data.images if image.source in ("MOVIE", "SEQUENCE")} | set(bpy.data.cache_files)
    clocks = ("GeometryNodeInputSceneTime", _ZONE)
    found |= {tree for tree in bpy.data.node_groups if any(node.bl_idname in clocks for node in tree.nodes)}
    return found | {own for own in bpy.data.objects if own.rigid_body or (own.modifiers and _simulated(own))}


def _keyed(owner: Any) -> bool:
    data = getattr(owner, "animation_data", None)
    return bool(data and (data.action or data.drivers or data.nla_tracks))


def _moves(system: Any) -> bool:
    return bool(system.settings.type == "EMITTER" or system.use_hair_dynamics)


def _simulated(placed: Any) -> bool:
    moving = any(map(_moves, placed.particle_systems))
    return moving or any(own.type in _CLOCKED and own.show_render for own in placed.modifiers)


def with_dependants(changing: Iterable[Any]) -> set[Any]:
    """These datablocks, and all that use them, short of the scene."""
    found = set(changing)
    users, waiting = bpy.data.user_map() if found else {}, list(found)
    for used in waiting:
        fresh = [own for own in users.get(used, ()) if own not in found and not isinstance(own, bpy.types.Scene)]
        found.update(fresh)
        waiting += fresh
    return found


def play_simulations(scene: Any, objects: Iterable[Any]) -> None:
    """Fill the caches of simulations that are not baked, so that any worker can go straight to any frame."""
    world, caches, zones = scene.rigidbody_world, [], False
    for placed in objects:
        caches += [own.point_cache for own in placed.modifiers if own.type in ("CLOTH", "SOFT_BODY")]
        caches += [own.point_cache for own in placed.particle_systems if _moves(own)]
        caches += [world.point_cache] if world and placed.rigid_body and world.point_cache not in caches else []
        trees = [own.node_group for own in placed.modifiers if own.type == "NODES"]
        zones |= any(node.bl_idname == _ZONE for tree in trees for node in all_nodes(tree))
    if zones or not all(cache.is_baked for cache in caches):
        first = min([scene.frame_start, *(cache.frame_start for cache in caches)])
        for frame in trange(first, scene.frame_end + 1, desc="simulating", unit="frame", delay=1):
            scene.frame_set(frame)
        for cache in caches:
            with bpy.context.temp_override(point_cache=cache):
                bpy.ops.ptcache.bake_from_cache()


def require_no_scripts() -> None:
    if bpy.app.autoexec_fail and bpy.app.autoexec_fail_message.startswith("Driver"):
        raise ValueError(f"{bpy.app.autoexec_fail_message} needs Python, which a job never runs; bake it to keyframes")
