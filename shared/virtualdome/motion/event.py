"""Observed motion, in the world's units and axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from virtualdome.arrays import Array
from virtualdome.bodies.skeleton import KEYPOINTS

MOST_FRAMES = 2_000_000  # summed over an event's people


@dataclass(frozen=True, eq=False)
class Track:
    """One person's skeleton over consecutive frames."""

    start: int  # the event's frame at which it begins
    points: Array  # (T, K, 3) metres, in the order of KEYPOINTS; NaN where missing
    confidence: Array  # (T, K) 0 to 1
    turns: Mapping[str, Array] = field(default_factory=dict)  # per bone (T, 3, 3), from the T-pose facing -Y


@dataclass(frozen=True, eq=False)
class Event:
    """People who share one space and clock."""

    fps: float
    frames: int
    tracks: Sequence[Track]


def named_track(
    names: Sequence[str],
    points: Array,
    confidence: Array | float = 1.0,
    start: int = 0,
    turns: Mapping[str, Array] | None = None,
) -> Track:
    """A track from (T, len(names), 3) points. A point that is not finite, or has no confidence, is missing."""
    columns = [KEYPOINTS.index(name) for name in names]
    placed, weights = np.full((len(points), len(KEYPOINTS), 3), np.nan), np.zeros((len(points), len(KEYPOINTS)))
    placed[:, columns], weights[:, columns] = points, confidence
    missing = ~(np.isfinite(placed).all(axis=-1) & (weights > 0))
    placed[missing], weights[missing] = np.nan, 0
    return Track(start, placed, weights, turns or {})


def require_within_limit(frames: int) -> None:
    if frames > MOST_FRAMES:
        raise ValueError(f"{frames:,} frames over all its people are more than the limit of {MOST_FRAMES:,}")
