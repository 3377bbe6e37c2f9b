"""A worker's memory and open files over 500 instants of five people from 20 cameras, in colour."""

import shutil
import subprocess
import sys
import time

import psutil

INSTANTS = 500


def measure(folder, peer):
    (folder / "recipe.toml").write_text(f"instants = {INSTANTS}\n[people]\ncount = 5\n")
    arguments = ["render", folder / "recipe.toml", "--out", folder / "data", "--workers", "2"]
    job = subprocess.Popen([sys.executable, "-m", "virtualdome", *arguments])
    readings = {}
    while job.poll() is None and (done := len(list(folder.glob("data/samples/[0-9]*")))) < INSTANTS - 3:
        if done >= 20:
            workers = psutil.Process(job.pid).children()
            readings[done] = max((worker.memory_info().rss / 2**20, worker.num_fds()) for worker in workers)
        time.sleep(0.5)
    assert job.wait() == 0
    shutil.rmtree(folder / "data")
    early, late = (max(value for done, value in readings.items() if low <= done < low + 100) for low in (20, 400))
    figures = f"{early[0]:.0f} MB and {early[1]} files at instants 20-120; {late[0]:.0f} MB and {late[1]} at 400-500"
    yield "a worker's peak memory", "under 2 GB, flat", figures
