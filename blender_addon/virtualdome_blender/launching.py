"""Being run by Blender itself, or by a Python that has Blender as a module."""

import sys
from typing import Any

from virtualdome.errors import report
from virtualdome.processes import PYTHON, Launcher


def blender() -> Any:
    """`bpy.app`, if this process is Blender itself."""
    app = getattr(sys.modules.get("bpy"), "app", None)
    return app if app and app.binary_path else None


def launcher() -> Launcher:
    """For workers of the same kind as this process. They load no add-on, and run no script that a .blend holds."""
    if not (app := blender()):
        return PYTHON
    options = "--background --factory-startup --disable-autoexec -noaudio --python-exit-code 1 --python-expr"
    return [app.binary_path, *options.split()]


def exit_on_failure() -> None:
    """`blender -b -P` exits with 0 after an exception, which a farm would take for success."""
    if (app := blender()) and app.background and sys.excepthook is sys.__excepthook__:
        sys.excepthook = lambda _, error, __: sys.exit(report(error))
