"""Getting ready while the artist reads the panel, so that the first click is as quick as the next."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import bpy

import virtualdome
from virtualdome_blender.ui import tasks

PAUSE = 0.05  # seconds for the window between two imports, of which each takes a few tenths
MODULES = (
    "numpy",
    "numba",
    "cv2",
    "scipy.spatial",
    "scipy.ndimage",
    "scipy.interpolate",
    "virtualdome_blender.previews",
)
_steps: list[Iterator[float]] = []


def begin() -> None:
    """When the sidebar is first drawn. Someone who never opens it pays nothing."""
    if not _steps:
        _steps.append(_warm())
        bpy.app.timers.register(_next, first_interval=0.2, persistent=True)


def stop() -> None:
    _steps.clear()
    if bpy.app.timers.is_registered(_next):
        bpy.app.timers.unregister(_next)


def _next() -> float | None:
    return next(_steps[0], None)


def _warm() -> Iterator[float]:
    compiled = any(Path(virtualdome.__file__).parent.glob("dataset/__pycache__/masks._runs-*.nbi"))  # the last to be
    if not compiled:
        tasks.start("compiling", _compile)
    for name in MODULES:
        import_module(name)
        yield PAUSE
    if compiled:
        import_module("virtualdome_blender.rehearsal").load_kernels()


def _compile(task: tasks.Task) -> tasks.Steps:
    yield task.call(_rehearse)
    return ""


def _rehearse() -> None:
    import_module("virtualdome_blender.rehearsal").rehearse()
