"""Flat polygons, discs and boxes as vertices and triangles."""

import numpy as np
from scipy.spatial import ConvexHull, Delaunay

from virtualdome.arrays import Array, frames_about

Mesh = tuple[Array, Array]


def polygon(corners: Array, normal: Array, step: float) -> Mesh:
    """A convex polygon that faces `normal`, cut into triangles about `step` wide."""
    frame = frames_about(normal)
    flat = corners @ frame[:2].T
    hull = ConvexHull(flat)
    ring = flat[hull.vertices]
    rim = [
        np.linspace(a, b, int(np.linalg.norm(b - a) / step) + 1, endpoint=False)
        for a, b in zip(ring, np.roll(ring, -1, axis=0))
    ]
    grid = np.stack(np.meshgrid(*map(np.arange, flat.min(0), flat.max(0), (step, step))), axis=-1).reshape(-1, 2)
    inner = grid[(grid @ hull.equations[:, :2].T + hull.equations[:, 2]).max(axis=1) < -step / 2]
    points = np.vstack([*rim, inner])
    faces = Delaunay(points).simplices
    faces = faces[np.linalg.det(points[faces[:, 1:]] - points[faces[:, :1]]) > 1e-9]
    return points @ frame[:2] + corners[0] @ normal * normal, faces


def discs(centres: Array, normals: Array, radii: Array, sides: int = 10) -> Mesh:
    angles = np.arange(sides) * 2 * np.pi / sides
    ring = np.stack([np.cos(angles), np.sin(angles)], axis=1) @ frames_about(normals)[:, :2]
    fan = np.stack([np.zeros(sides - 2, int), np.arange(1, sides - 1), np.arange(2, sides)], axis=1)
    faces = fan + sides * np.arange(len(centres))[:, None, None]
    return (centres[:, None] + radii[:, None, None] * ring).reshape(-1, 3), faces.reshape(-1, 3)


def solid(corners: Array) -> Mesh:
    """The convex hull of `corners`, facing outward, with sharp edges."""
    hull = ConvexHull(corners)
    triangles = corners[hull.simplices]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    inward = (normals * hull.equations[:, :3]).sum(axis=1) < 0
    triangles[inward] = triangles[inward, ::-1]
    return triangles.reshape(-1, 3), np.arange(triangles.size // 3).reshape(-1, 3)


def box(centre: Array, half_axes: Array) -> Mesh:
    return solid(centre + (2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1) @ half_axes)
