"""Track Row Column files, as OpenSim, Pose2Sim and Motion Analysis write them."""

import csv
import re

import numpy as np

from virtualdome.files import read_text
from virtualdome.motion.event import Event, require_within_limit
from virtualdome.motion.points import points_event
from virtualdome.motion.source import Source

# Pose2Sim makes its Y-up files by cycling its calibration's axes, so this puts the person back before its cameras.
FROM_Y_UP = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])


def read_trc(source: Source) -> Event:
    text = read_text(source.file, limit_mb=1024)
    start = re.search(r'(?i)DataRate"? *([\t,;])', text)
    if start is None:
        raise ValueError("has no header with DataRate; is it a TRC file?")
    try:
        lines = csv.reader(text[text.rfind("\n", 0, start.start()) + 1 :].splitlines(), delimiter=start[1])
        rows = [[cell.strip() for cell in row] for row in lines if "".join(row).strip()]
    except csv.Error as error:
        raise ValueError(str(error)) from error
    if len(rows) < 5 or rows[2][0].lower() != "frame#":
        raise ValueError("needs its header's values, a Frame# row of marker names, a row of axes, and frames")
    header = dict(zip(map(str.lower, rows[0]), rows[1]))
    names, frames = [name for name in rows[2][2:] if name], rows[4:]
    require_within_limit(len(frames))
    if int(float(header.get("numframes") or 0)) > len(frames) + 1:  # Some writers count one too many.
        raise ValueError(f"declares {header['numframes']} frames but holds {len(frames)}; is it truncated?")
    width = 3 * len(names)
    for row in frames:
        if len(row) < 2 + width or any(row[2 + width :]):
            raise ValueError(f"frame {row[0]} has {len(row) - 2} values for {len(names)} markers; is it truncated?")
    points = np.array([[cell or "nan" for cell in row[2 : 2 + width]] for row in frames], float).reshape(
        len(frames), -1, 3
    )
    return points_event(
        names, points, float(header.get("datarate") or 0), source, header.get("units", ""), from_y_up=FROM_Y_UP
    )
