"""The Shelf and Campus calibrations, in VoxelPose's JSON: millimetres, Z up, and T is the camera's centre."""

from pathlib import Path

import msgspec
import numpy as np

from virtualdome.files import read_text
from virtualdome.rig.camera import Camera
from virtualdome.rig.formats import Row, SizeOf

Column = list[float | tuple[float]]


class _Camera(msgspec.Struct):
    R: tuple[Row, Row, Row]
    T: Column
    fx: float
    fy: float
    cx: float
    cy: float
    k: Column
    p: Column


def read_shelf(path: Path, size_of: SizeOf) -> list[Camera]:
    cameras = []
    for name, own in msgspec.json.decode(read_text(path, limit_mb=32), type=dict[str, _Camera]).items():
        R, centre, k, p = np.array(own.R), *(np.array(column).ravel() for column in (own.T, own.k, own.p))
        if (len(centre), len(k), len(p)) != (3, 3, 2):
            raise ValueError(f"camera {name!r}: T and k need 3 values, and p needs 2")
        K = np.array([[own.fx, 0, own.cx], [0, own.fy, own.cy], [0, 0, 1]])
        cameras.append(Camera(name, K, R, -R @ centre / 1000, np.array([*k[:2], *p, k[2]]), size_of(name)))
    return cameras
