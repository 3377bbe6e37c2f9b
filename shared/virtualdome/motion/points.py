"""Events from named points: the part that TRC, C3D and plain arrays share."""

from collections.abc import Sequence

import numpy as np

from virtualdome.arrays import Array
from virtualdome.axes import FROM_Y_UP
from virtualdome.motion.event import Event, named_track, require_within_limit
from virtualdome.motion.markers import joint_centres
from virtualdome.motion.naming import find_joints
from virtualdome.motion.source import Source
from virtualdome.motion.stance import UNITS, stand_up


def points_event(
    names: Sequence[str],
    points: Array,  # (T, J, 3); a missing point is NaN, or exactly 0, 0, 0
    fps: float,
    source: Source,
    unit_name: str = "",
    confidence: Array | None = None,  # (T, J)
    from_y_up: Array = FROM_Y_UP,
) -> Event:
    require_within_limit(len(points))
    if not (len(points) and 0 < (source.fps or fps) < np.inf):
        raise ValueError("needs at least one frame, and a positive frame rate")
    sure = np.ones(points.shape[:2]) if confidence is None else np.clip(confidence, 0.0, 1.0)
    points = np.where((points.any(axis=-1) & np.isfinite(points).all(axis=-1) & (sure > 0))[..., None], points, np.nan)
    unit = source.unit or UNITS.get(unit_name.strip().lower())
    if centres := joint_centres(names, points, unit):
        names, points = [*centres, *names], np.hstack([np.stack(list(centres.values()), axis=1), points])
        sure = np.pad(sure, ((0, 0), (len(centres), 0)), constant_values=0.5)
    found = {name: index for name, index in find_joints(names).items() if name != "head"}
    scale, rotation, shift = stand_up(
        {name: points[:, index] for name, index in found.items()}, source, unit, from_y_up
    )
    columns = list(found.values())
    track = named_track(list(found), points[:, columns] @ rotation.T * scale + shift, sure[:, columns])
    return Event(source.fps or fps, len(points), [track])
