"""Running the panels' inner loops once, so that numba compiles them into its cache before anyone waits for them."""

import bpy
import numpy as np

from virtualdome.bodies.free import free_body
from virtualdome.bodies.skeleton import KEYPOINTS
from virtualdome.casting.repertoire import perform, walk
from virtualdome.motion.event import Event, named_track
from virtualdome.retargeting import retarget
from virtualdome.wardrobe import dress
from virtualdome_blender import settings
from virtualdome_blender.people.avatars import add_avatar
from virtualdome_blender.previews import preview_images
from virtualdome_blender.rooms import add_room
from virtualdome_blender.sets import add_dome


def load_kernels() -> None:
    """The first that is called starts the compiler, even if it comes from the cache."""
    dress(free_body(), free_body().population[0], 0, np.random.default_rng(0))


def rehearse() -> None:
    """In a Blender of its own."""
    settings.register()
    add_room(bpy.data.scenes.new("Room"))
    add_avatar(scene := bpy.context.scene)
    poses = perform(walk, free_body(), np.random.default_rng(0)).clips[0].parameters(free_body(), slice(3))
    retarget(Event(30, 3, [named_track(KEYPOINTS, free_body().keypoints(poses))]), free_body())
    add_dome(scene)
    scene.virtualdome.crowd = True
    preview_images(scene)
