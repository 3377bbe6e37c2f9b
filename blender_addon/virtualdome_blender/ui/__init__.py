"""The sidebar. Enabling it imports nothing heavy: each operator imports what it needs, calls it, and reports."""

import signal
from typing import Any

import bpy

from virtualdome_blender import settings
from virtualdome_blender.ui import (
    labels,
    people,
    preferences,
    render,
    scan,
    sets,
    tasks,
    thumbnails,
    train,
    warming,
    widgets,
)

CLASSES = [
    own
    for module in (preferences, widgets, tasks, thumbnails, sets, people, scan, labels, render, train)
    for own in module.CLASSES
]
_commands: list[Any] = []


def register(package: str) -> None:
    """`package` is the extension's module."""
    preferences.Preferences.bl_idname = package
    settings.register()
    for own in CLASSES:
        bpy.utils.register_class(own)
    bpy.app.handlers.load_post.append(_forget_results)
    _commands.append(bpy.utils.register_cli_command("virtualdome", _command))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
    bpy.app.handlers.load_post.remove(_forget_results)
    warming.stop()
    tasks.stop_all()
    _forget_results()
    for own in reversed(CLASSES):
        bpy.utils.unregister_class(own)
    settings.unregister()


@bpy.app.handlers.persistent
def _forget_results(*_: Any) -> None:
    thumbnails.clear()
    labels.found.clear()
    tasks.forget_finished()


def _command(arguments: list[str]) -> int:
    from virtualdome.cli import run

    signal.signal(signal.SIGINT, signal.default_int_handler)  # Blender would only note it.
    return run(arguments, "blender --command virtualdome")
