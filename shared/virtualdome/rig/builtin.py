"""The built-in rig: 20 panels of 24 VGA cameras, generated from the dome's geometry."""

import numpy as np

from virtualdome.arrays import frames_about, unit
from virtualdome.rig.camera import Camera
from virtualdome.rig.geodesic import APOTHEM, CENTRE, YAW, camera_panels

K = np.array([[745.0, 0, 319.5], [0, 745.0, 239.5], [0, 0, 1]])
LENS = np.array([-0.33, 0.12, 0.0, 0.0, 0.0])
AIM = np.array([0.0, 0.0, 1.1])


def builtin_rig() -> list[Camera]:
    """Each panel has an outer ring of 18 cameras and an inner ring of 6."""
    angles = np.radians(np.concatenate([np.arange(18) * 20.0, np.arange(6) * 60.0 + 30]))
    offsets = np.stack([np.cos(angles), np.sin(angles)], axis=1) * np.repeat([0.48, 0.21], [18, 6])[:, None]
    cameras = []
    for panel, frame in enumerate(frames_about(camera_panels(YAW)), start=1):
        centres = CENTRE + APOTHEM * frame[2] + offsets @ frame[:2]
        rotations = frames_about(unit(AIM - centres)) * [[-1], [-1], [1]]
        cameras += [
            Camera(f"{panel:02}_{node:02}", K, R, -R @ centre, LENS, (640, 480), "vga", panel)
            for node, (centre, R) in enumerate(zip(centres, rotations), start=1)
        ]
    return cameras
