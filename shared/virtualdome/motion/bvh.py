"""Biovision hierarchy files."""

import re
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.bodies.skeleton import LIMB_KEYPOINTS
from virtualdome.files import read_text
from virtualdome.motion.event import Event, named_track, require_within_limit
from virtualdome.motion.naming import find_joints
from virtualdome.motion.orientation import stances_at_rest, stances_on_average
from virtualdome.motion.source import Source
from virtualdome.motion.stance import stand_up

MOST_JOINTS = 1000
_STATEMENT = re.compile(r"(?i)(?<!\S)(root|joint|end\s+site|offset|channels)(?![^\s{])|([{}])")
_MOTION = re.compile(r"(?i)(?<!\S)motion\s+frames\s*:\s*(\d+)\s+frame\s+time\s*:\s*(\S+)")


@dataclass
class Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    channels: dict[str, int] = field(default_factory=dict)  # the column of each, such as "zrotation"


def read_bvh(source: Source) -> Event:
    joints, values, fps = parse_bvh(read_text(source.file, limit_mb=1024))
    found = find_joints([joint.name for joint in joints])
    found = {name: index for name, index in found.items() if name in (*LIMB_KEYPOINTS, "head")}
    places, turns, rest = (
        {name: by_index[index] for name, index in found.items()}
        for by_index in (
            *pose_joints(joints, values, [*found.values()]),
            pose_joints(joints, None, [*found.values()])[0],
        )
    )
    scale, upright, shift = stand_up(places, source)
    stances = stances_at_rest({name: place[0] for name, place in rest.items()}) or stances_on_average(
        places, turns, upright[2]
    )
    oriented = {name: upright @ turns[name] @ stance for name, stance in stances.items()}
    points = np.stack([places[name] for name in LIMB_KEYPOINTS], axis=1) @ upright.T * scale + shift
    return Event(source.fps or fps, len(values), [named_track(LIMB_KEYPOINTS, points, turns=oriented)])


def parse_bvh(text: str) -> tuple[list[Joint], Array, float]:
    """The joints, their (frames, channels) values, and the frame rate."""
    motion = _MOTION.search(text)
    if motion is None:
        raise ValueError("has no MOTION section with `Frames:` and `Frame Time:`; is it truncated?")
    joints = _hierarchy(text[: motion.start()])
    frames, period, width = int(motion[1]), float(motion[2]), sum(len(joint.channels) for joint in joints)
    require_within_limit(frames)
    rows = list(filter(str.strip, text[motion.end() :].splitlines()))
    if not rows or len(rows) != frames:
        raise ValueError(f"declares {frames} frames but holds {len(rows)}; is it truncated?")
    values = np.loadtxt(rows, ndmin=2)
    if values.shape[1] != width:
        raise ValueError(f"declares {width} channels but its frames have {values.shape[1]} values")
    if not (np.isfinite(values).all() and all(np.isfinite(joint.offset).all() for joint in joints)):
        raise ValueError("holds a value that is not a finite number")
    if not 0 < period < np.inf:
        raise ValueError(f"its frame time must be positive, not {motion[2]}")
    return joints, values, 1 / period


def _hierarchy(text: str) -> list[Joint]:
    joints: list[Joint] = []
    open_joints: list[int] = []
    columns, pieces = 0, _STATEMENT.split(text)
    for keyword, brace, rest in zip(pieces[1::3], pieces[2::3], pieces[3::3]):
        word, arguments = (keyword or brace).lower().split()[0], rest.split()
        if word in ("root", "joint", "end"):
            if len(joints) == MOST_JOINTS or (word == "root") != (not joints):
                raise ValueError(f"needs one ROOT, and at most {MOST_JOINTS} joints")
            joints.append(Joint(" ".join(arguments), open_joints[-1] if open_joints else -1))
        elif word == "{" and joints:
            open_joints.append(len(joints) - 1)
        elif not open_joints:
            raise ValueError(f"{word.upper()} stands outside any joint")
        elif word == "}":
            open_joints.pop()
        elif word == "offset":
            if len(arguments) != 3:
                raise ValueError(f"the OFFSET of {joints[open_joints[-1]].name!r} needs three numbers")
            joints[open_joints[-1]].offset = np.array(arguments, float)
        else:
            joint, names = joints[open_joints[-1]], [name.lower() for name in arguments[1:]]
            known = {name for name in names if re.fullmatch("[xyz](position|rotation|scale)", name)}
            if arguments[:1] != [str(len(known))] or len(known) != len(names):
                raise ValueError(f"the CHANNELS of {joint.name!r} need a count, then that many names such as Zrotation")
            joint.channels, columns = {name: columns + i for i, name in enumerate(names)}, columns + len(names)
    if open_joints or not joints:
        raise ValueError("its HIERARCHY is empty, or a brace is not closed")
    return joints


def pose_joints(
    joints: list[Joint], values: Array | None, wanted: list[int]
) -> tuple[dict[int, Array], dict[int, Array]]:
    """Positions (T, 3) and rotations (T, 3, 3) of the `wanted` joints and their ancestors; at rest if no `values`."""
    needed = set(wanted)
    for index in reversed(range(len(joints))):
        if index in needed:
            needed.add(joints[index].parent)
    positions, turns = {-1: np.zeros((1, 3))}, {-1: np.eye(3)[None]}
    for index in sorted(needed - {-1}):
        joint = joints[index]
        offset = np.tile(joint.offset, (1 if values is None else len(values), 1))
        turn = turns[joint.parent]
        for name, column in joint.channels.items():
            if values is not None and name.endswith("position"):
                offset[:, "xyz".index(name[0])] = values[:, column]
            elif values is not None and name.endswith("rotation"):
                turn = turn @ Rotation.from_euler(name[0], values[:, column : column + 1], degrees=True).as_matrix()
        positions[index] = positions[joint.parent] + (turns[joint.parent] @ offset[..., None])[..., 0]
        turns[index] = np.broadcast_to(turn, (len(offset), 3, 3))
    return positions, turns
