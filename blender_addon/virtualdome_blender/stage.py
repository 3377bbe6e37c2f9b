"""Cycles along any rays.

Blender's cameras have no OpenCV lens. So an orthographic camera looks at a Ray Portal, which sends each pixel's ray
on from the origin and in the direction that two images give. The same scene serves real lenses and light probes.
"""

import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from virtualdome.arrays import Array
from virtualdome.errors import InputError
from virtualdome.images import read_photo
from virtualdome.rig.camera import NEAR, Camera
from virtualdome.surface import Surface, grid_faces, patch
from virtualdome_blender.datablocks import metres, render_still
from virtualdome_blender.images import float_image, pixels_of
from virtualdome_blender.meshes import WEAVE, add_surface, remove_mesh
from virtualdome_blender.nodes import add_node

BOUNCES = 8
UNDENOISED = 4  # times the samples, where there is no denoiser


class CyclesStage:
    def __init__(self, scene: Any, device: str, height: float) -> None:
        """The portal lies at `height`, out of the way."""
        self._can_denoise = import_module("_cycles").with_openimagedenoise  # Debian's Blender has no denoiser.
        self.scene, self._height, self._metres, self._blank = scene, height, metres(scene), bpy.data.scenes.new("Blank")
        scene.render.engine, scene.render.resolution_percentage = "CYCLES", 100
        _use_device(scene, device)
        self._cast: tuple[Surface, Any] | None = None
        self._viewer = self.add_camera()
        self._viewer.data.type, self._viewer.data.ortho_scale, self._viewer.data.sensor_fit = "ORTHO", 1, "HORIZONTAL"
        self._viewer.location.z = height + 0.5

    def add_camera(self) -> Any:
        camera = bpy.data.objects.new("VirtualDome", bpy.data.cameras.new("VirtualDome"))
        self.scene.collection.objects.link(camera)
        return camera

    def place(self, cast: Surface | None, instant: int | None = None) -> None:
        if self._cast and self._cast[0] is not cast:
            remove_mesh(self._cast[1].data)
            self._cast = None
        if cast and not self._cast:
            self._cast = cast, add_surface(self.scene.collection, "People", cast)
            self._cast[1].scale = [1 / self._metres] * 3

    def photograph(self, camera: Camera, samples: int, denoise: bool = True, developed: bool = False) -> Array:
        directions = camera.directions(camera.pixels())
        rays = np.nan_to_num(directions)
        origins = camera.centre + rays * (camera.clip[0] if camera.clip[0] > NEAR else 0)
        return self._through_portal(origins, rays, "Linear", samples, denoise, developed) * np.isfinite(directions)

    def radiance(self, origins: Array, directions: Array) -> Array:
        return self._through_portal(origins, directions, "Closest", 1, False, False)

    def render(self, size: tuple[int, ...], samples: int, denoise: bool, developed: bool) -> Array:
        """Blender gives out a render's pixels only through a file."""
        scene, settings = self.scene, self.scene.render.image_settings
        scene.render.resolution_x, scene.render.resolution_y = size
        scene.cycles.use_denoising = denoise and self._can_denoise
        scene.cycles.samples = samples * (UNDENOISED if denoise and not self._can_denoise else 1)
        if bpy.app.version >= (5, 0):
            settings.media_type = "IMAGE"
        settings.file_format, settings.exr_codec = "PNG" if developed else "OPEN_EXR", "NONE"
        settings.color_mode, settings.color_depth = "RGB", "8" if developed else "32"
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / ("render.png" if developed else "render.exr")
            scene.render.filepath = str(path)
            render_still(scene, self._blank, write_still=True)
            if developed:
                return read_photo(path)
            image = bpy.data.images.load(str(path))
            light = np.ascontiguousarray(pixels_of(image)[..., :3])
            bpy.data.images.remove(image)
            return light

    def _through_portal(self, origins: Array, directions: Array, interpolation: str, *quality: Any) -> Array:
        height, width = directions.shape[:2]
        corners = np.array([[-1, -1], [-1, 2], [2, -1], [2, 2]])
        vertices = np.column_stack([(corners - 0.5) * [1, height / width], np.full(4, self._height)])
        faces = grid_faces(2, 2)
        square = patch(vertices, faces, 0, np.ones(3), texture_uv=corners[faces])
        portal = add_surface(self.scene.collection, "Portal", square)
        material = portal.data.materials[0]
        material.node_tree.nodes.clear()
        pixel = add_node(material, "UVMap", uv_map=WEAVE)
        look_up = {"interpolation": interpolation, "extension": "EXTEND"}
        origin, direction = (
            add_node(material, "TexImage", pixel, image=float_image("Rays", rays), **look_up)
            for rays in (origins / self._metres, directions)
        )
        add_node(material, "OutputMaterial", add_node(material, "BsdfRayPortal", None, origin, direction))
        render, self.scene.camera = self.scene.render, self._viewer
        render.use_persistent_data = False  # With it, Cycles may take new ray images for ones that it has.
        render.pixel_aspect_x = render.pixel_aspect_y = 1
        try:
            return self.render((width, height), *quality)
        finally:
            remove_mesh(portal.data)


class BuiltStage(CyclesStage):
    """One surface, in a scene of our own."""

    def __init__(self, scenery: Surface, device: str = "cpu") -> None:
        super().__init__(bpy.data.scenes.new("VirtualDome"), device, float(scenery.vertices[:, 2].min()) - 1)
        light_as_built(self.scene)
        add_surface(self.scene.collection, "Set", scenery)


def light_as_built(scene: Any) -> None:
    """The settings under which a built set and its people have their colours."""
    cycles = scene.cycles
    cycles.max_bounces = cycles.diffuse_bounces = BOUNCES
    cycles.transparent_max_bounces = 128  # Hair is many layers of cards.
    cycles.pixel_filter_type, cycles.use_adaptive_sampling, cycles.use_light_tree = "BOX", False, False
    cycles.denoising_prefilter, cycles.denoising_quality = "FAST", "BALANCED"
    view = scene.view_settings
    view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1


def _use_device(scene: Any, device: str) -> None:
    scene.cycles.device = "CPU" if device == "cpu" else "GPU"
    if device != "cpu":
        preferences = bpy.context.preferences.addons["cycles"].preferences
        offered = [kind[0] for kind in preferences.get_device_types(bpy.context)]
        if device.upper() not in offered or not any(
            d.type != "CPU" for d in preferences.get_devices_for_type(device.upper())
        ):
            raise InputError("render.device", f"Cycles finds no {device} device here")
        preferences.compute_device_type = device.upper()
