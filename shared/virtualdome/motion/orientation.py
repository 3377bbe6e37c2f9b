"""How a file's head, hand and foot bones lie in our T-pose, so that their rotations can be used."""

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array, unit
from virtualdome.bodies.skeleton import SIDES


def stances_at_rest(rest: dict[str, Array]) -> dict[str, Array]:
    """Each bone's rotation from our T-pose to the file's rest pose; none if that is no standing figure."""
    across, rise = rest["left_shoulder"] - rest["right_shoulder"], rest["left_shoulder"] - rest["left_ankle"]
    left, up = (np.eye(3)[np.abs(vector).argmax()] * np.sign(vector) for vector in (across, rise))
    shins = [unit(rest[f"{side}_knee"] - rest[f"{side}_ankle"]) for side in SIDES]
    forearms = [rest[f"{side}_wrist"] - rest[f"{side}_elbow"] for side in SIDES]
    if left @ up or not (left.any() and np.any(forearms, axis=1).all()) or min(shin @ up for shin in shins) < 0.8:
        return {}
    facing = np.column_stack([left, np.cross(up, left), up])
    stances = {"head": facing} if "head" in rest else {}
    for side, outward, shin, forearm in zip(SIDES, (left, -left), shins, forearms):
        stances[f"{side}_wrist"] = Rotation.align_vectors(forearm, outward)[0].as_matrix() @ facing
        stances[f"{side}_ankle"] = Rotation.align_vectors(shin, up)[0].as_matrix() @ facing
    return stances


def stances_on_average(joints: dict[str, Array], turns: dict[str, Array], up: Array) -> dict[str, Array]:
    """For rigs whose bones all lie along one axis at rest, as Bandai's do. Over the motion, the head is taken to look
    level and ahead, the hands to continue the forearms, and the feet, when lowest, to be flat and point ahead."""

    def between(first: str, second: str) -> Array:
        return unit(joints[second] - joints[first])

    def frames(x: Array, z: Array) -> Array:
        y = unit(np.cross(z, x))
        return np.stack([x, y, np.cross(x, y)], axis=-1)

    def level(across: Array) -> Array:
        return frames(unit(across - np.outer(across @ up, up)), up)

    erect = np.maximum(between("left_hip", "left_shoulder") @ up, 0.01) ** 20
    usual = {"head": (level(between("right_shoulder", "left_shoulder")), erect)} if "head" in turns else {}
    for side, sign in zip(SIDES, (1, -1)):
        forearm, height = between(f"{side}_elbow", f"{side}_wrist"), joints[f"{side}_ankle"] @ up
        hinge = sign * np.cross(forearm, between(f"{side}_shoulder", f"{side}_elbow"))
        usual[f"{side}_wrist"] = frames(sign * forearm, hinge), np.linalg.norm(hinge, axis=1) + 1e-9
        usual[f"{side}_ankle"] = level(between("right_hip", "left_hip")), 1.0 * (height <= np.percentile(height, 25))
    stances = {}
    for name, (expected, weights) in usual.items():
        left, _, right = np.linalg.svd(np.einsum("t,tab,tac->bc", weights, turns[name], expected))
        stances[name] = left * [1, 1, np.linalg.det(left @ right)] @ right
    return stances
