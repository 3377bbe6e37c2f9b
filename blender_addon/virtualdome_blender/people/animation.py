"""Poses and motion on a rig, as ordinary keyframes."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.bodies.body import Parameters
from virtualdome.bodies.free import free_body
from virtualdome.retargeting.clip import Clip
from virtualdome.retargeting.transfer import transferred
from virtualdome_blender.people.rigs import Rig

LINEAR = 1  # in a keyframe's interpolation


def channels(rig: Rig, parameters: Parameters) -> Iterator[tuple[str, str, Array]]:
    """For a batch of T poses: each control bone, its property, and that property's (T, n) values."""
    body, controls = rig.body, rig.humanoid.controls
    transforms = body.transforms(parameters)
    turns = transforms[..., :3]
    for joint, name in controls.items():
        index, rest = body.bone(joint), rig.rest[name]
        above = body.parents[index]
        while above > 0 and body.joint_names[above] not in controls:
            above = body.parents[above]
        turn = turns[:, index] if above < 0 else turns[:, above].swapaxes(1, 2) @ turns[:, index]
        inward = np.linalg.inv(rest[:3, :3])
        quaternions = Rotation.from_matrix(inward @ turn @ rest[:3, :3]).as_quat()[:, [3, 0, 1, 2]]
        # A quaternion and its negative are one rotation, but between two keys they are a whole turn apart.
        flips = np.einsum("ta,ta->t", quaternions[1:], quaternions[:-1]) < 0
        quaternions[1:] *= np.where(np.cumsum(flips) % 2, -1, 1)[:, None]
        yield name, "rotation_quaternion", quaternions
        if above < 0:
            yield name, "location", (transforms[:, index] @ rest[:, 3] - rest[:3, 3]) @ inward.T


def strike_pose(rig: Rig, parameters: Parameters) -> None:
    _take_control(rig)
    for bone, name, values in channels(
        rig, Parameters(parameters.shape, parameters.pose[None], parameters.translation[None])
    ):
        setattr(rig.armature.pose.bones[bone], name, values[0])


def bake(rig: Rig, clip: Clip, frames: Array, name: str) -> Any:
    """Give the rig a new action of a clip on the free body, with each pose at one of `frames`. Its old one is kept."""
    parameters = transferred(clip, free_body(), rig.body, rig.shape)
    armature, action = rig.armature, bpy.data.actions.new(name)
    data = armature.animation_data or armature.animation_data_create()
    if data.action:
        data.action.use_fake_user = True
    data.action = action
    _take_control(rig)

    def add(path: str, index: int, group: str, times: Array, values: Array) -> None:
        if bpy.app.version >= (4, 4):
            curve = action.fcurve_ensure_for_datablock(armature, path, index=index)
            groups = action.layers[0].strips[0].channelbags[0].groups
            curve.group = groups.get(group) or groups.new(group)
        else:
            curve = action.fcurves.new(path, index=index, action_group=group)
        curve.keyframe_points.add(len(times))
        curve.keyframe_points.foreach_set("co", np.column_stack([times, values]).astype(np.float32).ravel())
        curve.keyframe_points.foreach_set("interpolation", np.full(len(times), LINEAR, np.int32))
        curve.update()

    for bone, channel, values in channels(rig, parameters):
        kept = slice(None) if np.ptp(values, axis=0).max() > 1e-6 else slice(1)
        for index, column in enumerate(values.T):
            add(armature.pose.bones[bone].path_from_id(channel), index, bone, frames[kept], column[kept])
    for (bone, key), value in rig.humanoid.switches.items():
        if key in armature.pose.bones.get(bone, ()):
            add(f'{armature.pose.bones[bone].path_from_id()}["{key}"]', 0, bone, frames[:1], np.array([value]))
    return action


def _take_control(rig: Rig) -> None:
    bones = rig.armature.pose.bones
    for bone in bones:
        bone.matrix_basis.identity()
    for name in rig.humanoid.controls.values():
        bones[name].rotation_mode = "QUATERNION"
    for (name, key), value in rig.humanoid.switches.items():
        if key in bones.get(name, ()):
            bones[name][key] = value
    rig.armature.update_tag()
