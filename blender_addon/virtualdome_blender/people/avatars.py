"""Avatars: the free body, dressed, as an armature and one skinned mesh."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from virtualdome.arrays import Array, unit
from virtualdome.bodies.body import shaped
from virtualdome.bodies.free import free_body
from virtualdome.bodies.physique import physique, reshaped, someone
from virtualdome.casting.contact import grounded
from virtualdome.casting.figure import Actor
from virtualdome.casting.repertoire import perform, talk
from virtualdome.files import fingerprint
from virtualdome.retargeting.puppet import puppet_of
from virtualdome.wardrobe import BUILT_IN, dress
from virtualdome.wardrobe.library import Library, read_library
from virtualdome_blender.datablocks import metres
from virtualdome_blender.meshes import CLASS, mesh_of, remove_mesh
from virtualdome_blender.people.animation import strike_pose
from virtualdome_blender.people.rigs import rig_of, skinned_to
from virtualdome_blender.sets import collection_named
from virtualdome_blender.settings import SHAPE, is_avatar, located


@dataclass(frozen=True)
class Style:
    """What the People panel shows of an avatar. It decides the avatar wholly."""

    variant: int
    sex: str
    height: float
    build: float
    top: str = "any"
    bottom: str = "any"
    hair: str = "any"

    @classmethod
    def drawn(cls, variant: int) -> "Style":
        woman = np.random.default_rng([variant, 2]).random() < 0.5
        height, build = physique(free_body(), someone(free_body(), woman, np.random.default_rng([variant, 0])))
        return cls(variant, "woman" if woman else "man", round(height, 2), round(float(np.clip(build, -2.5, 3)), 1))

    def actor(self, scene: Any, name: str = "") -> Actor:
        body, woman, rng = free_body(), self.sex == "woman", np.random.default_rng([self.variant, 1])
        shape = reshaped(body, someone(body, woman, np.random.default_rng([self.variant, 0])), self.height, self.build)
        wishes = {self.top, self.bottom, self.hair}
        if self.top not in ("any", "dress", "coat") or (self.top == "any" and self.bottom != "any"):
            wishes.add("separates")
        library = wardrobe_of(scene) if wishes == {"any"} else BUILT_IN
        return Actor(
            body, shape, dress(body, shape, woman, rng, library, wishes), puppet_of(body).random_fingers(rng), name
        )


def wardrobe_of(scene: Any) -> Library:
    folder = scene.virtualdome.wardrobe
    return _library(located(folder), fingerprint(located(folder))) if folder else BUILT_IN


@lru_cache(maxsize=1)
def _library(folder: Path, _: str) -> Library:
    return read_library([folder], free_body(), 0.5)


def free_spot(scene: Any) -> Array:
    """The place nearest to the 3D cursor where no one stands."""
    others = np.array([own.matrix_world.translation for own in scene.objects if own.type == "ARMATURE"]).reshape(-1, 3)
    steps = sorted(np.ndindex(15, 15), key=lambda step: (np.hypot(step[0] - 7, step[1] - 7), abs(step[1] - 7)))
    spots = np.array(scene.cursor.location) + np.pad(np.array(steps) - 7, ((0, 0), (0, 1))) * 0.8 / metres(scene)
    return spots[(np.linalg.norm(spots[:, None] - others, axis=2) > 0.7 / metres(scene)).all(axis=1).argmax()]


def unused_variant(scene: Any) -> int:
    return max((own.virtualdome.variant for own in scene.objects if is_avatar(own)), default=0) + 1


def add_avatar(scene: Any, style: Style | None = None, pose: bool = True) -> Any:
    """Its armature, at the origin. By default it is like no other in the scene, and stands at ease."""
    style = style or Style.drawn(unused_variant(scene))
    actor = style.actor(scene)
    armature = bpy.data.objects.new("Avatar", bpy.data.armatures.new("Avatar"))
    armature.data.display_type, armature.scale = "WIRE", [1 / metres(scene)] * 3
    collection_named(scene, "People").objects.link(armature)
    for name, value in vars(style).items():  # It has no shape yet, so this does not restyle it.
        setattr(armature.virtualdome, name, value)
    _embody(scene, armature, actor)
    if pose and (rig := rig_of(armature, 1)):
        clip = perform(talk, actor.body, np.random.default_rng(style.variant)).clips[0]
        figure = actor.perform(replace(clip, shape=actor.shape), 0, 1)
        strike_pose(rig, grounded(figure, always=True).parameters)
    return armature


def restyle(scene: Any, armature: Any) -> None:
    """Remake it from its settings. It keeps its pose and its action."""
    style = Style(**{name: getattr(armature.virtualdome, name) for name in Style.__dataclass_fields__})
    if armature.data.users > 1:  # A linked duplicate becomes someone else.
        armature.data = armature.data.copy()
    _embody(scene, armature, style.actor(scene))


def _embody(scene: Any, armature: Any, actor: Actor) -> None:
    _shape_bones(scene, armature, actor.shape)
    mesh = mesh_of(armature.name, actor.outfit.surface, lasting=True)
    placed = next((own for own in skinned_to(armature) if CLASS in own.data.attributes), None)
    if placed:
        old, placed.data = placed.data, mesh
        if not old.users:
            remove_mesh(old)
    else:
        placed = bpy.data.objects.new(f"{armature.name} body", mesh)
        placed.parent, placed.modifiers.new("Armature", "ARMATURE").object = armature, armature
        armature.users_collection[0].objects.link(placed)
    for name, weights in zip(actor.body.joint_names, actor.outfit.weights.T.round(4)):
        group, vertices = placed.vertex_groups.new(name=name), np.flatnonzero(weights > 0)
        for vertex, weight in zip(vertices.tolist(), weights[vertices].tolist()):
            group.add((vertex,), weight, "REPLACE")


def _shape_bones(scene: Any, armature: Any, shape: Array) -> None:
    """Each bone points as it does on the mean body, so that one action suits every shape."""
    body = free_body()
    joints, mean = shaped(body.joints, shape), body.joints[0]
    following = {"pelvis": "spine1", "spine3": "neck"} | {f"{s}_wrist": f"{s}_middle1" for s in ("left", "right")}
    with _editing(scene, armature) as bones:
        for index, (name, parent) in enumerate(zip(body.joint_names, body.parents)):
            children = [body.bone(following[name])] if name in following else np.flatnonzero(body.parents == index)
            start, end = (index, children[0]) if len(children) else (parent, index)
            bone = bones.get(name) or bones.new(name)
            bone.head, bone.parent = joints[index], bones[body.joint_names[parent]] if index else None
            length = np.linalg.norm(joints[end] - joints[start]) * (1 if len(children) else 0.7)
            bone.tail, bone.roll = joints[index] + unit(mean[end] - mean[start]) * length, 0
    armature.data[SHAPE] = shape.tolist()


@contextmanager
def _editing(scene: Any, armature: Any) -> Iterator[Any]:
    """Bones can be moved only in Edit Mode, which only the active, visible object can enter."""
    layer = bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]
    active, hidden = layer.objects.active, armature.hide_get(view_layer=layer)
    mode = active.mode if active else "OBJECT"

    def switch(placed: Any, wanted: str) -> None:
        layer.objects.active = placed
        if placed and placed.mode != wanted:
            with bpy.context.temp_override(scene=scene, view_layer=layer, active_object=placed, object=placed):
                bpy.ops.object.mode_set(mode=wanted)

    switch(active, "OBJECT")
    armature.hide_set(False, view_layer=layer)
    switch(armature, "EDIT")
    try:
        yield armature.data.edit_bones
    finally:
        switch(armature, "OBJECT")
        armature.hide_set(hidden, view_layer=layer)
        switch(active, mode if mode == "POSE" else "OBJECT")
