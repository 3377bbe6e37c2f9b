"""EasyMocap's intri.yml and extri.yml, or one OpenCV YAML file with the keys of both."""

from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.errors import InputError
from virtualdome.files import listing, read_text
from virtualdome.rig.camera import Camera
from virtualdome.rig.formats import SizeOf

PAIR = ("intri", "extri")
DEEPEST = 50  # brackets; OpenCV's parser recurses without a limit


def files_of(path: Path) -> list[Path]:
    """Either file of the pair, or their folder, stands for both."""
    if not path.is_dir() and path.stem.lower() not in PAIR:
        return [path]
    return [
        file for file in listing(path if path.is_dir() else path.parent, {".yml", ".yaml"}) if file.stem.lower() in PAIR
    ]


def read_easymocap(path: Path, size_of: SizeOf) -> list[Camera]:
    values = {key: value for file in files_of(path) for key, value in _numbers(file).items()}

    def matrix(name: str, *keys: str) -> Array:
        if not (found := [values[f"{key}_{name}"] for key in keys if f"{key}_{name}" in values]):
            raise ValueError(f"camera {name!r} has no {keys[-1]}_{name}; intri.yml and extri.yml belong in one folder")
        return found[0]

    cameras = []
    for name in dict.fromkeys(key[2:] for key in values if key.startswith(("K_", "T_"))):
        R = matrix(name, "Rot", "R")
        R = Rotation.from_rotvec(R.ravel()).as_matrix() if R.size == 3 else R
        width, height = (int(values.get(f"{side}_{name}", np.zeros(1)).item()) for side in "WH")
        size = (width, height) if min(width, height) > 0 else size_of(name)
        cameras.append(
            Camera(name, matrix(name, "K"), R, matrix(name, "T").ravel(), matrix(name, "dist").ravel(), size)
        )
    return cameras


def _numbers(path: Path) -> dict[str, Array]:
    text = read_text(path, limit_mb=32).lstrip()
    marks = np.frombuffer(text.encode(), np.uint8)
    if np.cumsum(np.isin(marks, list(b"[{")).astype(int) - np.isin(marks, list(b"]}"))).max(initial=0) > DEEPEST:
        raise InputError(path, "nested too deeply")
    storage = cv2.FileStorage()
    try:
        storage.open(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        nodes = {key: storage.getNode(key) for key in list(storage.root().keys())}
        return {
            key: np.array(node.mat() if node.isMap() else node.real(), float)
            for key, node in nodes.items()
            if node.isMap() or node.isInt() or node.isReal()
        }
    except cv2.error as error:
        raise InputError(path, "not OpenCV YAML, which starts with %YAML:1.0; or truncated") from error
