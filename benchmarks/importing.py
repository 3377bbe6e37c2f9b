"""Every real motion file at hand: is it upright and life size, how closely is it fitted, and do its feet slide?"""

import numpy as np

from research import BAND, PIZZA, POSE3, RESEARCH, SAMPLES
from virtualdome.bodies.free import free_body
from virtualdome.bodies.skeleton import KEYPOINTS, both
from virtualdome.motion import READERS, read_motion
from virtualdome.retargeting import retarget
from virtualdome.retargeting.fit_file import fit_arrays, joint_errors

ANKLES = [KEYPOINTS.index(name) for name in both("ankle")]
PLANTED_SPEED, PLANTED_HEIGHT = 0.15, 0.06  # metres a second; metres above the ankle's lowest tenth


def sliding(arrays, person):
    """Level speeds of the fitted and the observed ankles, in the frames where the observed one is planted."""
    fitted, observed = (arrays[f"{kind}_{person}"][:, ANKLES] for kind in ("joints", "targets"))
    ours, theirs = (
        np.linalg.norm(np.diff(own[..., :2], axis=0), axis=-1) * arrays["fps"] for own in (fitted, observed)
    )
    low = observed[1:, :, 2] < np.nanpercentile(observed[..., 2], 10) + PLANTED_HEIGHT
    planted = low & (theirs < PLANTED_SPEED) & np.isfinite(ours)
    return (ours - theirs)[planted]


def measure(folder, peer):
    folders = [SAMPLES / "mocap", SAMPLES / "pose2sim", RESEARCH / "mocap"]
    files = [path for own in folders for path in sorted(own.rglob("*")) if path.suffix in READERS]
    for path in [*files, POSE3, *(event / "hdPose3d_stage1_coco19" for event in (PIZZA, BAND))]:
        if path.exists():
            event, body = read_motion(path), free_body()
            arrays, people = fit_arrays(event, retarget(event, body), body), range(len(event.tracks))
            error = np.concatenate([joint_errors(arrays, k) for k in people]).mean()
            slides = np.concatenate([sliding(arrays, k) for k in people])
            crown = np.nanpercentile([arrays[f"joints_{k}"][:, KEYPOINTS.index("head_top"), 2] for k in people], 75)
            slide = f"{100 * slides.mean():+.1f} cm/s" if len(slides) else "no planted foot"
            yield (
                f"{path.parent.name}/{path.name}",
                "20 mm, +2 cm/s",
                f"{1000 * error:.1f} mm, {slide}, crown at {crown:.2f} m",
            )
