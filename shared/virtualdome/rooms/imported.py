"""Users' furniture, from glTF and OBJ files, which have Y up and face +Z."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from virtualdome.arrays import Array, clusters
from virtualdome.axes import FROM_Y_UP
from virtualdome.errors import InputError
from virtualdome.images import to_linear
from virtualdome.mesh_files import read_scene, texture_of
from virtualdome.rooms.model import Model, Spot
from virtualdome.sets.shapes import bisected
from virtualdome.surface import OWN, PLAIN, Surface, join, patch
from virtualdome.wardrobe.textures import Texture, material_of, reduced

MOST_FACES, CELLS = 500_000, 7  # of one file; and the collision boxes along each of its sides


def read_model(path: Path, turn: float) -> Model:
    """At the file's own scale, and with no class yet."""
    meshes = [mesh for mesh in read_scene(path).dump() if len(getattr(mesh, "faces", ()))]
    if not meshes:
        raise InputError(path, "has no faces")
    if (count := sum(len(mesh.faces) for mesh in meshes)) > MOST_FACES:
        raise InputError(path, f"has {count:,} faces, and the limit for furniture is {MOST_FACES:,}")
    if any(mesh.faces.max() >= len(mesh.vertices) or not np.isfinite(mesh.vertices).all() for mesh in meshes):
        raise InputError(path, "has a face without its vertex, or a vertex that is not a finite number")
    surface = join([_surface(mesh, path.suffix.lower() == ".obj") for mesh in meshes])
    surface = surface.moved(Spot(0, 0, 0, np.radians(180 + turn)).matrix[:, :3] @ FROM_Y_UP, np.zeros(3))
    corners = np.sort(np.unique(surface.vertices, axis=0, return_inverse=True)[1].ravel()[surface.faces], axis=1)
    surface = surface.part(np.sort(np.unique(corners, axis=0, return_index=True)[1]))  # Glass is often there twice.
    triangles = surface.vertices[surface.faces].astype(float)
    if np.sort(np.ptp(triangles, axis=(0, 1)))[1] <= 0:
        raise InputError(path, "has no area")
    return Model.of(surface, _boxes(triangles))


def _surface(mesh: Any, is_obj: bool) -> Surface:
    """Texels that are less than half opaque are holes, as between a plant's leaves, unless all are."""
    material, image, uv = (
        getattr(mesh.visual, "material", None),
        texture_of(mesh, "RGBA"),
        getattr(mesh.visual, "uv", None),
    )
    if material is None:
        colour = mesh.visual.vertex_colors[:, :3] if mesh.visual.kind == "vertex" else np.full(3, 160)
    else:
        colour = getattr(material, "baseColorFactor", getattr(material, "diffuse", None) if image is None else None)
        colour = np.full(3, 255) if colour is None else colour[:3]
    tint = (to_linear(colour) if is_obj else colour / 255).clip(0, 0.85)
    if image is None or uv is None:
        return patch(mesh.vertices, mesh.faces, 0, tint, PLAIN)
    solid = reduced(image[..., 3].copy()) > 127
    cut = (is_obj or getattr(material, "alphaMode", "") in ("MASK", "BLEND")) and solid.any() and not solid.all()
    texture = Texture(reduced(image[..., :3].copy()), solid * np.uint8(OWN) if cut else None)
    return patch(mesh.vertices, mesh.faces, 0, tint, material_of(texture), texture_uv=uv[mesh.faces])


def _boxes(triangles: Array) -> Array:
    """Around the faces in each cell of a grid, so that a chair still goes under a table."""
    low, size = triangles.min(axis=(0, 1)), np.maximum(np.ptp(triangles, axis=(0, 1)), 1e-12)
    pieces = bisected((triangles - low) / size, 1.5 / CELLS)
    cells = clusters(pieces.mean(axis=1).clip(0, 0.999), 1 / CELLS)[1]
    order = np.argsort(cells)
    starts = np.searchsorted(cells[order], np.arange(cells.max() + 1))
    ends = [end.reduceat(end.reduce(pieces[order], axis=1), starts) for end in (np.minimum, np.maximum)]
    return low + size * np.stack(ends, axis=1)


def fitted(model: Model, size: Array, label: int) -> Model:
    """With a class, and about as large and as tall as `size`. So a file's unit does not matter."""
    scale = np.linalg.norm(size) / np.linalg.norm(model.size)
    scales = np.array([scale, scale, np.clip(size[2] / max(model.size[2], 1e-9), 0.75 * scale, 1.3 * scale)])
    surface = replace(model.surface, classes=np.full_like(model.surface.classes, label))
    return Model(surface.moved(np.diag(scales), np.zeros(3)), model.boxes * scales, model.size * scales)
