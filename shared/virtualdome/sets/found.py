"""A set in someone else's scene: finding its floor, what stands on it, and what should catch people's shadows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial import ConvexHull

from virtualdome.arrays import Array, clusters
from virtualdome.classes import UNKNOWN
from virtualdome.props import Props
from virtualdome.rig.camera import Camera
from virtualdome.sets.shapes import polygon, subdivided
from virtualdome.sets.space import CELL, HEADROOM, STEP, Space
from virtualdome.surface import Surface, join, patch
from virtualdome.tracing.props import with_props
from virtualdome.tracing.view import View, empty_view

REACH = 30.0  # metres from the cameras within which people may stand
GLANCE, GLANCES = 96, 32  # the longer side of a look through a camera, and how many are taken
FLOOR_FACES, CATCHER_FACES, OBSTACLE_FACES = 2_000_000, 150_000, 500_000
UP = np.array([0.0, 0.0, 1.0])


def glances(props: Props, cameras: Sequence[Camera]) -> list[View]:
    """Small views, which say where the floor is and which parts of it can be seen."""
    views, one_group, uncounted = [], np.zeros(256, np.int8), np.zeros(256, bool)
    one_group[0] = -1
    for camera in cameras[:: -(-len(cameras) // GLANCES)]:
        width, height = np.ceil(np.array(camera.size) * GLANCE / max(camera.size)).astype(int).tolist()
        views.append(with_props(empty_view(camera.resized((width, height)), 1, 1e3), props, one_group, uncounted))
    return views


def floor_level(views: Sequence[View], floor: int | None) -> float:
    """The lowest level that fills much of the views, of the class `floor` if they show it; or else 0."""
    heights, classes = [], []
    for view in views:
        drop = view.camera.directions(view.camera.pixels())[..., 2].ravel()
        upward = (view.labels["normal"] / 127.5 - 1) @ view.camera.R[:, 2] > 0.98
        level = np.flatnonzero(upward & np.isfinite(view.depth) & (drop < 0))
        heights.append(view.camera.centre[2] + drop[level] * view.depth[level])
        classes.append(view.labels["semantic"][level])
    seen, named = np.concatenate(heights), np.concatenate(classes) == floor
    seen = np.sort(seen[named] if named.any() else seen)
    if not len(seen):
        return 0.0
    counts = np.searchsorted(seen, seen + STEP) - np.arange(len(seen))
    first = int(np.argmax(counts >= counts.max() / 3))
    return round(float(np.median(seen[first : first + counts[first]])), 4)


def floor_outline(props: Props, level: float, cameras: Sequence[Camera]) -> Array | None:
    """(m, 2) around the largest stretch of faces at `level`, if there are any."""
    eyes = np.array([camera.centre[:2] for camera in cameras])
    corner = eyes.min(axis=0) - REACH
    cell = max(CELL, (np.ptp(eyes, axis=0).max() + 2 * REACH) / 4000)
    plan = np.zeros(np.ceil((eyes.max(axis=0) + REACH - corner) / cell).astype(int)[::-1], np.uint8)
    there = [
        batch[np.abs(batch.bounds[..., 2] - level).sum(axis=1) < np.ptp(batch.bounds[..., 2], axis=1) + 2 * STEP]
        for batch in props.batches
    ]
    for surface in _largest(Props(there), FLOOR_FACES):
        triangles = surface.vertices[surface.faces]
        flat = triangles[_on_floor(triangles, level), :, :2]
        for triangle in np.unique(np.rint((flat - corner) / cell).clip(-1e6, 1e6).astype(np.int32), axis=0):
            cv2.fillPoly(plan, [triangle], 1)
    outline = max(
        cv2.findContours(plan, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea, default=None
    )
    if outline is None or cv2.contourArea(outline) * cell**2 < 0.2:
        return None
    return corner + cell * cv2.approxPolyDP(outline, 1, True)[:, 0]


def around(cameras: Sequence[Camera]) -> Array:
    """A floor's outline for a scene that has none."""
    eyes = np.array([camera.centre[:2] for camera in cameras])
    (left, near), (right, far) = eyes.min(axis=0) - 6, eyes.max(axis=0) + 6
    return np.array([[left, near], [right, near], [right, far], [left, far]])


