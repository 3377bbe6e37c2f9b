"""A digest of what datablocks hold. A .blend's bytes change at every save, and with its selection and its windows, so
they cannot say whether a dataset may be resumed or a cached plate used."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from virtualdome.files import fingerprint
from virtualdome_blender.datablocks import values_of

# Properties that only the interface or the program's own bookkeeping reads.
_INERT = re.compile(
    r"rna_type|(select|active|bl_|is_|show_(?!render|instancer_for_render)|display_|lock|paint_|texture_paint).*"
    r"|hide|hide_select|hide_viewport|use_fake_user|use_extra_user|tag|original|preview|library.*|override_library"
    r"|asset_data|color_tag|use_pin_to_last|persistent_uid|background_images"
    r"|panel_states|internal_links|interface|annotation|grease_pencil|cycles_visibility|.*motion_path"
    r"|animation_visualization|children|collections.*|point_cache|particles|child_particles|edit_bones|open_.*"
)
_OF_OBJECTS = (
    *("type", "data", "parent", "parent_type", "parent_bone", "matrix_basis", "matrix_parent_inverse", "hide_render"),
    *("visible_camera", "visible_shadow", "instance_type", "instance_collection", "color", "animation_data", "pose"),
    *("modifiers", "constraints", "particle_systems", "material_slots"),
)
_FIELDS = {"FLOAT": ("value", 1), "INT": ("value", 1), "FLOAT2": ("vector", 2), "FLOAT_VECTOR": ("vector", 3)}
_FIELDS |= {"FLOAT_COLOR": ("color", 4), "BYTE_COLOR": ("color", 4), "BOOLEAN": ("value", 1)}


def identity_of(roots: Iterable[Any], names: bool = True) -> str:
    """Of datablocks, settings or plain values, with all that they refer to."""
    state, seen, waiting = hashlib.sha256(bpy.app.version_string.encode()), set(), list(roots)[::-1]
    while waiting:
        item = waiting.pop()
        if isinstance(item, np.ndarray):
            state.update(item.data)
        elif not isinstance(item, bpy.types.bpy_struct):
            state.update(repr(item).encode())
        else:
            if names and isinstance(item, bpy.types.ID):
                state.update(item.name.encode())
            if (key := (item.as_pointer(), type(item))) not in seen:
                seen.add(key)
                waiting += reversed(_contents(item))
    return state.hexdigest()[:20]


def _contents(item: Any) -> list[Any]:
    types = bpy.types
    if isinstance(item, types.Scene | types.Text):
        return []
    if isinstance(item, types.Collection):
        return [item.hide_render, tuple(item.instance_offset), *item.children, *item.objects]
    if isinstance(item, types.Mesh | types.Curves | types.PointCloud):
        return [*item.materials, getattr(item, "shape_keys", None), *_attributes(item)]
    if isinstance(item, types.Image):
        path = Path(bpy.path.abspath(item.filepath, library=item.library))
        content: list[Any] = [np.frombuffer(own.packed_file.data, np.uint8) for own in item.packed_files]
        content = content or [fingerprint(path) if path.is_file() else path.name or item.generated_color[:]]
        return [item.colorspace_settings.name, item.alpha_mode, *content]
    if isinstance(item, types.FCurve):
        keys = [values_of(item.keyframe_points, name, width=2) for name in ("co", "handle_left", "handle_right")]
        kinds = values_of(item.keyframe_points, "interpolation", np.int32)
        return [
            item.data_path,
            item.array_index,
            item.mute,
            item.extrapolation,
            item.driver,
            *item.modifiers,
            *keys,
            kinds,
        ]
    if isinstance(item, types.ShapeKey):
        return [item.name, item.value, item.mute, values_of(item.data, "co", width=3)]
    if isinstance(item, types.PoseBone):
        return [item.name, np.array(item.matrix_basis).copy(), *item.constraints]
    if isinstance(item, types.NodeLink):
        return [
            item.from_node.name,
            item.from_socket.identifier,
            item.to_node.name,
            item.to_socket.identifier,
            item.is_muted,
        ]
    if isinstance(item, types.NodeSocket):
        return _values(item, ["default_value"] * hasattr(item, "default_value"))
    found = _values(
        item, _OF_OBJECTS if isinstance(item, types.Object) else _telling(item.bl_rna.identifier, item.bl_rna)
    )
    if isinstance(item, types.NodesModifier) and not hasattr(item, "properties"):  # Its inputs are custom properties.
        found += [value.to_list() if hasattr(value, "to_list") else value for value in item.values()]
    return found


def _values(item: Any, names: Iterable[str]) -> list[Any]:
    found = []
    for name in names:
        value = getattr(item, name, None)
        if value is None or isinstance(value, str | int | float | bpy.types.bpy_struct):
            found.append(value)
        elif isinstance(value, bpy.types.bpy_prop_collection):
            found += value
        else:
            found.append(sorted(value) if isinstance(value, set) else np.array(value).copy())
    return found


@cache
def _telling(_: str, rna: Any) -> list[str]:
    """A type's settings. A node's place and size are only how it is drawn, but a bevel's width is not."""
    drawn = {"location", "location_absolute", "width", "height", "label"} if "bl_icon" in rna.properties else set()
    return [
        own.identifier
        for own in rna.properties
        if (own.type in ("POINTER", "COLLECTION") or not own.is_readonly)
        and not _INERT.fullmatch(own.identifier)
        and own.identifier not in {"name", "use_nodes"} | drawn
    ]


def _attributes(data: Any) -> list[Any]:
    found = []
    for own in sorted(data.attributes, key=lambda own: own.name):
        if own.data_type in _FIELDS and (own.name[0] != "." or own.name == ".corner_vert"):
            key, width = _FIELDS[own.data_type]
            dtype = {"INT": np.int32, "BOOLEAN": np.bool_}.get(own.data_type, np.float32)
            found += [own.name, values_of(own.data, key, dtype, width)]
    return found
