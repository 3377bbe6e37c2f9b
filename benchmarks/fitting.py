"""Retargeting's speed and error on real skeletons, and the body's load time."""

import time

import numpy as np

from research import POSE3
from virtualdome.bodies.free import free_body
from virtualdome.motion import read_motion
from virtualdome.retargeting import retarget
from virtualdome.retargeting.fit_file import fit_arrays, joint_errors
from virtualdome_assets import FREE_BODY


def measure(folder, peer):
    start = time.perf_counter()
    body = free_body.__wrapped__()
    yield (
        "the free body",
        "5 MB, 0.3 s",
        f"{FREE_BODY.stat().st_size / 1e6:.1f} MB, {time.perf_counter() - start:.2f} s",
    )
    title, target = "retargeting 171026_pose3", "1,000 frames/s at 15 mm"
    if not POSE3.exists():
        yield title, target, f"skipped: {POSE3} is absent"
        return
    event = read_motion(POSE3)
    retarget(event, body)  # compiles
    start = time.perf_counter()
    performance = retarget(event, body)
    rate = event.frames / (time.perf_counter() - start)
    error = np.mean(joint_errors(fit_arrays(event, performance, body), 0))
    yield title, target, f"{rate:,.0f} frames/s on one core, at {1000 * error:.1f} mm"
