"""Blender's materials as the core's: exactly for their holes and label textures, and roughly for their colour."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import SHOES, UNKNOWN, UNPARSED
from virtualdome.surface import OWN, Material, Surface
from virtualdome.wardrobe.textures import reduced
from virtualdome_blender.blend.cutouts import Opacity, opacity_of, solid_in_window, solid_on_faces, uv_window
from virtualdome_blender.blend.geometry import Shape
from virtualdome_blender.images import labels_of, light_of, pixels_of
from virtualdome_blender.meshes import TINT
from virtualdome_blender.nodes import colour_inputs, output_of, tree_of, upstream

_PLAIN = {"ATTRIBUTE", "UVMAP", "TEX_IMAGE", "VECT_MATH", "BSDF_DIFFUSE", "EMISSION", "ADD_SHADER", "MIX_SHADER"}
_PLAIN |= {"BSDF_TRANSPARENT"}


@dataclass(frozen=True, eq=False)
class Look:
    material: Material
    opacity: Opacity | None
    tinted: bool  # whether the mesh's tint colours it
    hollow: bool  # whether it is only a volume


def is_ours(material: Any) -> bool:
    """As the add-on makes them, so that the `fast` engine shows it as Cycles would."""
    nodes = upstream(output_of(material))
    return any(getattr(node, "attribute_name", "") == TINT for node in nodes) and all(n.type in _PLAIN for n in nodes)


class Looks:
    def __init__(self, coloured: bool) -> None:
        """Labels need no colour, and reading large textures is slow."""
        self._coloured = coloured
        self._looks: dict[Any, Look] = {}
        self._cut: dict[tuple[Any, ...], Material] = {}
        self._baked: dict[tuple[Any, ...], tuple[Material, Array]] = {}

    def of(self, material: Any) -> Look:
        if material not in self._looks:
            self._looks[material] = self._read(material)
        return self._looks[material]

    def forget(self, materials: set[Any]) -> None:
        """Because they are animated."""
        for known in (self._looks, self._cut, self._baked):
            for key in [key for key in known if (key[0] if isinstance(key, tuple) else key) in materials]:
                del known[key]

    def surface(self, shape: Shape, materials: tuple[Any, ...], classes: Array, matrix: Array) -> Surface:
        """`classes` are by face. `matrix` (4, 4) is where one copy of it stands."""
        count, looks = len(shape.faces), [self.of(material) for material in materials]
        uv = np.zeros((count, 3, 2), np.float32) if shape.uv is None else shape.uv
        own, stencil_uv = [look.material for look in looks], None
        for slot, (material, look) in enumerate(zip(materials, looks)):
            if look.material.labels is not None and not _is_person(classes[shape.slots == slot]).all():
                # A rule makes it a thing, such as a mannequin, so only the holes of its label texture count.
                look = replace(
                    look, material=_with_holes(replace(look.material, labels=None), look.material.labels > 0)
                )
                own[slot] = look.material
            if look.opacity and (faces := shape.slots == slot).any():
                own[slot], corners = self._cut_out(material, look, shape, slot, uv[faces], matrix)
                if corners is not None:
                    stencil_uv = uv.copy() if stencil_uv is None else stencil_uv
                    stencil_uv[faces] = corners
                    if (labels := look.material.labels) is not None:  # The holes take the label texture's place.
                        x, y = (uv[faces].mean(axis=1) * [1, -1] % 1 * labels.shape[::-1]).astype(int).T
                        classes[faces] = labels[y % labels.shape[0], x % labels.shape[1]]
        tint = shape.tint if any(look.tinted for look in looks) else None
        _, parts, atlas = shape.avatar or (None, np.zeros(count, np.uint8), np.zeros((count, 3, 2), np.float32))
        people = _is_person(classes)
        if (foreign := people & (parts == 0)).any() or not people.all():
            atlas = np.where(foreign[:, None, None], np.float32(-1), atlas * people[:, None, None])
        return Surface(
            shape.vertices,
            np.ones_like(shape.vertices) if tint is None else tint,
            shape.faces,
            classes.astype(np.uint8),
            np.where(foreign, UNKNOWN, parts * people).astype(np.uint8),
            atlas,
            uv,
            shape.slots,
            tuple(own),
            shape.sharp,
            stencil_uv,
        )

    def _cut_out(
        self, material: Any, look: Look, shape: Shape, slot: int, uv: Array, matrix: Array
    ) -> tuple[Material, Array | None]:
        """The material with its holes, and its faces' corners among them unless those are their UVs."""
        assert look.opacity
        if look.opacity.needs_mesh(shape) and shape.mesh:
            # The holes stay where they are on a mesh that only moves or bends.
            key: tuple[Any, ...] = (material, shape.faces.tobytes(), shape.slots.tobytes(), slot, shape.owner)
            if key not in self._baked:
                solid, corners = solid_on_faces(material, shape, slot, matrix)
                self._baked[key] = _with_holes(replace(look.material, labels=None), solid), corners[shape.slots == slot]
            return self._baked[key]
        window = uv_window(look.opacity, uv)
        whole = window == (0, 0, 1, 1)
        if (key := (material, window, look.material.labels is None)) not in self._cut:
            base = look.material if whole else replace(look.material, labels=None)
            self._cut[key] = _with_holes(base, solid_in_window(material, look.opacity, window))
        return self._cut[key], None if whole else (uv - window[:2]) / np.subtract(window[2:], window[:2])

    def _read(self, material: Any) -> Look:
        if material is None:
            return Look(Material(np.full((1, 1, 3), 0.8, np.float32)), None, False, False)
        nodes, image = upstream(output_of(material)), material.virtualdome.labels
        labels = labels_of(image) if image and image.size[0] else None
        tinted = any(getattr(node, "attribute_name", "") == TINT for node in nodes)
        glow = sum(node.inputs["Strength"].default_value for node in nodes if node.type == "EMISSION" and tinted)
        own = Material(self._texture(material, tinted), glow, labels, material.name)
        hollow = not nodes and bool(upstream(output_of(material, "Volume")))
        return Look(own, None if labels is not None and not labels.all() else opacity_of(material), tinted, hollow)

    def _texture(self, material: Any, tinted: bool) -> Array:
        sockets = colour_inputs(material)[:1]
        images = [node.image for node in upstream(sockets) if node.type == "TEX_IMAGE" and node.image]
        if self._coloured and images and images[0].size[0]:
            return light_of(np.atleast_3d(reduced(pixels_of(images[0]))), images[0])
        colour = sockets[0].default_value if sockets and tree_of(material) else material.diffuse_color
        return np.array([[[1, 1, 1] if tinted else colour[:3]]], np.float32)


def _is_person(classes: Array) -> Array:
    return (classes <= SHOES) | (classes == UNPARSED)


def _with_holes(material: Material, solid: Array) -> Material:
    if solid.all():
        return material
    labels = (
        OWN if material.labels is None else cv2.resize(material.labels, solid.shape, interpolation=cv2.INTER_NEAREST)
    )
    return replace(material, labels=(solid * labels).astype(np.uint8))
