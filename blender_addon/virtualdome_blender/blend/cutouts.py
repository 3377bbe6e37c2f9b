"""Where a material has holes. Cycles is asked, by baking, so any nodes may make them: a texel is a hole where it is
less than half opaque, which is where Cycles' own passes see through it."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from virtualdome.arrays import Array
from virtualdome.cache import cached
from virtualdome.files import digest
from virtualdome.surface import grid_faces, patch
from virtualdome_blender.blend.geometry import Shape
from virtualdome_blender.blend.identity import identity_of
from virtualdome_blender.datablocks import scratch, values_of, within
from virtualdome_blender.images import pixels_of
from virtualdome_blender.meshes import WEAVE, mesh_of
from virtualdome_blender.nodes import add_node, output_of, upstream

SIDE, LAYOUT = 2048, "virtualdome_bake"
# Nodes whose output depends on their inputs alone.
_PURE = {"MATH", "INVERT", "MIX", "MIX_RGB", "VALTORGB", "MAP_RANGE", "CLAMP", "REROUTE", "VALUE", "RGB", "RGBTOBW"}
_PURE |= {"SEPARATE_COLOR", "GROUP", "GROUP_INPUT", "GROUP_OUTPUT", "FRAME", "LIGHT_PATH", "GAMMA", "CURVE_FLOAT"}
_WARPS = {"MAPPING", "SEPXYZ", "COMBXYZ", "VECT_MATH"}


@dataclass(frozen=True)
class Opacity:
    """What a material's opacity depends on."""

    by_uv: bool  # on UVs at most
    maps: frozenset[str]  # the UV maps that it names
    repeats: bool  # whether it is the same in every unit square of them
    side: int

    def needs_mesh(self, shape: Shape) -> bool:
        return not (self.by_uv and self.maps <= {shape.uv_name})


def opacity_of(material: Any) -> Opacity | None:
    """None for a material that is solid everywhere."""
    shaders = upstream(output_of(material))
    sockets = [node.inputs["Alpha"] for node in shaders if node.type == "BSDF_PRINCIPLED"]
    sockets = [socket for socket in sockets if socket.is_linked or socket.default_value < 1]
    if not sockets and not any(node.type == "BSDF_TRANSPARENT" for node in shaders):
        return None
    sockets += [node.inputs[0] for node in shaders if node.type == "MIX_SHADER"]
    nodes = upstream(sockets)
    if any(node.type == "GROUP_INPUT" for node in nodes):
        nodes += upstream(s for node in shaders if node.type == "GROUP" for s in node.inputs if s.type != "SHADER")
    images = [node for node in nodes if node.type == "TEX_IMAGE"]
    return Opacity(
        all(map(_by_uv, nodes)),
        frozenset(node.uv_map for node in nodes if node.type == "UVMAP" and node.uv_map),
        all(node.type in _PURE | {"TEX_IMAGE", "UVMAP", "TEX_COORD"} for node in nodes)
        and all(node.extension == "REPEAT" and not (node.image and node.image.source == "TILED") for node in images),
        int(np.clip(max((max(node.image.size) for node in images if node.image), default=0), 512, SIDE)),
    )


def _by_uv(node: Any) -> bool:
    if node.type == "TEX_COORD":
        return all(socket.name == "UV" for socket in node.outputs if socket.is_linked)
    if node.type.startswith("TEX_") and node.type != "TEX_IMAGE":
        return bool(node.inputs[0].is_linked)
    return node.type in _PURE | _WARPS | {"TEX_IMAGE", "UVMAP"}


def uv_window(opacity: Opacity, uv: Array) -> tuple[float, ...]:
    """The least and the greatest u and v that have to be baked."""
    low = np.floor(uv.min(axis=(0, 1)) + 1e-4)
    high = np.maximum(np.ceil(uv.max(axis=(0, 1)) - 1e-4), low + 1)
    return (0.0, 0.0, 1.0, 1.0) if opacity.repeats else (*low.tolist(), *high.tolist())


def solid_in_window(material: Any, opacity: Opacity, window: tuple[float, ...]) -> Array:
    """(h, w) where it is solid."""

    def bake() -> Array:
        corners, faces = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), grid_faces(2, 2)
        uv = window[:2] + corners * np.subtract(window[2:], window[:2])
        with scratch():
            mesh = mesh_of("Card", patch(np.pad(corners, ((0, 0), (0, 1))), faces, 0, np.ones(3), texture_uv=uv[faces]))
            mesh.uv_layers[WEAVE].name = next(iter(opacity.maps), WEAVE)
            return _bake(mesh, material, corners[faces], np.eye(4), opacity.side if opacity.repeats else SIDE)

    return cached(f"cutout-{digest(identity_of([material]), window)}", bake)


def solid_on_faces(material: Any, shape: Shape, slot: int, matrix: Array) -> tuple[Array, Array]:
    """For opacity that depends on more than UVs: (h, w) where it is solid, in a cell for each of the material's
    polygons; and the (F, 3, 2) corners in that layout."""
    mesh, loops = shape.mesh, np.asarray(shape.loops)
    sizes = values_of(mesh.polygons, "loop_total", np.int32)
    polygon = np.repeat(np.arange(len(sizes)), sizes)
    chosen = np.isin(np.arange(len(sizes)), polygon[loops[shape.slots == slot, 0]])
    cells = int(np.ceil(np.sqrt(chosen.sum())))
    angles = 2 * np.pi * (np.arange(len(polygon)) - (np.cumsum(sizes) - sizes)[polygon] + 0.5) / sizes[polygon]
    reach = np.where(sizes[polygon] == 4, np.sqrt(2), 1) * max(0.5 - 1.5 * cells / SIDE, 0.25)
    centres = np.column_stack(np.divmod(np.cumsum(chosen) - 1, cells))[polygon] + 0.5
    layout = (
        (centres + reach[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])) / cells * chosen[polygon, None]
    )

    def bake() -> Array:
        with scratch():
            return _bake(mesh.copy(), material, layout, matrix, SIDE)

    name = digest(identity_of([material, mesh], names=False), slot, matrix)
    return cached(f"cutout-{name}", bake), layout[loops].astype(np.float32)


def _bake(mesh: Any, material: Any, layout: Array, matrix: Array, side: int) -> Array:
    """The alpha of a bake is the opacity, provided that the rays which pass through meet nothing else."""
    scene, image = bpy.data.scenes.new("Bake"), bpy.data.images.new("Bake", side, side, alpha=True)
    scene.render.engine, scene.cycles.samples, scene.cycles.max_bounces = "CYCLES", 1, 0
    scene.cycles.use_denoising = False
    material = material.copy()
    material.node_tree.nodes.active = add_node(material, "TexImage", image=image).node
    mesh.materials.clear()
    mesh.materials.append(material)
    mesh.attributes.new(LAYOUT, "FLOAT2", "CORNER").data.foreach_set("vector", layout.astype(np.float32).ravel())
    placed = bpy.data.objects.new("Bake", mesh)
    placed.matrix_world, placed.visible_camera = matrix.T.tolist(), False
    scene.collection.objects.link(placed)
    placed.select_set(True, view_layer=scene.view_layers[0])
    chosen = {
        "active_object": placed,
        "object": placed,
        "selected_objects": [placed],
        "selected_editable_objects": [placed],
    }
    with within(scene, **chosen):
        bpy.ops.object.bake(type="COMBINED", pass_filter={"EMIT"}, uv_layer=LAYOUT, margin=2, margin_type="EXTEND")
    return pixels_of(image)[..., 3] >= 0.5
