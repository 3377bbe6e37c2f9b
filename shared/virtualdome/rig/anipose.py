"""Pose2Sim's and Anipose's TOML: a table for each camera."""

import tomllib
from pathlib import Path

import msgspec
import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.files import read_text
from virtualdome.rig.camera import Camera
from virtualdome.rig.formats import Row, SizeOf


class _Camera(msgspec.Struct):
    size: tuple[int, int]
    matrix: tuple[Row, Row, Row]
    distortions: list[float]
    rotation: Row
    translation: Row
    name: str | int | None = None
    fisheye: bool = False


def read_anipose(path: Path, size_of: SizeOf) -> list[Camera]:
    cameras = []
    for key, table in tomllib.loads(read_text(path, limit_mb=32)).items():
        if isinstance(table, dict) and key.lower() not in ("metadata", "capture_volume", "charuco", "checkerboard"):
            try:
                own = msgspec.convert(table, _Camera, strict=False)
            except msgspec.ValidationError as error:
                raise ValueError(f"[{key}]: {error}") from error
            K, t, dist = np.array(own.matrix), np.array(own.translation), np.array(own.distortions)
            name = key if own.name is None else str(own.name)
            cameras.append(
                Camera(name, K, Rotation.from_rotvec(own.rotation).as_matrix(), t, dist, own.size, fisheye=own.fisheye)
            )
    return cameras
