"""The extension's entry. All its code is in the virtualdome wheel, which scripts import too."""

from virtualdome_blender import ui


def register() -> None:
    ui.register(__package__)


def unregister() -> None:
    ui.unregister()
