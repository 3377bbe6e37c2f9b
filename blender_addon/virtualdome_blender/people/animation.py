"""Poses and motion on a rig, as ordinary keyframes."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.bodies.body import Parameters
from virtualdome.bodies.free import free_body
from virtualdome.bodies.skeleton import JOINTS, PARENTS
from virtualdome.retargeting.clip import Clip
from virtualdome.retargeting.transfer import transferred
from virtualdome_blender.people.rigs import Rig

LINEAR = 1  # in a keyframe's interpolation


def channels(rig: Rig, parameters: Parameters) -> Iterator[tuple[str, str, Array]]:
    """For a batch of T poses: each control bone, its property, and that property's (T, n) values."""
    transforms = rig.body.transforms(parameters)
    moves = np.concatenate([transforms, np.broadcast_to([0, 0, 0, 1], (*transforms.shape[:2], 1, 4))], axis=2)
    for joint, name in rig.humanoid.controls.items():
        move, rest, above = moves[:, rig.body.bone(joint)], rig.rest[name], _leader(rig, joint)
        basis = np.linalg.inv(rest) @ (np.linalg.inv(moves[:, rig.body.bone(above)]) @ move if above else move) @ rest
        quaternions = Rotation.from_matrix(basis[:, :3, :3]).as_quat()[:, [3, 0, 1, 2]]
        # A quaternion and its negative are one rotation, but between two keys they are a whole turn apart.
        flips = np.einsum("ta,ta->t", quaternions[1:], quaternions[:-1]) < 0
        quaternions[1:] *= np.where(np.cumsum(flips) % 2, -1, 1)[:, None]
        yield name, "rotation_quaternion", quaternions
        if not above or np.abs(basis[:, :3, 3] @ rest[:3, :3].T).max() > 1e-4:
            yield name, "location", basis[:, :3, 3]


def _leader(rig: Rig, joint: str) -> str | None:
    """The joint whose control carries this one's along. A foot that is an IK target has none."""
    controls = rig.humanoid.controls
    if rig.humanoid.switches:  # Its mechanism makes the controls follow each other as the joints do.
        line = [JOINTS.index(joint)]
        while line[-1]:
            line.append(PARENTS[line[-1]])
        return next((JOINTS[index] for index in line[1:] if JOINTS[index] in controls), None)
    joints = {name: joint for joint, name in controls.items()}
    above = rig.armature.data.bones[controls[joint]].parent_recursive
    return next((joints[bone.name] for bone in above if bone.name in joints), None)


def _switches(rig: Rig) -> list[tuple[Any, str, float]]:
    """What puts the controls in charge: Rigify's custom properties, or else the influence of constraints."""
    bones, own = rig.armature.pose.bones, rig.humanoid.switches
    if own:
        return [(bones[name], f'["{key}"]', value) for (name, key), value in own.items() if key in bones.get(name, ())]
    return [(each, "influence", 0.0) for name in rig.humanoid.controls.values() for each in bones[name].constraints]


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
    for owner, key, value in _switches(rig):
        add(owner.path_from_id() + "." * (key[0] != "[") + key, 0, "Switches", frames[:1], np.array([value]))
    return action


def _take_control(rig: Rig) -> None:
    bones = rig.armature.pose.bones
    for bone in bones:
        bone.matrix_basis.identity()
    for name in rig.humanoid.controls.values():
        bones[name].rotation_mode = "QUATERNION"
    for owner, key, value in _switches(rig):
        setattr(owner, key, value)
    rig.armature.update_tag()
