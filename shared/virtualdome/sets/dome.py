"""The VirtualDome (PanoSynth, appendix B): panels, lenses, floor and lights, fitted around a rig."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection

from virtualdome.arrays import Array, frames_about, ramp, unit
from virtualdome.classes import PEOPLE, class_names
from virtualdome.rig.camera import Camera
from virtualdome.rig.geodesic import APOTHEM, CENTRE, YAW, camera_panels, direction, face_normals
from virtualdome.sets import Set
from virtualdome.sets.shapes import box, discs, polygon, solid
from virtualdome.sets.space import Space
from virtualdome.surface import Material, Surface, join, patch

CLASSES = class_names(("floor", "wall"))
FLOOR, WALL = CLASSES.index("floor"), CLASSES.index("wall")
UP = np.array([0.0, 0.0, 1.0])

PANEL_ALBEDO, FLOOR_ALBEDO = np.array([0.50, 0.515, 0.43]), np.array([0.30, 0.29, 0.26])
SEAM_ALBEDO, LENS_ALBEDO = np.array([0.13, 0.13, 0.10]), np.full(3, 0.02)
# The panels glow with light that has bounced many times, which spares Cycles those bounces and their noise.
WALL_GLOW, CEILING_GLOW, TUBE = 0.18, 1.9, Material(glow=2.5)
LENS_RADII = {"vga": 0.009, "hd": 0.052}
SEAM = 0.003  # metres between a panel's edge and the true edge of its face, and from the panel to the dark shell behind


def build_dome(rig: Sequence[Camera]) -> Set:
    """A dome with every camera of `rig` just inside its walls."""
    positions = np.array([camera.centre for camera in rig])
    centre, yaw = _stance(rig)
    normals = face_normals(yaw)
    apothem = max(APOTHEM, float(((positions - centre) @ normals.T).max()) + 0.02)
    walls = np.column_stack([normals, normals @ centre + apothem])
    corners, shell = _corners(walls, centre), _corners(walls + np.array([0, 0, 0, SEAM]), centre)
    footprint = corners[np.abs(corners[:, 2]) < 1e-9]
    footprint = footprint[ConvexHull(footprint[:, :2]).vertices]
    middle, scale = centre * [1, 1, 0], apothem / APOTHEM
    shell_vertices, shell_faces = solid(shell - 0.01 * UP * (shell[:, 2:] < 1e-9))
    floor = polygon(middle + (footprint - middle) * 1.01, UP, 0.05 * scale)
    surfaces = [
        patch(*floor, FLOOR, FLOOR_ALBEDO * _mottle(floor[0])),
        patch(shell_vertices, shell_faces[:, ::-1], WALL, SEAM_ALBEDO),
        *_panels(walls, corners, 0.2 * scale),
        *_lenses(rig, walls),
        *_lights(middle, np.linalg.norm(footprint - middle, axis=1).min(), yaw),
    ]
    groups = {"background": ("floor", "wall"), "people": PEOPLE}
    return Set(join(surfaces), CLASSES, groups, Space(walls, (middle + (footprint - middle) * 0.9)[:, :2]))


def _stance(rig: Sequence[Camera]) -> tuple[Array, float]:
    """The dome's centre and yaw: from its VGA panels if the rig has them, else the real dome's, amid the cameras."""
    mounted = [camera for camera in rig if camera.kind == "vga" and 1 <= camera.panel <= 20]
    if len({camera.panel for camera in mounted}) < 10:
        positions = np.array([camera.centre for camera in rig])
        in_real_dome = np.linalg.norm(positions - CENTRE, axis=1).max() < APOTHEM + 0.2
        return CENTRE + (0 if in_real_dome else (positions.min(0) + positions.max(0)) * [0.5, 0.5, 0]), YAW
    positions = np.array([camera.centre for camera in mounted])
    sphere = np.linalg.lstsq(np.column_stack([2 * positions, np.ones(len(mounted))]), (positions**2).sum(1), rcond=None)
    centre = sphere[0][:3]
    found, expected = positions - centre, camera_panels(0.0)[[camera.panel - 1 for camera in mounted]]
    return centre, float(np.angle((found[:, :2] @ [1, 1j] * (expected[:, :2] @ [1, -1j])).sum(), deg=True))


def _corners(walls: Array, centre: Array) -> Array:
    halfspaces = np.vstack([walls * [1, 1, 1, -1], [0, 0, -1, 0]])
    return HalfspaceIntersection(halfspaces, np.append(centre[:2], 1.0)).intersections


def _panels(walls: Array, corners: Array, step: float) -> Iterator[Surface]:
    shades = np.random.default_rng(0).uniform(0.93, 1.05, len(walls))
    for wall, shade in zip(walls, shades):
        own = corners[np.abs(corners @ wall[:3] - wall[3]) < 1e-7]
        if len(own) >= 3 and np.ptp(own[:, 2]) + abs(wall[2]) > 0.1 and np.ptp(own, axis=0).max() > 0.1:
            inset = own - SEAM * 1.2 * unit(own - own.mean(axis=0))
            glow = WALL_GLOW + (CEILING_GLOW - WALL_GLOW) * float(ramp(wall[2], 0.66, 0.92))
            yield patch(*polygon(inset, -wall[:3], step), WALL, PANEL_ALBEDO * shade, Material(glow=glow))


def _lenses(rig: Sequence[Camera], walls: Array) -> Iterator[Surface]:
    """A dark disc on the wall behind each camera, and a bar behind each Kinect."""
    positions = np.array([camera.centre for camera in rig])
    gaps = walls[:, 3] - positions @ walls[:, :3].T
    normals = walls[gaps.argmin(axis=1), :3]
    radii = np.array([LENS_RADII.get(camera.kind, 0.035) for camera in rig])
    mounts = positions + (gaps.min(axis=1) - 0.002)[:, None] * normals
    yield patch(*discs(mounts, -normals, radii), WALL, LENS_ALBEDO)
    for camera, mount, frame in zip(rig, mounts, frames_about(normals)):
        if camera.kind.startswith("kinect"):
            yield patch(*box(mount, frame * [[0.125], [0.03], [0.012]]), WALL, LENS_ALBEDO)


def _lights(middle: Array, reach: float, yaw: float) -> Iterator[Surface]:
    """Five tubes at the foot of the wall."""
    for outward in direction(yaw - 97.0 + 72.0 * np.arange(5), 0.0):
        axes = np.stack([np.cross(UP, outward), outward, UP])
        tube = box(middle + (reach - 0.1) * outward + 0.06 * UP, axes * [[0.58], [0.035], [0.03]])
        yield patch(*tube, WALL, np.array([0.95, 1, 0.92]), TUBE)


def _mottle(points: Array) -> Array:
    """(N, 1) gentle wear, about 1."""
    rng = np.random.default_rng(0)
    return 1 + 0.012 * np.sin(points @ rng.normal(0, 5, (3, 12)) + rng.uniform(0, 7, 12)).sum(axis=1, keepdims=True)
