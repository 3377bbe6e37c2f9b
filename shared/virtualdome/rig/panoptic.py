"""Panoptic Studio calibration files."""

from pathlib import Path

import msgspec
import numpy as np

from virtualdome.files import read_text
from virtualdome.panoptic import METRES, TO_WORLD
from virtualdome.rig.camera import Camera
from virtualdome.rig.formats import Row, SizeOf


class _Camera(msgspec.Struct):
    name: str
    resolution: tuple[int, int]
    K: tuple[Row, Row, Row]
    R: tuple[Row, Row, Row]
    t: list[float | tuple[float]]
    dist: list[float] = msgspec.field(name="distCoef")
    type: str = ""
    panel: int = 0


class _Calibration(msgspec.Struct):
    cameras: list[_Camera]


def read_panoptic(path: Path, size_of: SizeOf) -> list[Camera]:
    return [
        Camera(
            name=entry.name,
            K=np.array(entry.K),
            R=np.array(entry.R) @ TO_WORLD.T,
            t=np.array(entry.t).ravel() * METRES,
            dist=np.array(entry.dist),
            size=entry.resolution,
            kind=entry.type.lower(),
            panel=entry.panel,
        )
        for entry in msgspec.json.decode(read_text(path, limit_mb=32), type=_Calibration).cameras
    ]
