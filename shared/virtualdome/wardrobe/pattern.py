"""Coordinates on a body's template, in which garments are cut. They hold for every shape of that body."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from virtualdome.arrays import Array, unit
from virtualdome.bodies.body import Body
from virtualdome.bodies.skeleton import PARTS, SIDES, both


@dataclass(frozen=True, eq=False)
class Limbs:
    """Both arms, or both legs."""

    weight: Array  # (V,) how much each vertex belongs to them
    along: Array  # (V,) 0 at the shoulder or hip, 0.5 at the elbow or knee, 1 at the wrist or ankle
    axis: Array  # (V, 6) weights of `joints` that give the nearest point on the limb's axis
    joints: Array  # (6,)
    weave: Array  # (V, 2) radians around the limb, and metres along it


@dataclass(frozen=True, eq=False)
class Pattern:
    body: Body
    x: Array  # (V,) the template's coordinates
    y: Array
    z: Array
    smooth: Array  # (1 + B, V, 3) the body without the detail that cloth hides
    arms: Limbs
    legs: Limbs
    head: Array  # (V,) weight
    used: Array  # (V,) whether any face has the vertex
    weave: Array  # (F, 3, 2) metres along a fabric, sewn as a torso, two sleeves and two legs
    vertex_uv: Array  # (V, 2)
    vertex_parts: Array  # (V,)

    def at(self, name: str) -> Array:
        """The template's position of a joint or landmark."""
        body = self.body
        return body.landmarks[name][0] if name in body.landmarks else body.joints[0, body.bone(name)]


@cache
def pattern_of(body: Body) -> Pattern:
    template, faces = body.vertices[0], body.faces
    x, y, z = np.ascontiguousarray(template.T)
    arms = _limbs(body, ("shoulder", "elbow", "wrist"), ("upper_arm", "forearm", "hand"))
    legs = _limbs(body, ("hip", "knee", "ankle"), ("thigh", "shin", "foot"))
    head = body.part_weights[:, PARTS.index("head")]
    below_seat = z[faces].mean(axis=1) < body.joints[0, body.bone("left_hip"), 2] - 0.06
    weave = _unrolled(np.stack([np.arctan2(x, -y - 0.02), z], axis=1)[faces], 0.15)
    weave[below_seat] = _unrolled(legs.weave[faces[below_seat]], 0.07)
    sleeves = arms.weight[faces].mean(axis=1) > 0.5
    weave[sleeves] = _unrolled(arms.weave[faces[sleeves]], 0.045) + np.array([0.5, 0])
    weave[..., 1] += 0.073 - body.joints[0, body.bone("left_ankle"), 2]  # Heights are from the floor.
    vertex_uv, used = np.zeros((len(x), 2), np.float32), np.zeros(len(x), bool)
    vertex_uv[faces], used[faces] = body.uv, True
    parts = body.part_weights.argmax(axis=1).astype(np.uint8)
    smooth = _smoothed(body, np.clip(1 - 2 * head - 0.7 * arms.weight - 0.5 * legs.weight, 0, 1) * used)
    return Pattern(body, x, y, z, smooth, arms, legs, head, used, weave.astype(np.float32), vertex_uv, parts)


def _limbs(body: Body, joint_names: tuple[str, str, str], parts: tuple[str, ...]) -> Limbs:
    template = body.vertices[0]
    joints = np.array([body.bone(f"{side}_{name}") for side in SIDES for name in joint_names])
    right = (template[:, 0] < 0).astype(int)
    root, middle, end = body.joints[0, joints].reshape(2, 3, 3)[right].swapaxes(0, 1)
    lower = ((template - middle) * (unit(middle - root) + unit(end - middle))).sum(axis=1) > 0
    start, bone = np.where(lower[:, None], middle, root), np.where(lower[:, None], end - middle, middle - root)
    share = ((template - start) * bone).sum(axis=1) / (bone * bone).sum(axis=1)
    axis, rows = np.zeros((len(template), 6), np.float32), np.arange(len(template))
    axis[rows, 3 * right + lower], axis[rows, 3 * right + lower + 1] = 1 - share, share
    spoke = template - start - share[:, None] * bone
    outward = unit(np.cross(bone, [0, -1, 0]))
    around = np.arctan2((spoke * np.cross(unit(bone), outward)).sum(axis=1), (spoke * outward).sum(1) * (2 * right - 1))
    along = ((lower + share) / 2).astype(np.float32)
    length = np.linalg.norm(middle[0] - root[0]) + np.linalg.norm(end[0] - middle[0])
    weight = body.part_weights[:, [PARTS.index(name) for name in both(*parts)]].sum(axis=1)
    return Limbs(weight, along, axis, joints, np.stack([around, root[:, 2] - along * length], axis=1))


def _unrolled(corners: Array, radius: float) -> Array:
    """(F, 3, 2) angles and heights on a cylinder as flat metres, with no triangle stretched across the seam."""
    angles = corners[..., 0]
    angles = angles + 2 * np.pi * ((np.ptp(angles, axis=1, keepdims=True) > np.pi) & (angles < 0))
    return np.stack([angles * radius, corners[..., 1]], axis=-1)


def _smoothed(body: Body, strength: Array) -> Array:
    count = len(strength)
    edges = (body.faces.ravel(), np.roll(body.faces, 1, axis=1).ravel())
    neighbours = sparse.csr_array((np.ones(body.faces.size), edges), shape=(count, count))
    mean = sparse.diags_array(1 / np.maximum(neighbours.sum(axis=1), 1)) @ neighbours
    step = (sparse.diags_array(1 - 0.6 * strength) + sparse.diags_array(0.6 * strength) @ mean).astype(np.float32)
    flat = body.vertices.swapaxes(0, 1).reshape(count, -1)
    for _ in range(8):
        flat = step @ flat
    return np.ascontiguousarray(flat.reshape(count, -1, 3).swapaxes(0, 1))
