"""Handing the open scene to a job."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
from msgspec.structs import replace

from virtualdome.errors import InputError
from virtualdome_blender.jobs import Order
from virtualdome_blender.tables import recipe_of


@contextmanager
def order_of_scene(scene: Any) -> Iterator[Order]:
    """For the scene as it is now, saved or not. The job opens a copy, which lasts as long as the block."""
    recipe = replace(recipe_of(scene), stated=None)
    if not recipe.scene.file:
        yield Order(recipe, scene.name)
        return
    for image in bpy.data.images:
        if image.is_dirty and image.users and image.type in ("IMAGE", "UV_TEST"):
            raise InputError(f"Image {image.name!r}", "has changes that are not saved; use Image > Save All Images")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder) / recipe.scene.file.name
        if (bakes := recipe.scene.file.with_name(f"blendcache_{copy.stem}")).is_dir():  # They are found by that name.
            shutil.copytree(bakes, copy.with_name(bakes.name))
        with bpy.context.temp_override(scene=scene):
            bpy.ops.wm.save_as_mainfile(filepath=str(copy), copy=True, compress=False)
        yield Order(recipe, recipe.scene.file.name, copy)
