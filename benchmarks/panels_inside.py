"""The part of panels.py that runs in Blender. It presses each button twice, pausing as a brisk artist would."""

import json
import os
import time
from pathlib import Path

import bpy

FOLDER, PAUSE = Path(os.environ["FOLDER"]), 3.0
ops, draws = bpy.ops.virtualdome, []


def grow():
    bpy.context.object.virtualdome.height += 0.05


def time_draws():
    from virtualdome_blender import ui

    def timed(draw):
        def wrapped(self, context):
            start = time.perf_counter()
            draw(self, context)
            draws.append(time.perf_counter() - start)

        return wrapped

    panels = [own for own in ui.CLASSES if issubclass(own, bpy.types.Panel)]
    for own in reversed(panels):
        bpy.utils.unregister_class(own)
    for own in panels:  # Under other names, so that all are open.
        own.draw, own.bl_options, own.bl_idname = timed(own.draw), set(), own.__name__ + "_open"
        if hasattr(own, "bl_parent_id"):
            own.bl_parent_id += "_open"
        bpy.utils.register_class(own)


def session():
    times, window = [], bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    motion = {"filepath": str(FOLDER / "walk.bvh")}
    yield PAUSE
    for step in (
        ops.build_dome,
        ops.add_avatar,
        grow,
        lambda: ops.import_motion(**motion),
        ops.fill_floor,
        ops.preview,
    ):
        times.append([])
        for _ in range(2):
            with bpy.context.temp_override(window=window, area=area):
                start = time.perf_counter()
                step()
                times[-1].append(time.perf_counter() - start)
            yield PAUSE
    time_draws()
    for _ in range(20):
        area.tag_redraw()
        yield 0.5
    (FOLDER / "times.json").write_text(json.dumps([*times, [max(draws)] * 2]))


steps = session()
bpy.app.timers.register(lambda: next(steps, None), first_interval=2)
