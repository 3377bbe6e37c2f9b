"""What every calibration reader is given and returns."""

from collections.abc import Callable
from pathlib import Path

from virtualdome.rig.camera import Camera

# The image size of a named camera, for formats that do not record it.
SizeOf = Callable[[str], tuple[int, int]]
Reader = Callable[[Path, SizeOf], list[Camera]]
Row = tuple[float, float, float]
