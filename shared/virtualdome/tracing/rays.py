"""Exact first hits of a camera's rays, found triangle by triangle.

All rays leave one point, so each is a point on the camera's plane z = 1, where the lens has no effect on triangles.
The rays are binned once on a grid over that plane, and a triangle tests only those under its bounding box. People
change at every instant while cameras do not, so this needs no acceleration structure over the triangles.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import UNKNOWN, UNPARSED
from virtualdome.compiled import kernel
from virtualdome.props import Batch
from virtualdome.rig.camera import NEAR, Camera
from virtualdome.surface import OWN
from virtualdome.tracing.stencils import SOLID, Stencils

CENTRE = np.zeros((1, 2))
_NONE = Stencils(
    np.zeros(0, np.uint8),
    np.zeros((0, 3), int),
    np.zeros(0, np.int32),
    np.zeros((0, 3, 2), np.float32),
    np.zeros(0, np.uint8),
    SOLID,
)


@dataclass(frozen=True, eq=False)
class Hits:
    ray: Array  # (n,) int32, each at most once
    depth: Array  # (n,) float32 z-depth
    face: Array  # (n,) int32
    barycentric: Array  # (n, 2) float32 weights of the face's second and third corners
    label: Array  # (n,) uint8 class

    def __getitem__(self, chosen: Array) -> "Hits":
        return Hits(
            *(values.take(chosen, axis=0) for values in (self.ray, self.depth, self.face, self.barycentric, self.label))
        )


class Rays:
    def __init__(self, points: Array, clip: tuple[float, float] = (NEAR, np.inf)) -> None:
        """`points` (N, 2) are where the rays meet the plane z = 1, or NaN where there is no ray."""
        self.count, self.exist = len(points), np.isfinite(points[:, 0])
        index = np.flatnonzero(self.exist)
        points = points[index]
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else (np.zeros(2), np.zeros(2))
        cell = max(np.sqrt(np.prod(high - low) / max(len(points), 1)) / 1.4, (high - low).max() / 8192, 1e-9)
        columns, rows = ((high - low) / cell).astype(int) + 1
        cells = ((points - low) / cell).astype(int) @ [1, columns]
        order = np.argsort(cells, kind="stable")
        self._grid = (low[0], low[1], cell, int(columns), int(rows), float(clip[0]), float(clip[1]))
        self._index, self._points = index[order].astype(np.int32), points[order]
        self._starts = np.append(0, np.cumsum(np.bincount(cells, minlength=columns * rows))).astype(np.int32)

    def trace(self, vertices: Array, faces: Array, stencils: Stencils = _NONE) -> Hits:
        """The nearest face along each ray. `vertices` are in camera space. With `stencils`, hits have their classes,
        and rays pass through holes and unwanted classes."""
        return Hits(*_trace(vertices, faces, stencils, self._points, self._starts, self._index, *self._grid))

    def trace_copies(self, batch: Batch, camera: Camera, stencils: Stencils) -> Iterator[tuple[Hits, Array]]:
        """The hits on each copy alone, with the copy of each, a few copies at a time. A ray may recur."""
        matrices = camera.R @ batch.matrices
        matrices[..., 3] += camera.t
        copies = _within(matrices, batch.box, self._grid)
        mesh, done = (batch.surface.vertices, batch.surface.faces, stencils), 0
        while done < len(copies):
            done, *found, owners = _trace_copies(
                matrices, copies, done, *mesh, self._points, self._starts, self._index, self._grid
            )
            yield Hits(*found), owners


_recent: dict[tuple[object, ...], Rays] = {}


def rays_of(camera: Camera, offsets: Array = CENTRE) -> Rays:
    """Through each pixel at (n, 2) offsets from its centre. A camera that moves, or has a twin, bins them once."""
    key = (camera.K.tobytes(), camera.dist.tobytes(), camera.size, camera.fisheye, camera.clip, offsets.tobytes())
    rays = _recent.pop(key, None)
    _recent[key] = rays or Rays(camera.unproject(camera.pixels()[:, :, None] + offsets).reshape(-1, 2), camera.clip)
    if len(_recent) > 2:
        del _recent[next(iter(_recent))]
    return _recent[key]


@kernel
def _within(matrices: Array, box: Array, grid: tuple[float, float, float, int, int, float, float]) -> Array:
    """The placings of a (2, 3) box that reach inside all the planes that bound the rays."""
    x, y, cell, columns, rows, near, _ = grid
    planes = (
        (1.0, 0.0, -x),
        (-1.0, 0.0, x + cell * columns),
        (0.0, 1.0, -y),
        (0.0, -1.0, y + cell * rows),
        (0.0, 0.0, 1.0),
    )
    inside = np.ones(len(matrices), np.bool_)
    for copy in range(len(matrices)):
        for index, (a, b, c) in enumerate(planes):
            furthest = 0.0
            for k in range(4):
                along = a * matrices[copy, 0, k] + b * matrices[copy, 1, k] + c * matrices[copy, 2, k]
                furthest += along if k == 3 else max(along * box[0, k], along * box[1, k])
            inside[copy] &= furthest >= (near if index == 4 else 0.0)
    return np.flatnonzero(inside)


@kernel
def _texel(stencils: Stencils, f: int, v: float, w: float) -> int:
    start, height, width = stencils.layout[stencils.material[f]]
    uv = stencils.uv[f]
    x = uv[0, 0] + v * (uv[1, 0] - uv[0, 0]) + w * (uv[2, 0] - uv[0, 0])
    y = uv[0, 1] + v * (uv[1, 1] - uv[0, 1]) + w * (uv[2, 1] - uv[0, 1])
    return stencils.texels[start + int(np.floor(-y * height)) % height * width + int(np.floor(x * width)) % width]


@kernel
def _edge(vertices: Array, a: int, b: int) -> tuple[float, float, float]:
    """The normal of the plane through the camera and an edge."""
    ax, ay, az = vertices[a, 0], vertices[a, 1], vertices[a, 2]
    bx, by, bz = vertices[b, 0], vertices[b, 1], vertices[b, 2]
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


@kernel
def _clipped_bounds(
    vertices: Array, corners: Array, x0: float, y0: float, cell: float, near: float
) -> tuple[float, float, float, float]:
    """The bounds, in cells, of the part of a triangle beyond the near plane."""
    left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
    for k in range(3):
        a, b = vertices[corners[k]], vertices[corners[(k + 1) % 3]]
        for crossing in range(2):
            if (a[2] >= near) != (b[2] >= near) if crossing else a[2] >= near:
                share = (near - a[2]) / (b[2] - a[2]) if crossing else 0.0
                z = a[2] + share * (b[2] - a[2])
                x = ((a[0] + share * (b[0] - a[0])) / z - x0) / cell
                y = ((a[1] + share * (b[1] - a[1])) / z - y0) / cell
                left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    return left, right, top, bottom


@kernel
def _trace(
    vertices: Array,
    faces: Array,
    stencils: Stencils,
    points: Array,
    starts: Array,
    index: Array,
    x0: float,
    y0: float,
    cell: float,
    columns: int,
    rows: int,
    near: float,
    far: float,
) -> tuple[Array, Array, Array, Array, Array]:
    # Each vertex's cell, held just outside the grid; and which sides of the view it lies beyond.
    cells, beyond = np.empty((len(vertices), 2), np.int32), np.empty(len(vertices), np.uint8)
    first_row, last_row, common, any_near = rows, -1, 31, False
    for v in range(len(vertices)):
        z = vertices[v, 2]
        x, y = (vertices[v, 0] - x0 * z) / cell, (vertices[v, 1] - y0 * z) / cell
        beyond[v] = (x < 0) + 2 * (x > columns * z) + 4 * (y < 0) + 8 * (y > rows * z) + 16 * (z < near)
        common &= beyond[v]
        any_near |= z < near
        scale = 1 / max(z, near)
        cells[v, 0], cells[v, 1] = min(max(x * scale, 0.0), columns - 1), min(max(y * scale, 0.0), rows - 1)
        first_row, last_row = min(first_row, cells[v, 1]), max(last_row, cells[v, 1])
    if any_near:
        first_row, last_row = 0, rows - 1
    first, last = (0, 0) if common else (starts[first_row * columns], starts[(last_row + 1) * columns])
    nearest, winner = np.full(last - first, far, np.float32), np.full(last - first, -1, np.int32)
    classes, labels, found = stencils.classes, np.empty(last - first, np.uint8), 0
    wanted, material, stencilled = stencils.wanted, stencils.material, stencils.layout[:, 1] > 0
    for f in range(0 if common else len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        if beyond[a] & beyond[b] & beyond[c]:
            continue
        label, by_texel = (classes[f], stencilled[material[f]]) if len(classes) else (np.uint8(1), False)
        if not (by_texel or wanted[label]):
            continue
        left, right = min(cells[a, 0], cells[b, 0], cells[c, 0]), max(cells[a, 0], cells[b, 0], cells[c, 0])
        top, bottom = min(cells[a, 1], cells[b, 1], cells[c, 1]), max(cells[a, 1], cells[b, 1], cells[c, 1])
        if (beyond[a] | beyond[b] | beyond[c]) & 16:
            bounds = _clipped_bounds(vertices, faces[f], x0, y0, cell, near)
            left, right = int(min(max(bounds[0], 0.0), columns - 1)), int(min(max(bounds[1], 0.0), columns - 1))
            top, bottom = int(min(max(bounds[2], 0.0), rows - 1)), int(min(max(bounds[3], 0.0), rows - 1))
        p, q, r = _edge(vertices, b, c), _edge(vertices, c, a), _edge(vertices, a, b)
        volume = p[0] * vertices[a, 0] + p[1] * vertices[a, 1] + p[2] * vertices[a, 2]
        # Triangles overlap by a rounding error, so that a ray through a shared corner cannot miss them all.
        slack = -1e-13 * abs(volume) * vertices[a, 2] ** 2
        for row in range(top, bottom + 1):
            for i in range(starts[row * columns + left], starts[row * columns + right + 1]):
                x, y = points[i, 0], points[i, 1]
                u, v, w = p[0] * x + p[1] * y + p[2], q[0] * x + q[1] * y + q[2], r[0] * x + r[1] * y + r[2]
                if min(u * volume, v * volume, w * volume) >= slack:
                    depth = volume / (u + v + w)
                    if near <= depth < nearest[i - first]:
                        if by_texel:
                            label = np.uint8(_texel(stencils, f, v / (u + v + w), w / (u + v + w)))
                            label = classes[f] if label == OWN else label
                            if not wanted[label]:
                                continue
                        found += winner[i - first] < 0
                        nearest[i - first], winner[i - first], labels[i - first] = depth, f, label

    ray, depths, face = np.empty(found, np.int32), np.empty(found, np.float32), np.empty(found, np.int32)
    barycentric, kinds, n = np.empty((found, 2), np.float32), np.empty(found, np.uint8), 0
    for i in range(first, last):
        f = winner[i - first]
        if f >= 0:
            a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
            p, q, r = _edge(vertices, b, c), _edge(vertices, c, a), _edge(vertices, a, b)
            x, y = points[i, 0], points[i, 1]
            u, v, w = p[0] * x + p[1] * y + p[2], q[0] * x + q[1] * y + q[2], r[0] * x + r[1] * y + r[2]
            ray[n], depths[n], face[n] = index[i], nearest[i - first], f
            kinds[n] = UNKNOWN if labels[i - first] == UNPARSED else labels[i - first]
            barycentric[n, 0], barycentric[n, 1] = v / (u + v + w), w / (u + v + w)
            n += 1
    return ray, depths, face, barycentric, kinds


@kernel
def _trace_copies(
    matrices: Array,
    copies: Array,
    done: int,
    vertices: Array,
    faces: Array,
    stencils: Stencils,
    points: Array,
    starts: Array,
    index: Array,
    grid: tuple[float, float, float, int, int, float, float],
) -> tuple[int, Array, Array, Array, Array, Array, Array]:
    """From `copies[done]` on, until there are about as many hits as rays. It first returns how far it came."""
    room, count, placed = 2 * len(points) + 1, 0, np.empty(vertices.shape)
    ray, depth, face = np.empty(room, np.int32), np.empty(room, np.float32), np.empty(room, np.int32)
    barycentric, label, owner = np.empty((room, 2), np.float32), np.empty(room, np.uint8), np.empty(room, np.int32)
    while done < len(copies) and count <= len(points):
        m = matrices[copies[done]]
        for v in range(len(vertices)):
            for k in range(3):
                placed[v, k] = m[k, 0] * vertices[v, 0] + m[k, 1] * vertices[v, 1] + m[k, 2] * vertices[v, 2] + m[k, 3]
        own = _trace(placed, faces, stencils, points, starts, index, *grid)
        for i in range(len(own[0])):
            ray[count], depth[count], face[count], label[count] = own[0][i], own[1][i], own[2][i], own[4][i]
            barycentric[count, 0], barycentric[count, 1], owner[count] = own[3][i, 0], own[3][i, 1], copies[done]
            count += 1
        done += 1
    return done, ray[:count], depth[:count], face[:count], barycentric[:count], label[:count], owner[:count]