def obstacles_of(props: Props, level: float) -> Iterator[Array]:
    """(t, 3, 3) triangles over whatever stands in people's way. Small or very many things count as their boxes."""
    for batch in props.batches:
        batch = batch[(batch.bounds[:, 1, 2] > level + STEP) & (batch.bounds[:, 0, 2] < level + HEADROOM)]
        boxed = np.ptp(batch.bounds, axis=1).max(axis=1, initial=0) < 0.5
        boxed |= ((~boxed).sum() - 1) * len(batch.surface.faces) > OBSTACLE_FACES
        yield from (surface.vertices[surface.faces] for surface in batch[~boxed].surfaces())
        ends = np.array([[0, 0, 0], [1, 0, 1], [1, 1, 1], [0, 0, 0], [1, 1, 1], [0, 1, 1]])
        yield batch.bounds[boxed][:, ends, [0, 1, 2]].reshape(-1, 3, 3)


def catcher_of(props: Props, outline: Array, level: float) -> Surface:
    """The large, solid props, cut finely enough to carry soft shadows. Whatever is left out takes no shadow."""
    near = [batch[np.ptp(batch.bounds, axis=1).max(axis=1) < 3 * REACH] for batch in props.batches]
    surfaces = [
        replace(own, sharp=None, stencil_uv=None)
        for own in _largest(Props(near), CATCHER_FACES)
        if all(material.labels is None for material in own.materials)
    ]
    step = max(0.1, np.sqrt(cv2.contourArea(outline.astype(np.float32)) / 6000))
    if not any(_on_floor(own.vertices[own.faces], level).any() for own in surfaces):
        corners = np.column_stack([outline, np.full(len(outline), level)])
        surfaces.append(patch(*polygon(corners, UP, step), UNKNOWN, np.full(3, 0.4)))
    whole = join(surfaces)
    triangles = whole.vertices[whole.faces]
    longest = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2).max(axis=1)
    steps = np.where(_on_floor(triangles, level), 1.5 * step, 6 * step)
    parts = [whole.part(longest <= steps)]
    for material, size in np.unique(np.column_stack([whole.material, steps])[longest > steps], axis=0):
        faces = whole.faces[(longest > steps) & (whole.material == material) & (steps == size)]
        tint, own = whole.tint[faces].mean(axis=(0, 1)), whole.materials[int(material)]
        parts.append(patch(*subdivided(whole.vertices, faces, size), UNKNOWN, tint, own))
    return join(parts)


def space_of(props: Props, outline: Array, level: float, catcher: Surface) -> Space:
    """Its walls are the hull of the catcher where that is a room. Otherwise they stand on the outline."""
    points = np.vstack([np.column_stack([outline, np.full(len(outline), level + z)]) for z in (0, 50)])
    if _is_room(catcher.vertices, outline, level):
        points = catcher.vertices[clusters(catcher.vertices, 0.2)[0]]
    planes = np.unique(ConvexHull(points).equations.round(6), axis=0)
    return Space(planes[planes[:, 2] > -0.9] * [1, 1, 1, -1], outline, list(obstacles_of(props, level)), level)


def _on_floor(triangles: Array, level: float) -> Array:
    return np.all(np.abs(triangles[..., 2] - level) < STEP, axis=1)


def _is_room(vertices: Array, outline: Array, level: float) -> bool:
    overhead = vertices[vertices[:, 2] > level + HEADROOM, :2]
    return bool(len(overhead) and (np.ptp(overhead, axis=0) > 0.9 * np.ptp(outline, axis=0)).all())


def _largest(props: Props, budget: int) -> Iterator[Surface]:
    """Placed copies, from the largest down, that have this many faces in all."""
    sizes = [np.ptp(batch.bounds, axis=1).max(axis=1, initial=0) for batch in props.batches]
    copies = [(-size[k], index, k) for index, size in enumerate(sizes) for k in np.flatnonzero(size > 0.25).tolist()]
    for _, index, copy in sorted(copies)[:20_000]:
        batch = props.batches[index]
        if len(batch.surface.faces) <= budget:
            budget -= len(batch.surface.faces)
            yield from batch[np.array([copy])].surfaces()
