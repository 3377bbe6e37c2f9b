"""A camera's real footage: a photo, a video, or a folder of photos, named after the camera."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from virtualdome.arrays import Array
from virtualdome.errors import InputError, reading
from virtualdome.files import listing
from virtualdome.images import IMAGE_SUFFIXES, read_photo
from virtualdome.rig.camera import Camera, Fit

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v", ".mts"})
MOST_FRAMES = 31


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name.lower()))


def find_footage(folder: Path, camera: str) -> Path:
    if found := named_after(folder, camera):
        return found
    raise InputError(
        folder, f"has no image, video or folder named after camera {camera!r}; add one, or set cameras.select"
    )


def footage_size(path: Path) -> tuple[int, int]:
    for _, frame in _frames(path, 1):
        return frame.shape[1], frame.shape[0]
    raise InputError(path, "holds no picture that can be read")


def named_after(folder: Path, camera: str) -> Path | None:
    """The entry named after the camera, whatever the case and punctuation, perhaps after a prefix such as `hd_`."""
    with reading(folder):
        entries = [
            p
            for p in folder.iterdir()
            if p.name[0] != "." and (p.is_dir() or p.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES)
        ]
    names = {path: path.name if path.is_dir() else path.stem for path in sorted(entries)}
    found = [path for path, name in names.items() if name == camera]
    found = found or [path for path, name in names.items() if _plain(name) == _plain(camera)]
    found = found or [path for path, name in names.items() if _plain(name.partition("_")[2]) == _plain(camera)]
    if len(found) > 1:
        raise InputError(folder, f"{found[0].name} and {found[1].name} are both named after camera {camera!r}")
    return found[0] if found else None


def read_footage(path: Path, camera: Camera, size: tuple[int, int], fit: Fit, most: int = MOST_FRAMES) -> Array:
    """(frames, H, W, 3) sRGB from across the footage, framed as the calibrated `camera` is when resized."""
    scale, shift = camera.window(size, fit)
    frames = []
    for source, frame in _frames(path, most):
        # A codec pads each side to a multiple of 16, and a calibration may count that margin or not.
        margin = np.array(camera.size) - frame.shape[1::-1]
        if 0 < np.abs(margin).max() < min(16, min(camera.size) / 40) and not margin.all():
            right, below = margin.clip(0).tolist()
            frame = np.pad(frame, ((0, below), (0, right), (0, 0)), "edge")[: camera.size[1], : camera.size[0]]
        own = np.array(frame.shape[1::-1])
        if abs(own[0] * camera.size[1] / (own[1] * camera.size[0]) - 1) > 0.01:
            raise InputError(
                source,
                f"is {own[0]}x{own[1]}, but camera {camera.name!r} was calibrated at {camera.size[0]}x{camera.size[1]}",
            )
        whole = np.rint(scale * camera.size).astype(int)
        rest = scale * camera.size / whole
        warp = np.column_stack([np.diag(rest), shift + (rest - scale) / 2])
        reduced = cv2.resize(frame, whole, interpolation=cv2.INTER_AREA)
        frames.append(cv2.warpAffine(reduced, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))
    if not frames:
        raise InputError(path, "holds no picture that can be read")
    return np.array(frames)


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(max(count, 0), most)).round().astype(int).tolist()


def _frames(path: Path, most: int) -> Iterator[tuple[Path, Array]]:
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        photos = listing(path, IMAGE_SUFFIXES) if path.is_dir() else [path]
        yield from ((photos[index], read_photo(photos[index])) for index in _spread(len(photos), most))
        return
    video = cv2.VideoCapture(str(path))
    for index in _spread(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), most):
        video.set(cv2.CAP_PROP_POS_FRAMES, index)
        found, frame = video.read()
        if found:
            yield path, frame[..., ::-1]
