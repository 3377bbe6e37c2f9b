"""Skinned pieces of a dressed person: shells cut from the body's own mesh, and lofts that hang free of it."""

from dataclasses import dataclass

import numpy as np

from virtualdome.arrays import Array
from virtualdome.surface import Material, Surface, grid_faces, patch
from virtualdome.wardrobe.pattern import Pattern


@dataclass(frozen=True, eq=False)
class Piece:
    surface: Surface  # at rest
    weights: Array  # (V, J)
    anchors: Array  # (V,) the body's vertex beneath each


@dataclass(frozen=True, eq=False)
class Finish:
    label: int
    tint: Array  # (3,), or one colour for each vertex
    material: Material
    repeat: float = 1.0  # metres after which its texture repeats


@dataclass(frozen=True, eq=False)
class Shell:
    """The part of the body's mesh where `cut` is negative, moved outward, with a rim that closes the gap."""

    cut: Array  # (V,) about the distance in metres outside its edge
    outer: Array  # (V, 3)
    inner: Array  # (V, 3) what it lies on
    finish: Finish


def whole_faces(
    pattern: Pattern, chosen: Array, vertices: Array, tint: Array, label: Array | int, material: Material
) -> Piece:
    """The body's faces with indices `chosen`, on new (V, 3) vertices. A texture lies in the body's atlas."""
    body = pattern.body
    faces, kept = body.faces.take(chosen, axis=0), np.zeros(len(vertices), bool)
    kept[faces] = True
    own = np.flatnonzero(kept)
    surface = patch(
        vertices.take(own, axis=0),
        (np.cumsum(kept, dtype=np.int32) - 1).take(faces),
        label,
        tint.take(own, axis=0) if tint.ndim == 2 else tint,
        material,
        texture_uv=body.uv.take(chosen, axis=0),
        uv=body.uv.take(chosen, axis=0),
        parts=body.face_parts.take(chosen),
    )
    return Piece(surface, body.weights.take(own, axis=0), own)


# A triangle that the edge crosses is turned so that corner 0 is alone on its side. Points 0-2 are its corners, 3 and 4
# the crossings, 5 and 6 the rim's copies of them, and 7 and 8 the same crossings on the layer beneath.
_TOWARD, _LEVEL = np.array([0, 1, 2, 1, 2, 1, 2, 1, 2]), np.array([0, 0, 0, 0, 0, 1, 1, 2, 2])
_ONE_INSIDE = np.array([[0, 3, 4], [5, 7, 8], [5, 8, 6]])
_TWO_INSIDE = np.array([[3, 1, 2], [3, 2, 4], [5, 8, 7], [5, 6, 8]])


def cut_shell(pattern: Pattern, shell: Shell, showing: Array) -> Piece:
    """The shell over the faces marked as `showing`, clipped exactly at its edge."""
    body, count = pattern.body, len(shell.cut)
    inside = (shell.cut < 0).take(body.faces)
    corners_inside = (inside[:, 0].view(np.uint8) + inside[:, 1] + inside[:, 2]) * showing
    # Each corner of the result lies between two corners of a body face.
    whole = np.flatnonzero(corners_inside == 3)
    sources, points = [whole], [np.tile([0, 1, 2], (len(whole), 1))]
    turns = [np.zeros(len(whole), int)]
    for number, table in ((1, _ONE_INSIDE), (2, _TWO_INSIDE)):
        crossed = np.flatnonzero(corners_inside == number)
        sources.append(crossed.repeat(len(table)))
        turns.append((inside[crossed] == (number == 1)).argmax(axis=1).repeat(len(table)))
        points.append(np.tile(table, (len(crossed), 1)))
    source, point, turn = np.concatenate(sources), np.concatenate(points), np.concatenate(turns)[:, None]
    second = 3 * source[:, None] + (turn + _TOWARD[point]) % 3
    first = np.where(point < 3, second, 3 * source[:, None] + turn)
    a, b = body.faces.take(first), body.faces.take(second)
    share = (shell.cut[a] / np.where(a == b, np.inf, shell.cut[a] - shell.cut[b])).astype(np.float32)
    keys = (_LEVEL[point] * count + np.minimum(a, b)) * count + np.maximum(a, b)
    _, own, faces = np.unique(keys, return_index=True, return_inverse=True)
    own_a, own_b, own_share, level = a.take(own), b.take(own), share.take(own)[:, None], _LEVEL[point.take(own)]

    def at_vertices(values: Array) -> Array:
        return values.take(own_a, axis=0) * (1 - own_share) + values.take(own_b, axis=0) * own_share

    def at_corners(values: Array) -> Array:
        flat = values.reshape(-1, 2)
        return flat.take(first, axis=0) * (1 - share[..., None]) + flat.take(second, axis=0) * share[..., None]

    finish = shell.finish
    surface = patch(
        np.where(level[:, None] == 2, at_vertices(shell.inner), at_vertices(shell.outer)),
        faces.reshape(-1, 3),
        finish.label,
        at_vertices(finish.tint) if finish.tint.ndim == 2 else finish.tint,
        finish.material,
        texture_uv=at_corners(pattern.weave) / finish.repeat,
        uv=at_corners(body.uv),
        parts=body.face_parts.take(source),
    )
    return Piece(surface, at_vertices(body.weights), own_a)


def draped(
    pattern: Pattern,
    vertices: Array,
    faces: Array,
    anchors: Array,
    finish: Finish,
    weave: Array,
    weights: Array | None = None,
) -> Piece:
    """A mesh that takes its UV, part and, by default, its motion from the body vertices `anchors`."""
    corners = anchors[faces]
    uv = pattern.vertex_uv[corners]
    # A triangle whose anchors lie on different islands of the atlas takes one of them, not the gap between.
    islands = np.abs(uv - uv[:, :1]).max(axis=(1, 2)) > 0.06
    uv[islands] = uv[islands, :1]
    parts = pattern.vertex_parts[corners[:, 0]]
    surface = patch(
        vertices,
        faces,
        finish.label,
        finish.tint,
        finish.material,
        texture_uv=weave / finish.repeat,
        uv=uv,
        parts=parts,
    )
    return Piece(surface, pattern.body.weights[anchors] if weights is None else weights.astype(np.float32), anchors)


def loft(pattern: Pattern, rings: Array, anchors: Array, finish: Finish, weights: Array | None = None) -> Piece:
    """A sheet over (rows, columns, 3) points that run from the top down, and anticlockwise seen from above."""
    rows, columns = rings.shape[:2]
    faces = grid_faces(rows, columns)
    around = np.linalg.norm(np.diff(rings[rows // 2], axis=0), axis=1).sum() * np.linspace(0, 1, columns)
    weave = np.stack(np.broadcast_arrays(around, rings[..., 2]), axis=-1).reshape(-1, 2)
    return draped(pattern, rings.reshape(-1, 3), faces, anchors, finish, weave[faces], weights)
