"""Shader nodes and float images."""

from typing import Any

import bpy
import numpy as np

from virtualdome.arrays import Array


def new_material(name: str) -> Any:
    """A material with no nodes."""
    material = bpy.data.materials.new(name)
    if material.node_tree is None:  # Before Blender 5, a material starts without a node tree.
        material.use_nodes = True
    material.node_tree.nodes.clear()
    return material


def add_node(material: Any, kind: str, *inputs: Any, **settings: Any) -> Any:
    """Add a `ShaderNode<kind>` and return its first output. Each input is a socket, a value, or None to skip it."""
    tree = material.node_tree
    node = tree.nodes.new(f"ShaderNode{kind}")
    node.location.x = 220 * len(tree.nodes)
    for name, value in settings.items():
        setattr(node, name, value)
    for socket, source in zip(node.inputs, inputs):
        if isinstance(source, bpy.types.NodeSocket):
            tree.links.new(source, socket)
        elif source is not None:
            socket.default_value = source
    return node.outputs[0] if node.outputs else None


def new_image(name: str, values: Array) -> Any:
    """A float image of (H, W, 3) values, top row first, that Blender does not convert."""
    image = bpy.data.images.new(name, values.shape[1], values.shape[0], float_buffer=True, is_data=True)
    image.pixels.foreach_set(
        np.pad(values[::-1].astype(np.float32), ((0, 0), (0, 0), (0, 1)), constant_values=1).ravel()
    )
    return image


def read_pixels(path: str) -> Array:
    """(H, W, 3) float values of an image file, top row first."""
    image = bpy.data.images.load(path)
    values = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(values.ravel())
    bpy.data.images.remove(image)
    return np.ascontiguousarray(values[::-1, :, :3])
