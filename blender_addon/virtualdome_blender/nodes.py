"""Shader nodes."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy


def new_material(name: str) -> Any:
    """A material with no nodes."""
    material = bpy.data.materials.new(name)
    with_nodes(material).nodes.clear()
    return material


def tree_of(owner: Any) -> Any:
    """The nodes that a material or lamp renders with, if any. Before Blender 5 they can be switched off."""
    return owner.node_tree if owner and (bpy.app.version >= (5, 0) or owner.use_nodes) else None


def with_nodes(owner: Any) -> Any:
    if tree_of(owner) is None:
        owner.use_nodes = True
    return owner.node_tree


def add_node(owner: Any, kind: str, *inputs: Any, **settings: Any) -> Any:
    """Add a `ShaderNode<kind>` to a material, a lamp or a tree, and return its first output. Each input is a socket, a
    value, or None to skip it."""
    tree = getattr(owner, "node_tree", owner)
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


def all_nodes(tree: Any) -> Iterator[Any]:
    """With those inside its groups."""
    for node in tree.nodes if tree else ():
        yield node
        yield from all_nodes(getattr(node, "node_tree", None))


def upstream(sockets: Iterable[Any]) -> list[Any]:
    """The nodes that feed these inputs, nearest first, and all that is inside the groups among them."""
    found: dict[Any, None] = {}
    waiting = list(sockets)
    for socket in waiting:
        for link in socket.links if socket.is_linked else ():
            if not link.is_muted and link.from_node not in found:
                found |= dict.fromkeys([link.from_node, *all_nodes(getattr(link.from_node, "node_tree", None))])
                waiting += link.from_node.inputs
    return list(found)


def output_of(material: Any, name: str = "Surface") -> list[Any]:
    """That input of the output node that Cycles uses, in a list, if there is one."""
    tree = tree_of(material)
    node = tree and tree.get_output_node("CYCLES")
    return [node.inputs[name]] if node else []


def colour_inputs(material: Any) -> list[Any]:
    kinds = ("BSDF_PRINCIPLED", "BSDF_DIFFUSE", "BSDF_GLOSSY", "BSDF_TRANSLUCENT", "EMISSION")
    return [node.inputs[0] for node in upstream(output_of(material)) if node.type in kinds]
