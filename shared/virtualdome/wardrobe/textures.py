"""The user's images as materials. They are kept as 8 bits, and become linear light when they are worn."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from virtualdome.arrays import Array
from virtualdome.images import read_label, read_photo, to_linear
from virtualdome.surface import Material

LARGEST = 512  # texels a side; a person is seldom that many pixels tall
_LINEAR = to_linear(np.arange(256))


@dataclass(frozen=True, eq=False)
class Texture:
    colours: Array  # (h, w, 3) sRGB
    labels: Array | None = None  # (h, w) classes; 0 is a hole


@lru_cache(maxsize=48)
def material_of(texture: Texture) -> Material:
    return Material(_LINEAR[texture.colours], labels=texture.labels)


def reduced(image: Array, interpolation: int = cv2.INTER_AREA) -> Array:
    return cv2.resize(image, np.minimum(image.shape[1::-1], LARGEST), interpolation=interpolation)


def read_texture(path: Path, cut_out: bool = False) -> Texture:
    """With `cut_out`, its labels are 1 where it is at least half opaque, and 0 elsewhere."""
    stored = read_label(path) if cut_out else np.zeros(0)
    solid = reduced(stored[..., 3]) > 256**stored.itemsize // 2 if stored.shape[2:] == (4,) else np.array(True)
    return Texture(reduced(read_photo(path)), None if solid.all() else solid.astype(np.uint8))
