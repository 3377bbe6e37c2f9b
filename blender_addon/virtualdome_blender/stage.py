"""Cycles along any rays, in a scene of our own.

Blender's cameras have no OpenCV lens. So an orthographic camera looks at a Ray Portal, which sends each pixel's ray
on from the origin and in the direction that two images give. The same scene serves real lenses and light probes.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from virtualdome.arrays import Array
from virtualdome.errors import InputError
from virtualdome.surface import Surface, grid_faces, patch
from virtualdome_blender.meshes import add_surface, remove_object
from virtualdome_blender.nodes import add_node, new_image, read_pixels

BOUNCES = 8


class CyclesStage:
    def __init__(self, scenery: Surface, device: str = "cpu") -> None:
        self._can_denoise = import_module("_cycles").with_openimagedenoise  # Debian's Blender has no denoiser.
        self.scene = scene = bpy.data.scenes.new("VirtualDome")
        scene.render.engine, scene.render.resolution_percentage = "CYCLES", 100
        scene.render.image_settings.file_format, scene.render.image_settings.exr_codec = "OPEN_EXR", "NONE"
        scene.render.use_persistent_data = False  # With it, Cycles may take new ray images for ones that it has.
        cycles = scene.cycles
        cycles.max_bounces = cycles.diffuse_bounces = BOUNCES
        cycles.transparent_max_bounces = 128  # Hair is many layers of cards.
        cycles.pixel_filter_type, cycles.use_adaptive_sampling, cycles.use_light_tree = "BOX", False, False
        cycles.denoising_prefilter, cycles.denoising_quality = "FAST", "BALANCED"
        _use_device(scene, device)
        add_surface(scene, "Set", scenery)
        self._people: tuple[Surface, Any] | None = None
        self._height = float(scenery.vertices[:, 2].min()) - 1  # The portal lies under the floor, out of the way.
        scene.camera = bpy.data.objects.new("Portal camera", bpy.data.cameras.new("Portal camera"))
        scene.camera.data.type, scene.camera.data.ortho_scale, scene.camera.data.sensor_fit = "ORTHO", 1, "HORIZONTAL"
        scene.camera.location.z = self._height + 0.5
        scene.collection.objects.link(scene.camera)

    def place(self, people: Surface | None) -> None:
        if self._people and self._people[0] is not people:
            remove_object(self._people[1])
            self._people = None
        if people and not self._people:
            self._people = people, add_surface(self.scene, "People", people)

    def radiance(self, origins: Array, directions: Array, samples: int, *, picture: bool, denoise: bool) -> Array:
        scene = self.scene
        scene.render.resolution_y, scene.render.resolution_x = directions.shape[:2]
        scene.cycles.samples, scene.cycles.use_denoising = samples, denoise and self._can_denoise
        portal = self._add_portal(origins, directions, "Linear" if picture else "Closest")
        try:
            return render_scene(scene)
        finally:
            remove_object(portal)

    def _add_portal(self, origins: Array, directions: Array, interpolation: str) -> Any:
        height, width = directions.shape[:2]
        corners = np.array([[-1, -1], [-1, 2], [2, -1], [2, 2]])
        vertices = np.column_stack([(corners - 0.5) * [1, height / width], np.full(4, self._height)])
        faces = grid_faces(2, 2)
        portal = add_surface(self.scene, "Portal", patch(vertices, faces, 0, np.ones(3), texture_uv=corners[faces]))
        material = portal.data.materials[0]
        material.node_tree.nodes.clear()
        pixel = add_node(material, "UVMap", uv_map="weave")
        origin, direction = (
            add_node(
                material,
                "TexImage",
                pixel,
                image=new_image("Rays", rays),
                interpolation=interpolation,
                extension="EXTEND",
            )
            for rays in (origins, directions)
        )
        add_node(material, "OutputMaterial", add_node(material, "BsdfRayPortal", None, origin, direction))
        return portal


def render_scene(scene: Any) -> Array:
    """(H, W, 3) linear light. Blender gives out a render's pixels only through a file."""
    with tempfile.TemporaryDirectory() as folder, _quiet():
        scene.render.filepath = str(Path(folder) / "render.exr")
        bpy.ops.render.render(scene=scene.name, write_still=True)
        return read_pixels(scene.render.filepath)


def _use_device(scene: Any, device: str) -> None:
    if device != "cpu":
        preferences = bpy.context.preferences.addons["cycles"].preferences
        offered = [kind[0] for kind in preferences.get_device_types(bpy.context)]
        if device.upper() not in offered or not any(
            d.type != "CPU" for d in preferences.get_devices_for_type(device.upper())
        ):
            raise InputError("render.device", f"Cycles finds no {device} device here")
        preferences.compute_device_type, scene.cycles.device = device.upper(), "GPU"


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
