"""A shop of 100,000 instanced products beside the dome, through the command line: ten people, eight cameras."""

import subprocess
import sys
import time

import bpy
import psutil
import tomli_w

import scenes
from samples import bvh_text
from virtualdome.dataset import Dataset
from virtualdome.dataset.check import check_dataset
from virtualdome.motion.source import Source
from virtualdome_blender.people.motion import import_motion

PRODUCTS, PEOPLE, INSTANTS, SETTLED = 100_000, 10, 40, 8
DOME = {"cameras": {"select": [f"{panel:02}_01" for panel in range(1, 17, 2)]}}


def timed(folder, name, table):
    """Seconds to the first instant, peak gigabytes of all processes, and seconds a view once it has settled."""
    (folder / f"{name}.toml").write_text(tomli_w.dumps({"instants": INSTANTS} | table))
    command = [sys.executable, "-m", "virtualdome", "render", folder / f"{name}.toml", "--out", folder / name]
    start, peak, job = time.time(), 0, psutil.Popen(command, stdout=subprocess.DEVNULL)
    while job.poll() is None:
        try:
            peak = max(peak, sum(own.memory_info().rss for own in [job, *job.children(recursive=True)]))
        except psutil.Error:
            continue
        time.sleep(0.2)
    dataset = Dataset(folder / name)
    finished = sorted(dataset.folder(instant).stat().st_mtime for instant in dataset.instants())
    settled = min(SETTLED, len(finished) // 2)
    pace = (finished[-1] - finished[settled - 1]) / (len(finished) - settled) / len(dataset.header.cameras)
    return finished[0] - start, peak / 1e9, pace


def measure(folder, peer, engines=("none", "fast", "cycles")):
    labels = scenes.shop(PRODUCTS)
    shop = {"scene": {"file": str(scenes.save(folder / "shop.blend"))}, "labels": labels}
    (folder / "wave.bvh").write_text(bvh_text(INSTANTS, {("LeftArm", "Z"): range(-INSTANTS, 0)}, fps=24))
    for k in range(PEOPLE):
        (armature,) = import_motion(bpy.context.scene, [Source(folder / "wave.bvh")])
        armature.location = (3 + 3 * k, 1.4 + 11.2 * (k % 2), 0)
    rigged = shop | {"scene": {"file": str(scenes.save(folder / "rigged.blend"))}}
    crowd = {"people": {"count": PEOPLE}}
    for engine in engines:
        common = {"render": {"engine": engine}} | ({"instants": 2} if engine == "cycles" else {})
        dome = timed(folder, f"dome-{engine}", DOME | crowd | common)[2]
        for title, table in {"a new crowd": shop | crowd, "rigged avatars": rigged}.items():
            first, memory, pace = timed(folder, f"{title}-{engine}", table | common)
            figures = (
                f"{first:.0f} s; {memory:.1f} GB; {pace / dome:.2f}x: {1000 * pace:.0f} ms against {1000 * dome:.0f}"
            )
            yield f"shop, `{engine}`, {title}: first instant; memory; a view", "60 s; 4 GB; 2x the dome's", figures
    start, dataset = time.perf_counter(), Dataset(folder / f"a new crowd-{engines[0]}")
    wrong = len(check_dataset(dataset))
    yield (
        "`check` of the shop",
        "",
        f"{len(dataset.samples()) / (time.perf_counter() - start):.0f} samples/s, {wrong} wrong",
    )
