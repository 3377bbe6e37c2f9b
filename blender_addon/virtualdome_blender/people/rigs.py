"""A humanoid armature as one of the core's bodies, so that it is posed and given keypoints as they are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array, unit
from virtualdome.bodies.body import NO_ATLAS, Body, Parameters, shaped
from virtualdome.bodies.free import carried_over, free_body
from virtualdome.bodies.skeleton import JOINTS, LANDMARKS, PARENTS, both
from virtualdome_blender.datablocks import placement, values_of
from virtualdome_blender.people.humanoids import Humanoid, humanoid_of, joint_of
from virtualdome_blender.settings import SHAPE

TRUNK_AND_LIMBS = JOINTS[:22]
TOLERANCE = 0.001  # metres


@dataclass(eq=False)
class Rig:
    armature: Any  # the object
    humanoid: Humanoid
    space: Array  # (4, 4) from the armature's own to the body's at rest
    shape: Array  # empty, unless it is an avatar

    @property
    def name(self) -> str:
        return str(self.armature.name)

    @property
    def meshes(self) -> list[Any]:
        return skinned_to(self.armature)

    @cached_property
    def rest(self) -> dict[str, Array]:
        """(4, 4) each bone in the body's space."""
        return {bone.name: self.space @ np.array(bone.matrix_local) for bone in self.armature.data.bones}

    @cached_property
    def carriers(self) -> list[str]:
        """For each of the body's joints, the bone that moves as it does."""
        names: list[str] = []
        for joint, parent in zip(JOINTS if len(self.shape) else TRUNK_AND_LIMBS, PARENTS):
            names.append(self.humanoid.bones.get(joint) or names[parent])
        return names

    @cached_property
    def body(self) -> Body:
        return free_body() if len(self.shape) else self._character()

    def matrices(self, depsgraph: Any) -> Array:
        """(J, 4, 4) from the body at rest to the scene."""
        posed = self.armature.evaluated_get(depsgraph)
        bones = np.array([posed.pose.bones[name].matrix for name in self.carriers], float)
        return np.array(posed.matrix_world) @ bones @ np.linalg.inv([self.rest[name] for name in self.carriers])

    def posed(self, matrices: Array) -> tuple[Array, Parameters | None]:
        """The keypoints under (J, 4, 4) matrices; and for an avatar that nothing has stretched, its parameters."""
        body = self.body
        keypoints = body.keypoints_under(matrices[:, :3], self.shape)
        if not len(self.shape) or (np.linalg.det(matrices) <= 0).any():
            return keypoints, None
        turns, root = Rotation.from_matrix(matrices[:, :3, :3]), shaped(body.joints, self.shape)[0]
        pose = np.vstack([turns[0].as_rotvec(), (turns[body.parents[1:]].inv() * turns[1:]).as_rotvec()])
        parameters = Parameters(self.shape, pose, matrices[0, :3] @ np.append(root, 1) - root)
        fitted = body.keypoints(parameters)
        return (fitted, parameters) if np.abs(fitted - keypoints).max() < TOLERANCE else (keypoints, None)

    def weights(self, placed: Any, mesh: Any) -> Array:
        """(V, J) how much each vertex follows each joint. One with no weights follows its parent bone."""
        bones, count = self.armature.data.bones, len(self.carriers)

        def column(name: str) -> int:
            return JOINTS.index(joint_of(bones[name], self.humanoid)) if name in bones else count

        columns = [
            column(group.name) if group.name in bones and bones[group.name].use_deform else count
            for group in placed.vertex_groups
        ]
        entries = [
            (v.index, columns[g.group], g.weight) for v in mesh.vertices for g in v.groups if g.group < len(columns)
        ]
        weights, table = np.zeros((len(mesh.vertices), count + 1), np.float32), np.array(entries).reshape(-1, 3)
        np.add.at(weights, tuple(table[:, :2].T.astype(int)), table[:, 2])
        while placed.parent and placed.parent != self.armature:
            placed = placed.parent
        weights[~weights[:, :count].any(axis=1), column(placed.parent_bone) % count] = 1
        return weights[:, :count] / weights[:, :count].sum(axis=1, keepdims=True)

    def to_body(self, placed: Any) -> Array:
        """(4, 4) from the space of one of its meshes."""
        return self.space @ np.linalg.pinv(placement(self.armature)) @ placement(placed)

    def soles(self) -> float:
        """The height of its lowest point at rest."""
        hip, ankle = (self.rest[self.humanoid.bones[f"left_{name}"]][2, 3] for name in ("hip", "ankle"))
        heights = [self.points(placed)[:, 2].min(initial=ankle) for placed in self.meshes]
        lowest = min(heights, default=ankle)
        return float(lowest if lowest < ankle else ankle - 0.09 * (hip - ankle))

    def points(self, placed: Any) -> Array:
        """(V, 3) the vertices of one of its meshes, before any modifier, in the body's space."""
        matrix = self.to_body(placed)
        return values_of(placed.data.vertices, "co", width=3) @ matrix[:3, :3].T + matrix[:3, 3]

    def _character(self) -> Body:
        """A joint that it lacks lies at the next one that it has, which then turns for both."""
        bones, joints = self.humanoid.bones, np.zeros((len(TRUNK_AND_LIMBS), 3))
        for index, name in reversed(list(enumerate(TRUNK_AND_LIMBS))):
            below = [joints[k] for k in range(len(joints)) if PARENTS[k] == index]
            joints[index] = (
                self.rest[bones[name]][:3, 3]
                if name in bones
                else below[0]
                if len(below) == 1
                else self.rest[self.carriers[index]][:3, 3]
            )
        landmarks = {name: place[None] for name, place in self._landmarks(joints).items()}
        nothing = np.zeros((1, 0))
        return Body(
            NO_ATLAS,
            nothing,
            joints[None],
            landmarks,
            TRUNK_AND_LIMBS,
            np.array(PARENTS[:22]),
            nothing,
            nothing,
            nothing,
            {},
            nothing,
            nothing,
        )

    def _landmarks(self, joints: Array) -> dict[str, Array]:
        """Those of the free body, carried over to its face and feet."""
        free, parts = free_body(), []
        for placed in self.meshes:
            mesh, points = placed.data, self.points(placed)
            slots = np.zeros(len(points), int)
            corners = values_of(mesh.loops, "vertex_index", np.int32)
            slots[corners] = values_of(mesh.polygons, "material_index", np.int32).repeat(
                values_of(mesh.polygons, "loop_total", np.int32)
            )
            owners = self.weights(placed, mesh).argmax(axis=1)
            parts += [(points[slots == slot], owners[slots == slot]) for slot in np.unique(slots)]
            if any(own.type == "MIRROR" and own.show_render for own in placed.modifiers):
                parts += [(own * [-1, 1, 1], _MIRRORED[mine]) for own, mine in parts[-len(np.unique(slots)) :]]
        size = (joints[15, 2] - joints[7, 2]) / (free.joints[0, 15, 2] - free.joints[0, 7, 2])
        found = {}
        for bone in ("head", *both("ankle")):
            index = TRUNK_AND_LIMBS.index(bone)
            pieces = [own for points, owners in parts if len(own := points[owners == index]) > 7]
            if (
                bone == "head" and pieces
            ):  # Hair and hats would swell the box, so it is that of the face's own material.
                nose = free.landmarks["nose"][0] - free.joints[0, index]
                pieces = [piece for piece in pieces if np.ptp(piece, axis=0).min() > 0.1 * size] or pieces
                face = min(pieces, key=lambda piece: np.linalg.norm(piece - joints[index] - size * nose, axis=1).min())
                pieces = [face, (face - joints[index]) * [-1, 1, 1] + joints[index]]
            for name in (name for name, own in LANDMARKS.items() if own == bone):
                place = joints[index] + size * (free.landmarks[name][0] - free.joints[0, index])
                if pieces:
                    points = np.concatenate(pieces)
                    place = carried_over(free.landmarks[name][0], bone, points)
                    gap, nearest = KDTree(points).query(place)
                    place = points[nearest] if gap < 0.03 * size else place
                found[name] = place
        return found


