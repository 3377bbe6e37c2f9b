"""Flat polygons, discs and boxes as vertices and triangles."""

import numpy as np
from scipy.spatial import ConvexHull, Delaunay

from virtualdome.arrays import Array, frames_about, unit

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


def corners_between(low: Array, high: Array) -> Array:
    """(8, 3) of the upright box from `low` to `high`."""
    return np.where(np.indices((2, 2, 2)).reshape(3, -1).T, high, low)


def box(centre: Array, half_axes: Array) -> Mesh:
    return solid(centre + corners_between(-np.ones(3), np.ones(3)) @ half_axes)


def ear_triangles(outline: Array) -> Array:
    """Triangles that fill an anticlockwise (n, 2) outline, which need not be convex."""

    def turns(a: Array, b: Array, c: Array) -> Array:
        return (b - a)[0] * (c - a)[..., 1] - (b - a)[1] * (c - a)[..., 0]

    left, triangles = list(range(len(outline))), []
    while len(left) > 2:
        for index in range(len(left)):
            ear = [left[index - 2], left[index - 1], left[index]]
            (a, b, c), others = outline[ear], outline[[k for k in left if k not in ear]]
            inside = (turns(a, b, others) >= 0) & (turns(b, c, others) >= 0) & (turns(c, a, others) >= 0)
            if turns(a, b, c) == 0 or (turns(a, b, c) > 0 and not inside.any()):
                triangles.append(ear)
                left.remove(ear[1])
                break
        else:
            raise ValueError("the outline crosses itself")
    return np.array(triangles)


def bisected(triangles: Array, step: float) -> Array:
    """(T, 3, C) halved until no edge is longer than `step`. Values after x, y and z are carried along."""
    done = []
    while len(triangles):
        lengths = np.linalg.norm(triangles[..., :3] - np.roll(triangles[..., :3], -1, axis=1), axis=2)
        long = lengths.max(axis=1) > step
        done.append(triangles[~long])
        order = (lengths[long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = triangles[np.flatnonzero(long)[:, None], order].swapaxes(0, 1)
        triangles = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
    return np.concatenate([*done, triangles])


def subdivided(vertices: Array, faces: Array, step: float) -> Mesh:
    """The same surface, with sharp edges, in triangles no longer than `step`."""
    corners = bisected(vertices[faces], step)
    facing = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).repeat(3, axis=0).round(3)
    merged, indices = np.unique(np.hstack([corners.reshape(-1, 3), facing]) + 0, axis=0, return_inverse=True)
    return merged[:, :3], indices.reshape(-1, 3)
