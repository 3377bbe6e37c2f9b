"""A skinned body model, as SMPL defines one: linear in shape, then posed by blending its bones' motions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.bodies.skeleton import KEYPOINTS, LANDMARKS, MIDPOINTS, PART_OF_BONE, PARTS

NO_ATLAS = "none"


@dataclass(frozen=True, eq=False)
class Parameters:
    shape: Array  # (B,), with unit variance among adults
    pose: Array  # (J, 3) axis-angle of each joint relative to its parent; the root's is relative to the world
    translation: Array  # (3,) metres


@dataclass(frozen=True, eq=False)
class Body:
    """At rest a body stands along Z and faces -Y, with its left at +X.

    An array of shape (1 + B, ...) is a basis: the mean adult's value, then its change per unit of each shape parameter.
    """

    atlas: str  # the name of its UV layout
    vertices: Array  # (1 + B, V, 3) float32
    joints: Array  # (1 + B, J, 3)
    landmarks: Mapping[str, Array]  # (1 + B, 3) each
    joint_names: tuple[str, ...]
    parents: Array  # (J,); parents come before their children
    weights: Array  # (V, J) float32
    faces: Array  # (F, 3) int32
    uv: Array  # (F, 3, 2) float32, with v up
    marks: Mapping[str, Array]  # (V,) each, 0 to 1: lips, brows, and the parts of the eye
    population: Array  # (P, B) shapes of adults
    femininity: Array  # (P,) 0 to 1
    correctives: Array | None = (
        None  # (9 (J - 1), 3 V) rest offsets per entry of each joint's rotation, less the identity
    )

    def bone(self, name: str) -> int:
        return self.joint_names.index(name)

    @cached_property
    def bone_parts(self) -> Array:
        """(J,) the id of each bone's body part."""
        parts = np.zeros(len(self.parents), np.uint8)
        for bone, name in enumerate(self.joint_names):
            parts[bone] = PARTS.index(PART_OF_BONE[name]) if name in PART_OF_BONE else parts[self.parents[bone]]
        return parts

    @cached_property
    def part_weights(self) -> Array:
        """(V, parts) how much each vertex follows each body part."""
        return self.weights @ np.eye(len(PARTS), dtype=np.float32)[self.bone_parts]

    @cached_property
    def face_parts(self) -> Array:
        return self.part_weights[self.faces].sum(axis=1).argmax(axis=1).astype(np.uint8)

    @cached_property
    def anchors(self) -> tuple[Array, Array]:
        """Each keypoint is the mean of two points fixed to bones: the bones (K, 2), and the points (1 + B, K, 2, 3)."""
        pairs = [MIDPOINTS.get(name, (name, name)) for name in KEYPOINTS]
        bones = np.array([[self.bone(LANDMARKS.get(name, name)) for name in pair] for pair in pairs])
        points = [
            [self.landmarks[n] if n in LANDMARKS else self.joints[:, self.bone(n)] for n in pair] for pair in pairs
        ]
        return bones, np.moveaxis(np.array(points, float), 2, 0)

    def transforms(self, parameters: Parameters) -> Array:
        """(..., J, 3, 4) the matrices that take each bone from rest to the world, for one pose or a batch."""
        joints, pose = shaped(self.joints, parameters.shape), parameters.pose
        turns = Rotation.from_rotvec(pose.reshape(-1, 3)).as_matrix().reshape(*pose.shape, 3)
        matrices = np.zeros((*pose.shape[:-1], 4, 4))
        matrices[..., :3, :3], matrices[..., 3, 3] = turns, 1
        matrices[..., :3, 3] = joints - np.einsum("...jab,jb->...ja", turns, joints)
        matrices[..., 0, :3, 3] += parameters.translation
        for bone in range(1, len(joints)):
            matrices[..., bone, :, :] = matrices[..., self.parents[bone], :, :] @ matrices[..., bone, :, :]
        return matrices[..., :3, :]

    def posed(self, vertices: Array, weights: Array, anchors: Array, parameters: Parameters) -> Array:
        """Rest vertices in the world. Each takes the pose corrective of the body's vertex that is its anchor."""
        if self.correctives is not None:
            features = (Rotation.from_rotvec(parameters.pose[1:]).as_matrix() - np.eye(3)).astype(np.float32)
            vertices = vertices + (features.ravel() @ self.correctives).reshape(-1, 3)[anchors]
        return skin(vertices, weights, self.transforms(parameters))

    def keypoints(self, parameters: Parameters) -> Array:
        """(..., K, 3) in the world, in the order of KEYPOINTS."""
        return self.keypoints_under(self.transforms(parameters), parameters.shape)

    def keypoints_under(self, transforms: Array, shape: Array) -> Array:
        bones, points = self.anchors
        matrices = transforms[..., bones, :, :]
        moved = np.einsum("...kpab,kpb->...kpa", matrices[..., :3], shaped(points, shape)) + matrices[..., 3]
        return moved.mean(axis=-2)


def shaped(basis: Array, shape: Array) -> Array:
    return np.tensordot(np.append(1, shape).astype(basis.dtype), basis, axes=1)


def skin(vertices: Array, weights: Array, transforms: Array) -> Array:
    """Linear blend skinning of (V, 3) rest vertices with (V, J) weights."""
    blended = (weights @ transforms.reshape(-1, 12).astype(np.float32)).reshape(-1, 3, 4)
    return np.einsum("vab,vb->va", blended[..., :3], vertices) + blended[..., 3]
