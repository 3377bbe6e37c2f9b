"""Recognising a humanoid among armatures, and which of its bones is which of our joints."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from virtualdome.arrays import unit
from virtualdome.bodies.skeleton import LIMB_KEYPOINTS, SIDES, both
from virtualdome.motion.naming import find_joints

_DRESSING = re.compile(r"(?i)^(mixamorig\d*|def|org|cc_base|j_bip(_c)?)[-_:]?|_\d+$")
_RIGIFY_TRUNK = {"pelvis": "torso", "spine2": "spine_fk.002", "spine3": "spine_fk.003", "neck": "neck", "head": "head"}
_RIGIFY_LIMBS = {"collar": "shoulder", "shoulder": "upper_arm_fk", "elbow": "forearm_fk", "wrist": "hand_fk"}
_RIGIFY_LIMBS |= {"hip": "thigh_fk", "knee": "shin_fk", "ankle": "foot_fk"}


@dataclass(frozen=True)
class Humanoid:
    """Bones' names by joint. A skeleton may lack some of the spine, the neck and the collars."""

    bones: dict[str, str]  # those that carry the mesh
    controls: dict[str, str]  # those that an animator turns
    switches: dict[tuple[str, str], float]  # the bones' custom properties that put the controls in charge


def humanoid_of(armature: Any) -> Humanoid | None:
    """None unless its limbs and head are named as some common tool names them, and it stands upright."""
    every = armature.bones
    rigify = "torso" in every and "DEF-spine" in every
    bones = (
        [bone for bone in every if bone.use_deform] if rigify else sorted(every, key=lambda bone: not bone.use_deform)
    )
    try:
        found = {joint: bones[k] for joint, k in find_joints([_DRESSING.sub("", bone.name) for bone in bones]).items()}
    except ValueError:
        return None
    joints = {name: found[name] for name in LIMB_KEYPOINTS}
    ankle, hip, shoulder = (np.array(joints[f"left_{name}"].head_local) for name in ("ankle", "hip", "shoulder"))
    if unit(hip - ankle) @ unit(shoulder - hip) < 0.6:
        return None
    if rigify:
        return _rigify(every, joints)
    trunk = _trunk(joints | {"head": found["head"]}) if "head" in found else None
    names = {joint: bone.name for joint, bone in (trunk or {}).items()}
    return Humanoid(names, names, {}) if trunk else None


def joint_of(bone: Any, humanoid: Humanoid) -> str:
    """The joint whose motion this bone mostly has."""
    joints = {name.replace("ORG-", "DEF-"): joint for joint, name in humanoid.bones.items()}
    line = (own.name.replace("ORG-", "DEF-") for own in (bone, *bone.parent_recursive))
    return next((joints[name] for name in line if name in joints), "pelvis")


def _trunk(joints: dict[str, Any]) -> dict[str, Any] | None:
    """With the bones that lie between the limbs."""

    def common(*names: str) -> Any:
        lines = [joints[name].parent_recursive for name in names]
        return next((bone for bone in lines[0] if all(bone in line for line in lines)), None)

    def between(upper: Any, lower: Any) -> list[Any]:
        line = upper.parent_recursive
        return line[: line.index(lower)][::-1] if lower in line else []

    pelvis, chest = common(*both("hip", "shoulder")), common(*both("shoulder"))
    if pelvis is None:
        return None
    spine = [*between(chest, pelvis), chest] if chest != pelvis else []
    parts = {
        "pelvis": [pelvis],
        "spine3": spine[-1:],
        "spine1": spine[:-1],
        "spine2": spine[1:-1][len(spine) // 2 - 1 :],
    }
    parts["neck"] = between(joints["head"], chest)
    parts |= {f"{side}_collar": between(joints[f"{side}_shoulder"], chest) for side in SIDES}
    return joints | {name: bones[0] for name, bones in parts.items() if bones}


def _rigify(every: Any, limbs: dict[str, Any]) -> Humanoid | None:
    """Its lower spine hangs down from the torso control, so the pelvis and the waist move as one."""
    controls = _RIGIFY_TRUNK | {
        f"{s}_{j}": f"{name}.{s[0].upper()}" for s in SIDES for j, name in _RIGIFY_LIMBS.items()
    }
    controls = {joint: name for joint, name in controls.items() if name in every}
    if not controls.keys() >= {"head", *LIMB_KEYPOINTS}:
        return None
    deforming = [bone for bone in every if bone.name.startswith(("DEF-spine", "DEF-neck", "DEF-head", "DEF-shoulder"))]
    bones = {
        joint: limbs.get(joint) or min(deforming, key=lambda bone: (bone.head_local - every[name].head_local).length)
        for joint, name in controls.items()
    } | {"pelvis": every["DEF-spine"]}
    switches = {("torso", "neck_follow"): 1.0, ("torso", "head_follow"): 1.0}
    for name in (f"{limb}_parent.{side}" for limb in ("upper_arm", "thigh") for side in "LR"):
        switches |= {(name, "IK_FK"): 1.0, (name, "FK_limb_follow"): 0.0}
    return Humanoid({joint: bone.name for joint, bone in bones.items()}, controls, switches)
