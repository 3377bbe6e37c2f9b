"""Which directions people block, from depth maps of them along each of the probes' axes.

The directions are the same for every point, so the result is smooth where random rays would be noisy.
"""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import vector_kernel

CELL = 0.02  # metres
LIFT, BIAS = 0.012, 0.025  # how far a point is raised off its own surface, and how far ahead a blocker must be


@vector_kernel
def _depth_maps(x: Array, y: Array, z: Array, faces: Array, width: int, height: int) -> tuple[Array, Array]:
    """(cells, 2): the furthest reach along the axis and against it, and a vertex of the face that reaches there."""
    reach, owner = np.full((width * height, 2), -np.inf, np.float32), np.empty((width * height, 2), np.int32)
    for f in range(len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        left, right = int(min(x[a], x[b], x[c])) + 1, int(max(x[a], x[b], x[c]))
        top, bottom = int(min(y[a], y[b], y[c])) + 1, int(max(y[a], y[b], y[c]))
        if left > right or top > bottom:
            continue
        bx, by, cx, cy = x[b] - x[a], y[b] - y[a], x[c] - x[a], y[c] - y[a]
        scale = np.float32(1) / (bx * cy - by * cx)
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                px, py = np.float32(column) - x[a], np.float32(row) - y[a]
                v, w = (px * cy - py * cx) * scale, (bx * py - by * px) * scale
                if (v >= 0) & (w >= 0) & (v + w <= 1):
                    depth, cell = z[a] + v * (z[b] - z[a]) + w * (z[c] - z[a]), row * width + column
                    if depth > reach[cell, 0]:
                        reach[cell, 0], owner[cell, 0] = depth, a
                    if -depth > reach[cell, 1]:
                        reach[cell, 1], owner[cell, 1] = -depth, a
    return reach, owner


@vector_kernel
def _along(axis: Array, points: Array) -> Array:
    return axis[0] * points[0] + axis[1] * points[1] + axis[2] * points[2]


@vector_kernel
def gather_light(
    blockers: Array,  # (3, V)
    faces: Array,
    bounce: Array,  # (V, 3) the radiance that leaves each blocker
    points: Array,  # (3, N)
    normals: Array,  # (3, N)
    cells: Array,  # (N,) each point's row of `radiance`
    radiance: Array,  # (directions, rows, 3) of the set
    frames: Array,  # (axes, 3, 3)
    solid_angles: Array,  # (directions,)
) -> tuple[Array, Array]:
    """(N, 3) twice: the cosine-weighted mean radiance that reaches each point, with the blockers and without."""
    sums = np.zeros((points.shape[1], 8), np.float32)
    lifted, scale = points + np.float32(LIFT) * normals, np.float32(1 / CELL)
    for axis in range(len(frames)):
        across, up, along = frames[axis, 0] * scale, frames[axis, 1] * scale, frames[axis, 2]
        x, y = _along(across, blockers), _along(up, blockers)
        x0, y0 = x.min() - np.float32(2), y.min() - np.float32(2)
        width, height = int(x.max() - x0) + 3, int(y.max() - y0) + 3
        reach, owner = _depth_maps(x - x0, y - y0, _along(along, blockers), faces, width, height)
        px, py = _along(across, lifted) - (x0 - np.float32(0.5)), _along(up, lifted) - (y0 - np.float32(0.5))
        depths, cosines = _along(along, lifted), _along(along, normals)
        for i in range(len(cells)):
            side = int(cosines[i] < 0)
            cell = min(max(int(py[i]), 0), height - 1) * width + min(max(int(px[i]), 0), width - 1)
            weight = abs(cosines[i]) * solid_angles[2 * axis + side]
            blocked = reach[cell, side] > depths[i] * np.float32(1 - 2 * side) + np.float32(BIAS)
            blocker, shut = owner[cell, side] * blocked, np.float32(blocked * 1.0)
            for k in range(3):
                free = radiance[2 * axis + side, cells[i], k]
                sums[i, k] += weight * (free + shut * (bounce[blocker, k] - free))
                sums[i, 3 + k] += weight * free
            sums[i, 6] += weight
    total = np.maximum(sums[:, 6:7], np.float32(1e-9))
    return sums[:, :3] / total, sums[:, 3:6] / total
