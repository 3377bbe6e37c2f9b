"""Pose2Sim's and Anipose's TOML: a table for each camera."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import tomli_w
from scipy.spatial.transform import Rotation

from virtualdome.errors import reading
from virtualdome.files import read_text, replacing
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


def write_anipose(path: Path, cameras: Sequence[Camera]) -> None:
    tables = {
        f"cam_{index:03}": {
            "name": camera.name,
            "size": camera.size,
            "matrix": camera.K.tolist(),
            "distortions": camera.dist.tolist(),
            "rotation": Rotation.from_matrix(camera.R).as_rotvec().tolist(),
            "translation": camera.t.tolist(),
            "fisheye": camera.fisheye,
        }
        for index, camera in enumerate(cameras)
    }
    with reading(path), replacing(path) as scratch:
        scratch.write_text(tomli_w.dumps(tables), encoding="utf-8")
