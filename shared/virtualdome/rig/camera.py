"""A calibrated camera in OpenCV's convention: x right, y down, z forward, pixel centres at integers."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from virtualdome.arrays import Array
from virtualdome.rig.lens import distort, undistort

Fit = Literal["crop", "stretch"]
NEAR = 0.01  # metres


@dataclass(frozen=True, eq=False)
class Camera:
    name: str
    K: Array  # (3, 3), pixels
    R: Array  # (3, 3): x_camera = R @ x_world + t
    t: Array  # (3,), metres
    dist: Array  # OpenCV's distortion coefficients
    size: tuple[int, int]  # width, height
    kind: str = ""  # the hardware: "vga", "hd" or "kinect-color" in a Panoptic dome
    panel: int = 0  # the dome panel that holds it, if any
    fisheye: bool = False  # whether `dist` is the four coefficients of cv2.fisheye
    clip: tuple[float, float] = (NEAR, np.inf)  # the z-depths between which it sees

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise ValueError(f"camera {self.name!r}: {fault}")

    def _fault(self) -> str | None:
        if not re.fullmatch(r"\w[\w\-. ]{0,99}", unicodedata.normalize("NFC", self.name)):
            return "names become file names, so they hold up to 100 letters, digits, spaces, '_', '-' and '.'"
        if (self.K.shape, self.R.shape, self.t.shape) != ((3, 3), (3, 3), (3,)):
            return "K and R must be 3x3, and t must have 3 values"
        if self.dist.shape not in ((4,), (5,), (8,))[: 1 if self.fisheye else 3]:
            return f"has {self.dist.size} distortion coefficients, not 4, 5 or 8, or 4 for a fisheye"
        if not all(np.isfinite(values).all() for values in (self.K, self.R, self.t, self.dist)):
            return "holds a value that is not a finite number"
        if min(self.size) < 1 or min(self.K[0, 0], self.K[1, 1]) <= 0:
            return "its size and focal lengths must be positive"
        if np.abs(self.R @ self.R.T - np.eye(3)).max() > 1e-3 or np.linalg.det(self.R) < 0:
            return "R is not a rotation"
        return None

    @property
    def centre(self) -> Array:
        return -self.t @ self.R

    @property
    def focal(self) -> Array:
        return self.K[[0, 1], [0, 1]]

    @property
    def key(self) -> Array:
        """The numbers that decide its rays."""
        numbers = [self.K, self.R, self.t, self.dist, np.array([*self.size, self.fisheye, *self.clip])]
        return np.concatenate(numbers, axis=None).round(9) + 0

    def window(self, size: tuple[int, int], fit: Fit) -> tuple[Array, Array]:
        """The scale (2,) and shift (2,) that take this camera's pixel coordinates to those of an image of `size`."""
        old, new = np.array(self.size), np.array(size)
        scale = new / old if fit == "stretch" else np.full(2, (new / old).max())
        return scale, (new - 1) / 2 - scale * (old - 1) / 2

    def resized(self, size: tuple[int, int], fit: Fit = "crop") -> "Camera":
        """The same view at `size`. Where the aspect ratio differs, keep the middle or stretch the whole."""
        scale, shift = self.window(size, fit)
        K = self.K * np.append(scale, 1)[:, None]
        K[:2, 2] += shift
        return replace(self, K=K, size=size)

    def to_camera(self, points: Array) -> Array:
        return points @ self.R.T + self.t

    def project(self, points: Array) -> Array:
        """(N, 2) pixel positions of world points; NaN behind the camera and beyond the lens's fold."""
        local = self.to_camera(points)
        ideal = local[:, :2] / np.where(local[:, 2:] > 0, local[:, 2:], np.nan)
        return distort(ideal, self.dist, self.fisheye) * self.focal + self.K[:2, 2]

    def unproject(self, pixels: Array) -> Array:
        """(..., 2): where each pixel's ray meets the camera's plane z = 1; NaN for a pixel with no ray."""
        distorted = (pixels - self.K[:2, 2]) / self.focal
        return undistort(distorted.reshape(-1, 2), self.dist, self.fisheye).reshape(pixels.shape)

    def pixels(self) -> Array:
        """(H, W, 2) coordinates of the pixel centres."""
        return np.stack(np.meshgrid(np.arange(self.size[0], dtype=float), np.arange(self.size[1])), axis=-1)

    def directions(self, pixels: Array) -> Array:
        """(..., 3) world directions of the pixels' rays, scaled to a z-depth of 1."""
        return self.unproject(pixels) @ self.R[:2] + self.R[2]
