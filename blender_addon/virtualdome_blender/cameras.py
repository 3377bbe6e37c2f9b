"""Calibrated cameras as Blender's, and back. Blender's look down -Z with Y up, and have no lens distortion, which
is kept in their VirtualDome settings."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from virtualdome.arrays import Array, unit
from virtualdome.errors import InputError, reading
from virtualdome.rig.camera import Camera
from virtualdome_blender.blend.evaluation import seen_objects
from virtualdome_blender.datablocks import metres, placement

FLIP, SENSOR = np.array([1, -1, -1]), 36.0


def render_size(scene: Any) -> tuple[int, int]:
    render = scene.render
    width, height = (
        max(side * render.resolution_percentage // 100, 1) for side in (render.resolution_x, render.resolution_y)
    )
    return width, height


def scene_cameras(scene: Any) -> list[Any]:
    """Those that are not disabled in renders, by name."""
    return sorted(
        (own for own in seen_objects(scene) if own.type == "CAMERA" and not own.hide_render), key=lambda own: own.name
    )


def read_camera(placed: Any, scene: Any) -> Camera:
    """At its calibrated size, or else at the scene's."""
    data, own, scale = placed.data, placed.original.data.virtualdome, metres(scene)
    if data.type != "PERSP":
        raise InputError(f"Camera {placed.name!r}", "must be a perspective camera; a fisheye is set in its Lens panel")
    calibrated = min(own.size) > 0
    width, height = own.size if calibrated else render_size(scene)
    aspect = own.aspect if calibrated else scene.render.pixel_aspect_y / scene.render.pixel_aspect_x
    upright = data.sensor_fit == "VERTICAL" or (data.sensor_fit == "AUTO" and height * aspect > width)
    span = height * aspect if upright else width
    focal = span * data.lens / (data.sensor_height if data.sensor_fit == "VERTICAL" else data.sensor_width)
    centre = (width - 1) / 2 - data.shift_x * span, (height - 1) / 2 + data.shift_y * span / aspect
    K = np.array([[focal, 0, centre[0]], [0, focal / aspect, centre[1]], [0, 0, 1]])
    matrix = np.array(placed.matrix_world, float) if placed.is_evaluated else placement(placed)
    left, _, right = np.linalg.svd(unit(matrix[:3, :3].T) * FLIP[:, None])
    R, dist = left @ right, np.array(own.distortion[: 4 if own.fisheye else 8 if any(own.distortion[5:]) else 5], float)
    lens = {"kind": own.kind, "panel": own.panel, "fisheye": own.fisheye}
    far = (
        np.inf if own.fisheye or dist.any() else data.clip_end * scale
    )  # Cycles cannot clip rays that a lens has bent.
    with reading(scene.name):
        return Camera(
            placed.name,
            K,
            R,
            -R @ matrix[:3, 3] * scale,
            dist,
            (width, height),
            clip=(data.clip_start * scale, far),
            **lens,
        )


def add_camera(collection: Any, camera: Camera, scene: Any) -> Any:
    """Through it, the viewport frames what a render at the scene's size keeps of the camera's picture."""
    placed = bpy.data.objects.new(camera.name, bpy.data.cameras.new(camera.name))
    collection.objects.link(placed)
    width, height = render_size(scene)
    aim(placed, camera, metres(scene), upright=camera.size[0] * height > camera.size[1] * width)
    placed.data.display_size, own = 0.15 / metres(scene), placed.data.virtualdome
    own.size, own.aspect, own.distortion = camera.size, np.divide(*camera.focal), np.pad(camera.dist, (0, 8))[:8]
    own.kind, own.panel, own.fisheye = camera.kind, camera.panel, camera.fisheye
    return placed


def aim(placed: Any, camera: Camera, scale: float, upright: bool = False) -> None:
    """Give a Blender camera this one's place and pinhole. `scale` is the scene's metres in a unit."""
    data, (width, height), aspect = placed.data, camera.size, np.divide(*camera.focal)
    span = height * aspect if upright else width
    data.sensor_fit, data.sensor_width, data.sensor_height = "VERTICAL" if upright else "HORIZONTAL", SENSOR, SENSOR
    data.lens = SENSOR * camera.K[0, 0] / span
    data.shift_x = ((width - 1) / 2 - camera.K[0, 2]) / span
    data.shift_y = (camera.K[1, 2] - (height - 1) / 2) * aspect / span
    data.clip_start, data.clip_end = camera.clip[0] / scale, min(camera.clip[1], 1e5) / scale
    placed.matrix_world = matrix_of(camera.R.T * FLIP, camera.centre / scale)


def matrix_of(linear: Array, translation: Array) -> Any:
    return Matrix([*np.column_stack([linear, translation]).tolist(), [0, 0, 0, 1]])
