"""Evaluated meshes, hair and points as triangles."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from virtualdome.arrays import Array, frames_about, spiral_directions, unit
from virtualdome.sets.shapes import solid
from virtualdome.surface import grid_faces
from virtualdome_blender.datablocks import values_of
from virtualdome_blender.meshes import ATLAS, CLASS, PART, TINT


@dataclass(eq=False)
class Shape:
    """In its object's space. What a mesh lacks is None."""

    vertices: Array
    faces: Array
    slots: Array  # (F,) material indices
    sharp: Array | None = None
    uv: Array | None = None  # (F, 3, 2) of the map that renders
    uv_name: str = ""
    tint: Array | None = None
    avatar: tuple[Array, Array, Array] | None = (
        None  # its faces' classes and parts, and its corners' place in the atlas
    )
    loops: Array | None = None  # (F, 3) the mesh's corners
    mesh: Any = None  # a copy of the mesh, if a cut-out has to be baked on it
    owner: str = ""  # the name of an object that has it
    spots: Array | None = None  # (n, 4, 4) where it is repeated within its object


def shape_of(data: Any, kind: str) -> Shape | None:
    if _positions(data) is None:
        return None
    return {"MESH": _mesh, "CURVES": _curves, "POINTCLOUD": _points}[kind](data)


def _attribute(data: Any, name: str, domain: str, key: str = "value", dtype: type = np.float32, width: int = 1) -> Any:
    found = data.attributes.get(name)
    usable = found is not None and found.domain == domain and len(found.data) and hasattr(found.data[0], key)
    return values_of(found.data, key, dtype, width) if usable else None


def _positions(data: Any) -> Array:
    return _attribute(data, "position", "POINT", "vector", width=3)


def _mesh(mesh: Any) -> Shape | None:
    loops = values_of(mesh.loop_triangles, "loops", np.uint32, 3).view(np.int32)
    if not len(loops):
        return None
    polygons = values_of(mesh.loop_triangle_polygons, "value", np.int32)

    def by_face(name: str) -> Any:
        values = _attribute(mesh, name, "FACE", dtype=np.int32)
        return np.zeros(len(loops), np.int32) if values is None else values.take(polygons)

    def by_corner(name: str) -> Any:
        values = _attribute(mesh, name, "CORNER", "vector", width=2)
        return None if values is None else values.take(loops, axis=0)

    faces = _attribute(mesh, ".corner_vert", "CORNER", dtype=np.int32).take(loops)
    shape = Shape(_positions(mesh), faces, by_face("material_index"), loops=loops)
    if mesh.normals_domain != "POINT":
        shape.sharp = values_of(mesh.corner_normals, "vector", width=3).take(loops, axis=0)
    layers = [layer for layer in mesh.uv_layers if layer.active_render] or mesh.uv_layers
    if len(layers):
        shape.uv_name, shape.uv = layers[0].name, by_corner(layers[0].name)
    if (tint := _attribute(mesh, TINT, "POINT", "color", width=4)) is not None:
        shape.tint = np.ascontiguousarray(tint[:, :3])
    if (atlas := by_corner(ATLAS)) is not None:
        shape.avatar = by_face(CLASS), by_face(PART), atlas
    return shape


def _radii(data: Any, default: float) -> Array:
    radii = _attribute(data, "radius", "POINT")
    return np.full(len(data.attributes["position"].data), default) if radii is None else radii


def _curves(curves: Any) -> Shape | None:
    starts = values_of(curves.curve_offset_data, "value", np.int32)
    return strands(np.column_stack([_positions(curves), _radii(curves, 0.005)]), starts)


def particle_hair(placed: Any, system: Any) -> Shape | None:
    """In the world."""
    settings, parents = system.settings, len(system.particles)
    first = parents if len(system.child_particles) and not settings.use_parent_particles else 0
    numbers, keys = range(first, parents + len(system.child_particles)), 2**settings.render_step + 1
    points = np.array([system.co_hair(placed, particle_no=n, step=k) for n in numbers for k in range(keys)])
    left = np.linspace(1, 0, keys) ** (1 + settings.shape if settings.shape < 0 else 1 / max(1 - settings.shape, 1e-3))
    radii = (settings.tip_radius + left * (settings.root_radius - settings.tip_radius)) * settings.radius_scale / 2
    radii[-1] *= not settings.use_close_tip
    controls = np.column_stack([points.reshape(-1, 3), np.tile(radii, len(numbers))])
    return strands(controls, keys * np.arange(len(numbers) + 1), settings.material - 1)


def strands(controls: Array, starts: Array, slot: int = 0) -> Shape | None:
    """Tubes along the Catmull-Rom splines through (n, 4) places and radii, as Cycles draws hair."""
    strand = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    spans = np.flatnonzero(strand[:-1] == strand[1:])
    if not len(spans):
        return None
    cuts, sides = (6, 10) if len(spans) < 5_000 else (2, 4) if len(spans) < 100_000 else (1, 3)
    near = (spans[:, None] + np.arange(-1, 3)).clip(starts[strand[spans], None], starts[strand[spans] + 1, None] - 1)
    t, basis = (
        np.linspace(0, 1, cuts + 1)[:, None],
        np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]),
    )
    points = (t ** np.arange(4) @ basis / 2) @ controls[near]
    along = unit((np.arange(4) * t ** np.arange(-1, 3).clip(0) @ basis / 2) @ controls[near, :3])
    chord = frames_about(unit(points[:, -1, :3] - points[:, 0, :3] + 1e-9))[:, None, 0]
    across = unit(np.cross(along, chord))
    angles = 2 * np.pi * np.arange(sides) / sides
    ring = np.stack([np.cos(angles), np.sin(angles)], axis=1) @ np.stack([across, np.cross(along, across)], axis=-2)
    # A polygon with the circle's perimeter is on average as wide as the circle.
    vertices = points[..., None, :3] + ring * points[..., None, 3:].clip(0) * np.pi / sides / np.sin(np.pi / sides)
    faces = grid_faces(cuts + 1, sides, closed=True) + (cuts + 1) * sides * np.arange(len(spans))[:, None, None]
    faces = faces.reshape(-1, 3).astype(np.int32)
    return Shape(vertices.reshape(-1, 3).astype(np.float32), faces, np.full(len(faces), slot, np.int32))


def _points(cloud: Any) -> Shape:
    places, radii = _positions(cloud), _radii(cloud, 0.01)
    vertices, faces = solid(spiral_directions(200 if len(places) < 10_000 else 24))
    spots = np.tile(np.eye(4), (len(places), 1, 1))
    spots[:, :3, :3] *= radii[:, None, None]
    spots[:, :3, 3] = places
    vertices = vertices.astype(np.float32)
    return Shape(vertices, faces.astype(np.int32), np.zeros(len(faces), np.int32), sharp=vertices[faces], spots=spots)
