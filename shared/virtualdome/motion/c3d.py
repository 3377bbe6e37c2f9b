"""C3D files of one person's markers or joints."""

import warnings

import c3d
import numpy as np

from virtualdome.motion.event import Event, require_within_limit
from virtualdome.motion.points import points_event
from virtualdome.motion.source import Source


def read_c3d(source: Source) -> Event:
    with source.file.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            reader = c3d.Reader(file)
            declared, rate = int(reader.frame_count), float(reader.point_rate)
            require_within_limit(declared)
            names = [name.strip() for name in reader.point_labels][: reader.point_used]
            units = reader.get("POINT:UNITS")
            frames = np.array([points for _, points, _ in reader.read_frames()], float)
        except Exception as error:  # The library meets a damaged file with errors of every kind.
            raise ValueError(f"cannot be read as C3D; is it truncated? ({error})") from error
    if len(frames) < max(declared, 1):
        raise ValueError(f"declares {declared} frames but holds {len(frames)}; is it truncated?")
    if len(subjects := {name.rpartition(":")[0] for name in names} - {""}) > 1:
        raise ValueError(
            f"has the subjects {', '.join(sorted(subjects))}; export one to a file, and list them as one event"
        )
    return points_event(names, frames[..., :3], rate, source, units.string_value if units else "", frames[..., 3] >= 0)
