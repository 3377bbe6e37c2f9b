"""Cycles' own passes, from an ordinary Blender camera. Nothing here uses the tracer, the stage or its portal."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import cv2
import numpy as np
from mathutils import Matrix


def pinhole(camera):
    return replace(camera, dist=np.zeros(5))


@dataclass
class Passes:
    instance: np.ndarray
    semantic: np.ndarray
    depth: np.ndarray

    def compare(self, images, depth_unit):
        """The share of pixels with the same instance and class, and the largest depth error away from edges."""
        same = (images["instance"] == self.instance) & (images["semantic"] == self.semantic)
        # An edge is where Cycles' depth steps or bends by over 3 mm from one pixel to the next.
        smooth = np.abs([cv2.Sobel(self.depth, -1, *order, ksize=1) for order in ((2, 0), (0, 2))]).max(axis=0) < 0.003
        assert smooth.mean() > 0.5
        return same.mean(), np.abs(images["depth"] * depth_unit - self.depth)[smooth].max()


def cycles_passes(surfaces, camera):
    return cycles_views(surfaces, [camera])[0]


def cycles_views(surfaces, cameras):
    """`surfaces` by instance id. The object index is the instance, and the material index is the class. The cameras
    share a lens, and Cycles keeps the scene from one to the next."""
    camera = cameras[0]
    scene = bpy.data.scenes.new("oracle")
    scene.render.engine, scene.render.resolution_percentage = "CYCLES", 100
    scene.render.resolution_x, scene.render.resolution_y = width, height = camera.size
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
    scene.cycles.max_bounces, scene.render.use_persistent_data = 0, True
    layer = scene.view_layers[0]
    layer.use_pass_z = layer.use_pass_object_index = layer.use_pass_material_index = True
    materials = [bpy.data.materials.new("class") for _ in range(max(s.classes.max() for s in surfaces.values()) + 1)]
    for instance, surface in surfaces.items():
        mesh = bpy.data.meshes.new("subject")
        mesh.from_pydata(surface.vertices.tolist(), [], surface.faces.tolist())
        for label, material in enumerate(materials):
            material.pass_index = label
            mesh.materials.append(material)
        mesh.polygons.foreach_set("material_index", surface.classes.astype(np.int32))
        placed = bpy.data.objects.new("subject", mesh)
        placed.pass_index = instance
        scene.collection.objects.link(placed)
    lens = bpy.data.cameras.new("pinhole")
    lens.sensor_fit, lens.sensor_width, lens.lens, lens.clip_start = "HORIZONTAL", 36, 36 * camera.K[0, 0] / width, 0.01
    lens.shift_x, lens.shift_y = ((width - 1) / 2 - camera.K[0, 2]) / width, (camera.K[1, 2] - (height - 1) / 2) / width
    scene.camera = bpy.data.objects.new("pinhole", lens)
    scene.collection.objects.link(scene.camera)
    found = []
    for camera in cameras:
        pose = np.block([[camera.R.T, camera.centre[:, None]], [np.zeros(3), 1]]) @ np.diag([1, -1, -1, 1])
        scene.camera.matrix_world = Matrix(pose.tolist())
        found.append(Passes(*_render(scene, "Object", "Material", "Depth")))
    bpy.data.batch_remove([scene, *scene.objects, *(placed.data for placed in scene.objects), *materials])
    return found


def scene_passes(camera, frame, classes):
    """Of the open scene, which it changes. A material named after a class has that class. The instance is a number
    that Cycles draws for each object and each copy."""
    scene = bpy.context.scene
    scene.frame_set(frame)
    scene.camera, scene.render.engine = scene.objects[camera], "CYCLES"
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
    layer = scene.view_layers[0]
    layer.use_pass_z = layer.use_pass_material_index = True
    if not layer.aovs:
        layer.aovs.add().name = "Copy"
        layer.aovs[0].type = "VALUE"
        for material in bpy.data.materials:
            tree, material.pass_index = (
                material.node_tree,
                classes.index(material.name) if material.name in classes else 0,
            )
            if tree.nodes["Principled BSDF"].inputs["Alpha"].is_linked:  # A cut-out would write it in its holes too.
                continue
            output = tree.nodes.new("ShaderNodeOutputAOV")
            output.aov_name = "Copy"
            tree.links.new(tree.nodes.new("ShaderNodeObjectInfo").outputs["Random"], output.inputs["Value"])
    copy, semantic, depth = _render(scene, "Copy", "Material" if bpy.app.version >= (5, 0) else "IndexMA", "Depth")
    return Passes(copy, semantic, np.where(depth < 1e9, depth, 0))


def _render(scene, *passes):
    settings = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        settings.media_type = "MULTI_LAYER_IMAGE"
    settings.file_format, settings.color_depth = "OPEN_EXR_MULTILAYER", "32"
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder) / "passes.exr")
        bpy.ops.render.render(scene=scene.name, write_still=True)
        channels = _channels(scene.render.filepath)
    return [np.ascontiguousarray(next(values for name, values in channels.items() if key in name)) for key in passes]


def _channels(path):
    bpy.utils.expose_bundled_modules()
    import OpenImageIO

    file, channels, part = OpenImageIO.ImageInput.open(path), {}, 0
    while file.seek_subimage(part, 0):
        channels |= dict(zip(file.spec().channelnames, np.moveaxis(file.read_image("float"), -1, 0)))
        part += 1
    file.close()
    return channels
