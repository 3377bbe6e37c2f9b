"""A scene as it renders. Only a render engine is shown that: the viewport has other modifier levels and visibility."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import bpy

from virtualdome_blender.datablocks import render_still, scratch

Result = TypeVar("Result")


class _Engine(bpy.types.RenderEngine):
    bl_idname, bl_label = "VIRTUALDOME", "VirtualDome"
    bl_use_shading_nodes_custom = False
    call: ClassVar[list[Callable[[Any], None]]] = []

    def render(self, depsgraph: Any) -> None:
        self.call[0](depsgraph)


class Reader:
    """It works on a linked copy of the scene, so the scene's own settings stay as they are."""

    def __init__(self, scene: Any, objects: Iterable[Any] | None = None) -> None:
        """With `objects`, only those are evaluated, and what they depend on."""
        if not _Engine.is_registered:
            bpy.utils.register_class(_Engine)
        self._scene = copy = scene.copy()
        self._blank = bpy.data.scenes.new("Blank")
        if objects is not None:
            copy.background_set = None
            for members in (copy.collection.children, copy.collection.objects):
                for member in list(members):
                    members.unlink(member)
            for placed in objects:
                copy.collection.objects.link(placed)
        plain_output(copy)
        copy.render.engine, copy.render.resolution_x, copy.render.resolution_y = _Engine.bl_idname, 4, 4
        copy.render.resolution_percentage, copy.render.use_persistent_data = 100, objects is not None
        copy.camera = scene.camera or bpy.data.objects.new("Reader", bpy.data.cameras.new("Reader"))

    def read(self, function: Callable[[Any], Result], frame: int | None = None) -> Result:
        """Call it with the evaluated dependency graph, of which nothing may be kept."""
        outcome: list[Any] = []

        def call(depsgraph: Any) -> None:
            try:
                outcome.append(function(depsgraph))
            except Exception as error:  # Blender would only print it.
                outcome.append(error)

        _Engine.call[:] = [call]
        if frame is not None:
            self._scene.frame_current = frame
        render_still(self._scene, self._blank)
        _Engine.call.clear()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]


@contextmanager
def reading_scene(scene: Any, objects: Iterable[Any] | None = None) -> Iterator[Reader]:
    """A reader that leaves nothing behind."""
    registered = _Engine.is_registered
    try:
        with scratch():
            yield Reader(scene, objects)
    finally:
        if not registered:
            bpy.utils.unregister_class(_Engine)


def plain_output(scene: Any) -> None:
    """The whole frame of the first view layer, with nothing done to it afterwards."""
    render, first = scene.render, rendered_layer(scene)
    render.use_compositing = render.use_sequencer = render.use_border = render.use_multiview = False
    render.use_stamp = render.film_transparent = render.use_freestyle = render.use_single_layer = False
    for layer in scene.view_layers:
        layer.use, layer.samples = layer == first, 0
    for marker in scene.timeline_markers:
        marker.camera = None


def rendered_layer(scene: Any) -> Any:
    return next((layer for layer in scene.view_layers if layer.use), scene.view_layers[0])


def seen_objects(scene: Any) -> set[Any]:
    """The objects whose collections let the camera see them. Each may still hide itself."""

    def below(layer: Any) -> Iterator[Any]:
        if not (layer.collection.hide_render or layer.indirect_only):
            yield from () if layer.exclude else layer.collection.objects
            for child in layer.children:
                yield from below(child)

    behind = seen_objects(scene.background_set) if scene.background_set else set()
    return set(below(rendered_layer(scene).layer_collection)) | behind
