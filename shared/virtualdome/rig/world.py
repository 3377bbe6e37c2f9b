"""Putting a rig in our world: metres, Z up, floor at 0. What its format does not settle, the user must."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from virtualdome.axes import Up, upright
from virtualdome.rig.camera import Camera

FURTHEST = 100  # metres from the origin


@dataclass(frozen=True)
class World:
    """The calibration's own world, after its format's usual conversion."""

    unit: float | None = None  # metres
    up: Up | None = None
    floor: float | None = None  # its height along `up`, in that unit


def placed(cameras: Sequence[Camera], world: World, conventional: bool) -> list[Camera]:
    """A `conventional` format is in our world unless the user says otherwise; that is checked, never corrected."""
    if not conventional and (missing := [f"cameras.{key}" for key, value in vars(world).items() if value is None]):
        raise ValueError(f"such a model has no scale, up or floor of its own; set {', '.join(missing)}")
    turn, unit = upright(world.up or "z"), world.unit or 1.0
    cameras = [
        replace(camera, R=camera.R @ turn.T, t=unit * (camera.t + camera.R @ turn[2] * (world.floor or 0)))
        for camera in cameras
    ]
    positions = np.array([camera.centre for camera in cameras])
    if (extent := np.abs(positions).max()) > FURTHEST:
        raise ValueError(f"a camera is {extent:.0f} m from the origin, past the limit of {FURTHEST}; set cameras.unit")
    # Upright cameras have the top of the picture upward, and those that are not look down.
    if (
        world.up is None
        and np.mean([max(-camera.R[1, 2], -camera.R[2, 2], abs(camera.R[0, 2])) for camera in cameras]) < 0.5
    ):
        raise ValueError("its cameras are not upright about Z; set cameras.up and cameras.floor")
    if positions[:, 2].min() < 0.02:
        name = cameras[int(positions[:, 2].argmin())].name
        raise ValueError(f"camera {name!r} is not above the floor; set cameras.up and cameras.floor")
    return cameras
