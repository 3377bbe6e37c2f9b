"""Generated rooms: our views a second beside the paper's way, which renders each group alone; and a worker's memory."""

import subprocess
import sys
import time

import bpy
import numpy as np
import psutil
import tomli_w

from oracles import cycles_views
from virtualdome.dataset import Dataset
from virtualdome.recipe import make_recipe
from virtualdome.rooms.classes import CLASSES, GROUPS
from virtualdome.surface import join
from virtualdome_blender import render
from virtualdome_blender.jobs import job_of

SEED, THEIRS = 2027, 5  # rooms that Cycles renders: one of each kind


def tables(instants, size, engine="none"):
    room = {"scene": {"kind": "room"}, "cameras": {"size": size}, "render": {"engine": engine}}
    return {"seed": SEED, "instants": instants, **room}


def our_job(folder, table):
    """Through the command line, start-up included: its dataset, views a second, and the largest process in MB."""
    folder.with_suffix(".toml").write_text(tomli_w.dumps(table))
    start, peak = time.perf_counter(), 0
    job = psutil.Popen([sys.executable, "-m", "virtualdome", "render", folder.with_suffix(".toml"), "--out", folder])
    while job.poll() is None:
        try:
            peak = max(peak, *(own.memory_info().rss for own in (job, *job.children())))
            job.wait(0.2)
        except (psutil.Error, subprocess.TimeoutExpired):
            continue
    seconds = time.perf_counter() - start
    return Dataset(folder), len(Dataset(folder).samples()) / seconds, peak / 2**20


def papers_way(table, ours):
    """Views a second, with no start-up and no label files written; and the worst layer's share of pixels like ours."""
    house, seconds, agreement = job_of(make_recipe(table)).location, 0, 1
    for instant in range(THEIRS):
        start = time.perf_counter()
        room, cameras, _ = house.room(instant)
        whole, passes = join([room.shell.surface, *(item.surface for item in room.items)]), {}
        for group, members in GROUPS.items():
            part = whole.part(np.isin(whole.classes, [CLASSES.index(name) for name in members]))
            if len(part.faces):
                passes[group] = cycles_views({1: part}, cameras)
        seconds += time.perf_counter() - start
        for index, sample in enumerate(own for own in ours.samples() if own.folder == ours.folder(instant)):
            agreement = min(
                agreement,
                *(np.mean(own[index].semantic == sample.image(f"layer-{name}")) for name, own in passes.items()),
            )
    return THEIRS * len(cameras) / seconds, agreement


def measure(folder, peer):
    bpy.ops.wm.read_homefile(use_empty=True)
    render(make_recipe(tables(1, [64, 48], "fast")), folder / "warm")
    for instants, size in ((600, [160, 120]), (300, [388, 288]), (120, [640, 480])):
        ours, rate, peak = our_job(folder / str(size[0]), tables(instants, size))
        theirs, agreement = papers_way(tables(instants, size), ours)
        figures = f"{rate:.1f} views/s against {theirs:.2f}; {peak:.0f} MB; {agreement:.3%} of the worst layer agrees"
        yield f"depth and five layers at {size[0]}x{size[1]}", "10x; 2 GB", f"{rate / theirs:.1f}x: {figures}"
    fast, rate, peak = our_job(folder / "fast", tables(60, [388, 288], "fast") | {"variation": {"enabled": False}})
    slow, theirs, _ = our_job(
        folder / "cycles", tables(THEIRS, [388, 288], "cycles") | {"variation": {"enabled": False}}
    )
    error = np.mean(
        [(a.image("rgb") - b.image("rgb").astype(float)) ** 2 for a, b in zip(fast.samples(), slow.samples())]
    )
    figures = f"{rate:.1f} views/s against {theirs:.2f}; {10 * np.log10(255**2 / error):.1f} dB; {peak:.0f} MB"
    yield "rooms in fast colour, beside Cycles at 16 samples", "", figures
