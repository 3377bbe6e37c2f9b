"""The core's surfaces as Blender objects."""

from typing import Any

import bpy
import numpy as np

from virtualdome.images import to_srgb
from virtualdome.surface import OWN, Material, Surface
from virtualdome_blender.images import float_image, label_image, packed_image
from virtualdome_blender.nodes import add_node, all_nodes, new_material

# The attributes in which an avatar's mesh keeps its labels, and those of any mesh of ours for its look.
CLASS, PART, ATLAS = "virtualdome_class", "virtualdome_part", "virtualdome_uv"
TINT, WEAVE = "tint", "weave"


def add_surface(collection: Any, name: str, surface: Surface, lasting: bool = False) -> Any:
    placed = bpy.data.objects.new(name, mesh_of(name, surface, lasting))
    collection.objects.link(placed)
    return placed


def mesh_of(name: str, surface: Surface, lasting: bool = False) -> Any:
    """A `lasting` one is the artist's to keep: its images are packed, and a person's has their labels."""
    mesh, count = bpy.data.meshes.new(name), len(surface.faces)
    mesh.vertices.add(len(surface.vertices))
    mesh.loops.add(3 * count)
    mesh.polygons.add(count)
    mesh.attributes["position"].data.foreach_set("vector", surface.vertices.ravel())
    mesh.loops.foreach_set("vertex_index", surface.faces.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    tint = np.pad(surface.tint, ((0, 0), (0, 1)), constant_values=1)
    mesh.attributes.new(TINT, "FLOAT_COLOR", "POINT").data.foreach_set("color", tint.ravel())
    mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", surface.material)
    for index, own in enumerate(surface.materials):
        material = bpy.data.materials[own.original] if own.original else _material(name, own, lasting)
        mesh.materials.append(material)
        if lasting and len(faces := surface.faces[surface.material == index]):
            material.diffuse_color[:3] = surface.tint[faces[:, 0]].mean(axis=0) * own.texture.mean(axis=(0, 1))
    named = {getattr(node, "uv_map", "") for material in mesh.materials for node in all_nodes(material.node_tree)}
    for layer in (WEAVE, *sorted(named - {"", WEAVE})):
        mesh.attributes.new(layer, "FLOAT2", "CORNER").data.foreach_set("vector", surface.texture_uv.ravel())
    mesh.uv_layers.active = mesh.uv_layers[WEAVE]
    mesh.uv_layers[WEAVE].active_render = True
    if lasting and surface.parts.any():
        mesh.attributes.new(ATLAS, "FLOAT2", "CORNER").data.foreach_set("vector", surface.uv.ravel())
        for attribute, values in ((CLASS, surface.classes), (PART, surface.parts)):
            mesh.attributes.new(attribute, "INT", "FACE").data.foreach_set("value", values.astype(np.int32))
    return mesh


def remove_mesh(mesh: Any) -> None:
    """With the objects that show it, and the materials and images that nothing else uses."""
    materials = {material for material in mesh.materials if material}
    bpy.data.meshes.remove(mesh)
    unused = [material for material in materials if not material.users]
    images = {getattr(node, "image", None) for material in unused for node in all_nodes(material.node_tree)}
    images |= {material.virtualdome.labels for material in unused if hasattr(material, "virtualdome")}
    bpy.data.batch_remove(unused)
    bpy.data.batch_remove([image for image in images if image and not image.users])


def _material(name: str, source: Material, lasting: bool) -> Any:
    def texture(values: Any, **settings: Any) -> Any:
        image = packed_image(name, to_srgb(values)) if lasting else float_image(name, values)
        return add_node(material, "TexImage", add_node(material, "UVMap", uv_map=WEAVE), image=image, **settings)

    material = new_material(name)
    colour = add_node(material, "Attribute", attribute_name=TINT)
    if (source.texture != 1).any():
        colour = add_node(material, "VectorMath", colour, texture(source.texture), operation="MULTIPLY")
    shader = add_node(material, "BsdfDiffuse", colour)
    if source.glow:
        shader = add_node(material, "AddShader", shader, add_node(material, "Emission", colour, source.glow))
        # Bounced rays find a large, dim source by themselves. Only bright ones are worth aiming at.
        material.cycles.emission_sampling = "FRONT" if source.glow > 2 else "NONE"
    if source.labels is not None and not source.labels.all():  # The same texels are holes as in the labels.
        cut = texture(np.dstack([source.labels > 0] * 3), interpolation="Closest")
        shader = add_node(material, "MixShader", cut, add_node(material, "BsdfTransparent"), shader)
    if source.labels is not None and lasting and OWN not in source.labels:
        material.virtualdome.labels = label_image(f"{name} labels", source.labels)
    add_node(material, "OutputMaterial", shader)
    return material
