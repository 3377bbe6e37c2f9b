"""COLMAP's text and binary models. Each registered image is a camera. A model has no scale, up or floor of its own."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.errors import reading
from virtualdome.files import read_text
from virtualdome.rig.camera import Camera
from virtualdome.rig.formats import SizeOf

# Each model's number and parameters. A fisheye's four coefficients are named by their places in OpenCV's list.
MODELS = {
    "SIMPLE_PINHOLE": (0, "f cx cy"),
    "PINHOLE": (1, "fx fy cx cy"),
    "SIMPLE_RADIAL": (2, "f cx cy 0"),
    "RADIAL": (3, "f cx cy 0 1"),
    "OPENCV": (4, "fx fy cx cy 0 1 2 3"),
    "OPENCV_FISHEYE": (5, "fx fy cx cy 0 1 2 3"),
    "FULL_OPENCV": (6, "fx fy cx cy 0 1 2 3 4 5 6 7"),
    "SIMPLE_RADIAL_FISHEYE": (8, "f cx cy 0"),
    "RADIAL_FISHEYE": (9, "f cx cy 0 1"),
}
Lens = tuple[int, str, int, int, list[float]]  # id, model, width, height, parameters
Image = tuple[list[float], int, str]  # quaternion and translation, lens id, name


def files_of(path: Path) -> list[Path]:
    folder = path if path.is_dir() else path.parent
    suffix = (".txt" if (folder / "cameras.txt").exists() else ".bin") if path.is_dir() else path.suffix
    return [folder / f"{name}{suffix}" for name in ("cameras", "images")]


def read_colmap(path: Path, size_of: SizeOf) -> list[Camera]:
    lens_file, image_file = files_of(path)
    binary = lens_file.suffix == ".bin"
    with reading(lens_file):
        lenses = {lens[0]: _intrinsics(*lens[1:]) for lens in (_binary_lenses if binary else _text_lenses)(lens_file)}
    cameras = []
    with reading(image_file):
        for pose, lens, name in (_binary_images if binary else _text_images)(image_file):
            if lens not in lenses:
                raise ValueError(f"image {name!r} has camera {lens}, which {lens_file.name} lacks")
            R = Rotation.from_quat([*pose[1:4], pose[0]]).as_matrix()
            cameras.append(
                Camera(
                    re.sub(r"[^\w\-. ]", "_", re.sub(r"\.\w+$", "", name)), R=R, t=np.array(pose[4:]), **lenses[lens]
                )
            )
    return sorted(cameras, key=lambda camera: camera.name)


def _intrinsics(model: str, width: int, height: int, values: list[float]) -> dict[str, Any]:
    if model not in MODELS:
        raise ValueError(f"camera model {model} is none of {', '.join(MODELS)}")
    if len(names := MODELS[model][1].split()) != len(values):
        raise ValueError(f"camera model {model} needs {len(names)} parameters, not {len(values)}")
    own = dict(zip(names, values))
    # COLMAP's pixel centres are at halves.
    K = np.array(
        [[own.get("fx", values[0]), 0, own["cx"] - 0.5], [0, own.get("fy", values[0]), own["cy"] - 0.5], [0, 0, 1]]
    )
    dist = np.array([own.get(str(index), 0.0) for index in range(8 if model == "FULL_OPENCV" else 4)])
    return {"K": K, "dist": dist, "size": (width, height), "fisheye": "FISHEYE" in model}


def _lines(path: Path) -> list[str]:
    return [line for line in map(str.strip, read_text(path, limit_mb=2048).splitlines()) if line and line[0] != "#"]


def _text_lenses(path: Path) -> Iterator[Lens]:
    for number, model, width, height, *values in map(str.split, _lines(path)):
        yield int(number), model.upper(), int(width), int(height), [float(value) for value in values]


def _text_images(path: Path) -> Iterator[Image]:
    # An image's line ends in a name, and the line of its points, which may be empty, in a number.
    images = [
        line.split(maxsplit=9) for line in _lines(path) if not re.fullmatch(r"[-+.\de]+", line.rsplit(maxsplit=1)[-1])
    ]
    with path.open(encoding="utf-8-sig") as file:
        declared = re.search(r"Number of images: (\d+)", file.read(1000))
    if any(len(row) != 10 for row in images) or (declared and int(declared[1]) > len(images)):
        raise ValueError("has fewer images than it declares, or an image without its 10 fields; is it truncated?")
    yield from (([float(value) for value in row[1:8]], int(row[8]), row[9]) for row in images)


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    if len(data := file.read(struct.calcsize(layout))) < struct.calcsize(layout):
        raise ValueError("truncated")
    return struct.unpack(layout, data)


def _binary_lenses(path: Path) -> Iterator[Lens]:
    models = {number: name for name, (number, _) in MODELS.items()}
    with path.open("rb") as file:
        for _ in range(*_unpack(file, "<Q")):
            number, model, width, height = _unpack(file, "<IiQQ")
            count = len(MODELS[models[model]][1].split()) if model in models else 0
            yield number, models.get(model, str(model)), width, height, list(_unpack(file, f"<{count}d"))


def _binary_images(path: Path) -> Iterator[Image]:
    with path.open("rb") as file:
        for _ in range(*_unpack(file, "<Q")):
            _, *pose, lens = _unpack(file, "<I7dI")
            name = b"".join(iter(lambda: _unpack(file, "c")[0], b"\0")).decode()
            file.seek(min(24 * _unpack(file, "<Q")[0], 2**40), 1)
            yield pose, lens, name