_MIRRORED = np.array(
    [JOINTS.index(name.replace("left", "L").replace("right", "left").replace("L", "right")) for name in JOINTS]
)


def skinned_to(armature: Any) -> list[Any]:
    return [own for own in bpy.data.objects if own.type == "MESH" and own.find_armature() == armature]


def rig_of(armature: Any, metres: float) -> Rig | None:
    """`metres` are in one of the scene's units."""
    bones, shape = armature.data.bones, np.array(armature.data.get(SHAPE, ()), float)
    if len(shape) == len(free_body().joints) - 1 and all(name in bones for name in JOINTS):
        heads = np.array([bones[name].head_local for name in JOINTS])
        if np.abs(heads - shaped(free_body().joints, shape)).max() < TOLERANCE:
            names = dict(zip(JOINTS, JOINTS))
            return Rig(armature, Humanoid(names, names, {}), np.eye(4), shape)
    if not (humanoid := humanoid_of(armature.data)):
        return None
    at = {joint: np.array(bones[name].head_local) for joint, name in humanoid.bones.items()}
    up = _squared(sum(at[name] for name in both("shoulder")) - sum(at[name] for name in both("ankle")))
    across = _squared(at["left_shoulder"] - at["right_shoulder"])
    back = unit(np.cross(up, across))
    space = np.eye(4)
    space[:3, :3] = (
        np.stack([np.cross(back, up), back, up]) * metres * abs(np.linalg.det(placement(armature))) ** (1 / 3)
    )
    space[:3, 3] = -space[:3, :3] @ at["pelvis"]
    space[2, 3] -= Rig(armature, humanoid, space, np.zeros(0)).soles()
    return Rig(armature, humanoid, space, np.zeros(0))


def _squared(vector: Any) -> Array:
    """Its direction; or the nearest axis, if it only leans from that as a person at rest does."""
    direction = unit(vector)
    return direction.round() if np.abs(direction).max() > 0.97 else direction


class Rigs:
    def __init__(self, metres: float) -> None:
        self._metres = metres
        self._known: dict[Any, Rig | None] = {}

    def of(self, armature: Any) -> Rig | None:
        if armature not in self._known:
            self._known[armature] = rig_of(armature, self._metres)
        return self._known[armature]

    def carrying(self, placed: Any) -> Rig | None:
        """The humanoid that an object is skinned or parented to."""
        while placed:
            armature = placed if placed.type == "ARMATURE" else placed.modifiers and placed.find_armature()
            if armature and (rig := self.of(armature)):
                return rig
            placed = placed.parent
        return None
