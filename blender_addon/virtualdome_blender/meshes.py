"""The core's surfaces as Blender objects."""

from typing import Any

import bpy
import numpy as np

from virtualdome.surface import Material, Surface
from virtualdome_blender.nodes import add_node, new_image, new_material


def add_surface(scene: Any, name: str, surface: Surface) -> Any:
    mesh, count = bpy.data.meshes.new(name), len(surface.faces)
    mesh.vertices.add(len(surface.vertices))
    mesh.loops.add(3 * count)
    mesh.polygons.add(count)
    mesh.attributes["position"].data.foreach_set("vector", surface.vertices.ravel())
    mesh.loops.foreach_set("vertex_index", surface.faces.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    tint = np.pad(surface.tint, ((0, 0), (0, 1)), constant_values=1)
    mesh.attributes.new("tint", "FLOAT_COLOR", "POINT").data.foreach_set("color", tint.ravel())
    mesh.attributes.new("weave", "FLOAT2", "CORNER").data.foreach_set("vector", surface.texture_uv.ravel())
    mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", surface.material)
    for material in surface.materials:
        mesh.materials.append(_material(name, material))
    placed = bpy.data.objects.new(name, mesh)
    scene.collection.objects.link(placed)
    return placed


def remove_object(placed: Any) -> None:
    """With its mesh, materials and images, which nothing else uses."""
    materials = list(placed.data.materials)
    images = [node.image for material in materials for node in material.node_tree.nodes if node.type == "TEX_IMAGE"]
    bpy.data.batch_remove([placed, placed.data, *materials, *images])


def _material(name: str, source: Material) -> Any:
    material = new_material(name)
    colour = add_node(material, "Attribute", attribute_name="tint")
    if (source.texture != 1).any():
        weave = add_node(material, "UVMap", uv_map="weave")
        texture = add_node(material, "TexImage", weave, image=new_image(name, source.texture))
        colour = add_node(material, "VectorMath", colour, texture, operation="MULTIPLY")
    shader = add_node(material, "BsdfDiffuse", colour)
    if source.glow:
        shader = add_node(material, "AddShader", shader, add_node(material, "Emission", colour, source.glow))
        # Bounced rays find a large, dim source by themselves. Only bright ones are worth aiming at.
        material.cycles.emission_sampling = "FRONT" if source.glow > 2 else "NONE"
    if source.labels is not None and not source.labels.all():  # The same texels are holes as in the labels.
        solid = new_image(name, np.dstack([source.labels > 0] * 3))
        cut = add_node(
            material, "TexImage", add_node(material, "UVMap", uv_map="weave"), image=solid, interpolation="Closest"
        )
        shader = add_node(material, "MixShader", cut, add_node(material, "BsdfTransparent"), shader)
    add_node(material, "OutputMaterial", shader)
    return material
