"""What an artist waits for, in a real Blender's window under Xvfb: straight after installing, and on a later day."""

import json
import time
from pathlib import Path

import numpy as np

from installs import BLENDER, MODULE, Blender
from samples import bvh_text
from window import opened

FRAMES = 1000
TARGETS = {
    "building the dome": "",
    "adding a dressed avatar": "1 s",
    "changing its height": "",
    "importing and baking 1,000 frames": "3 s",
    "adding a crowd of five": "",
    "a label preview in the dome": "1 s",
    "the slowest panel's draw": "5 ms",
}
ENABLING = f"""
import addon_utils, importlib, sys, time
sys.modules[{MODULE!r}].unregister()
for name in [name for name in sys.modules if "virtualdome" in name]:
    del sys.modules[name]
times = [time.perf_counter()]
importlib.import_module({MODULE!r}).register()
times.append(time.perf_counter())
sys.modules[{MODULE!r}].__addon_enabled__ = True
addon_utils.disable({MODULE!r}, default_set=True)
times.append(time.perf_counter())
addon_utils.enable({MODULE!r}, default_set=True)
print("TIMES", times[1] - times[0], time.perf_counter() - times[2])
"""


def measure(folder, peer):
    blender, swing = Blender(folder), 40 * np.sin(np.arange(FRAMES) / 9)
    turns = {("LeftUpLeg", "X"): swing, ("RightUpLeg", "X"): -swing, ("LeftArm", "Z"): swing - 40}
    (folder / "walk.bvh").write_text(bvh_text(FRAMES, turns, fps=24))
    runs = []
    for _ in range(2):
        (result := folder / "times.json").unlink(missing_ok=True)
        script = Path(__file__).with_name("panels_inside.py")
        with opened(BLENDER, blender.environment | {"FOLDER": str(folder)}, folder / "log", "-P", script):
            while not result.exists():
                assert "Traceback" not in (log := (folder / "log").read_text()), log
                time.sleep(1)
        runs.append(json.loads(result.read_text()))
    for (title, target), (installed, _), (first, again) in zip(TARGETS.items(), *runs):
        figures = (
            f"{1000 * first:.2f} ms" if "ms" in target else f"{again:.2f} s; {first:.2f} s the first time in a session"
        )
        yield title, target, figures + f", and {installed:.2f} s the first after installing" * ("ms" not in target)
    ours, ticking = map(float, blender.python(ENABLING).partition("TIMES")[2].split()[:2])
    yield (
        "enabling: importing and registering",
        "0.2 s",
        f"{ours:.3f} s; {ticking:.1f} s with Blender unpacking the wheels",
    )
