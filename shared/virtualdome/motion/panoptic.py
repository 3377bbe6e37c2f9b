"""Panoptic Studio skeletons: a JSON file per frame, or one person's frames in an npz file."""

import re
from collections import Counter, defaultdict

import msgspec
import numpy as np
from tqdm import tqdm

from virtualdome.arrays import Array
from virtualdome.errors import reading
from virtualdome.files import listing, read_text
from virtualdome.motion.event import Event, Track, named_track, require_within_limit
from virtualdome.motion.source import Source
from virtualdome.panoptic import METRES, TO_WORLD

_LIMBS = [
    f"{side}_{name}" for side in ("left", "right") for name in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
]
ORDERS = {
    19: ("neck", "nose", "pelvis", *_LIMBS, "left_eye", "left_ear", "right_eye", "right_ear"),
    15: ("neck", "head_top", "pelvis", *_LIMBS),
}
HD_FPS, VGA_FPS = 29.97, 25.0
SURE = 0.4  # the confidence from which a joint counts in full


class _Body(msgspec.Struct):
    id: int = 0
    joints19: list[float] | None = None
    joints15: list[float] | None = None


class _Frame(msgspec.Struct):
    bodies: list[_Body]
    stream: str = msgspec.field(default="hd", name="fpsType")


def read_skeletons(source: Source) -> Event:
    """One frame's file, or a folder of them in the order of their names."""
    _refuse_options(source)
    path = source.file
    paths = listing(path, {".json"}) if path.is_dir() else [path]
    if not paths:
        raise ValueError("holds no Panoptic skeleton files (*.json)")
    people: dict[tuple[int, int, int], dict[int, Array]] = defaultdict(dict)
    for index, file in enumerate(tqdm(paths, desc=f"reading {path.name}", unit="frame", delay=2)):
        with reading(file):
            frame = msgspec.json.decode(read_text(file, limit_mb=8), type=_Frame)
            seen: Counter[int] = Counter()
            for body in frame.bodies:
                values, count = (body.joints19, 19) if body.joints19 is not None else (body.joints15, 15)
                if values is None or len(values) != 4 * count:
                    raise ValueError(f"body {body.id} needs joints19 with 76 numbers, or joints15 with 60")
                seen[body.id] += 1  # People whom the tracker lost share one id.
                people[body.id, seen[body.id], count][index] = np.array(values).reshape(count, 4)
    require_within_limit(sum(max(frames) + 1 - min(frames) for frames in people.values()))
    tracks = []
    for (_, _, count), frames in sorted(people.items()):
        start = min(frames)
        joints = np.zeros((max(frames) + 1 - start, count, 4))
        joints[np.array(list(frames)) - start] = list(frames.values())
        tracks.append(_track(joints, start))
    # A folder may hold only every n-th frame, which its files' numbers show.
    steps = np.diff([int((re.findall(r"\d{1,9}", file.stem) or [0])[-1]) for file in paths])
    stride = max(float(np.median(steps)), 1) if len(steps) else 1
    return Event((VGA_FPS if frame.stream.lower().startswith("vga") else HD_FPS) / stride, len(paths), tracks)


def _refuse_options(source: Source) -> None:
    if source != Source(source.file):
        raise ValueError(
            "Panoptic skeletons have their own unit, up, floor, joints and frame rate; remove those options"
        )


def panoptic_event(poses: Array, source: Source) -> Event:
    _refuse_options(source)
    if poses.ndim != 3 or poses.shape[1] not in ORDERS or poses.shape[2] not in (3, 4) or poses.dtype.kind not in "fi":
        raise ValueError(
            "needs an array `poses` of Panoptic skeletons, of shape (frames, 19 or 15, 3 or 4); or set `skeleton`"
        )
    require_within_limit(len(poses))
    return Event(HD_FPS, len(poses), [_track(poses, 0)])


def _track(joints: Array, start: int) -> Track:
    """From (T, joints, 3) positions, or (T, joints, 4) with confidences. A missing joint is at 0, 0, 0."""
    confidence = np.minimum(joints[..., 3] / SURE, 1) if joints.shape[2] == 4 else 1
    points = joints[..., :3] @ TO_WORLD.T * METRES
    return named_track(ORDERS[joints.shape[1]], points, confidence * points.any(axis=-1), start)
