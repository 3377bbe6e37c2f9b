"""MakeHuman assets as things to wear: what each is, which class each face has, and how it follows the body."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from virtualdome.arrays import Array
from virtualdome.bodies.body import Body
from virtualdome.bodies.skeleton import PARTS, both
from virtualdome.classes import BOTTOM, FACE, HAIR, SHOES, TOP
from virtualdome.surface import PLAIN, vertex_normals
from virtualdome.topology import components, uv_islands
from virtualdome.wardrobe.form import Form
from virtualdome.wardrobe.mhclo import Mhclo
from virtualdome.wardrobe.pattern import Pattern, pattern_of
from virtualdome.wardrobe.piece import Finish, Piece, draped
from virtualdome.wardrobe.textures import Texture, material_of


@dataclass(frozen=True, eq=False)
class Asset:
    source: Mhclo
    slot: str  # "outfit", "top", "bottom", "shoes", "hair", "hat" or "face"
    piece: Piece  # on the mean shape
    textures: tuple[Texture, ...]  # for each of the piece's materials
    hides: Array  # (V,) the body's vertices that it covers

    def suits(self, feminine: bool) -> bool:
        stated = self.source.words & {"male", "female"}
        return not stated or ("female" if feminine else "male") in stated

    def wear(self, form: Form) -> None:
        vertices, materials = self.source.fitted(form.skin).astype(np.float32), tuple(map(material_of, self.textures))
        form.cover(self.hides)
        form.pieces.append(
            replace(self.piece, surface=replace(self.piece.surface, vertices=vertices, materials=materials))
        )
        form.enclosed |= self.hides


def asset_of(source: Mhclo, body: Body) -> Asset:
    pattern, faces = pattern_of(body), source.mesh.faces
    vertices, used = source.fitted(body.vertices[0]), np.flatnonzero(pattern.used)
    anchors = used[KDTree(body.vertices[0, used]).query(vertices)[1]]
    shares = source.shares.clip(1e-6)
    weights = np.einsum("vk,vkj->vj", shares / shares.sum(axis=1, keepdims=True), body.weights[source.references])
    slot, classes = _classify(source, pattern, vertices, anchors)
    uv = np.zeros(2) if source.mesh.uv is None else source.mesh.uv
    piece = draped(pattern, vertices, faces, anchors, Finish(0, np.ones(3), PLAIN), uv, weights)
    present, material = np.unique(classes, return_inverse=True)
    holes = source.texture.labels
    textures = tuple(
        source.texture if holes is None else Texture(source.texture.colours, holes * label) for label in present
    )
    surface = replace(piece.surface, classes=classes, material=material.astype(np.int32))
    hides = np.isin(range(len(pattern.used)), source.hides)
    if slot in ("outfit", "top", "bottom") and holes is None:
        hides |= _covered(pattern, vertices, faces)
    return Asset(source, slot, replace(piece, surface=surface), textures, hides)


def _covered(pattern: Pattern, vertices: Array, faces: Array) -> Array:
    """(V,) skin that has cloth straight above it, well within the hems. Assets do not always list it all."""
    skin, edges = (
        pattern.body.vertices[0],
        np.sort(np.stack([faces, np.roll(faces, 1, axis=1)], axis=2).reshape(-1, 2), axis=1),
    )
    distinct, counts = np.unique(edges, axis=0, return_counts=True)
    cloth = np.vstack([vertices, vertices[faces].mean(axis=1), vertices[distinct].mean(axis=1)])
    gaps, nearest = KDTree(cloth).query(skin)
    aside = np.linalg.norm(np.cross(cloth[nearest] - skin, vertex_normals(skin, pattern.body.faces)), axis=1)
    hems = KDTree(vertices[distinct[counts == 1]].mean(axis=1)).query(skin)[0]
    bare = np.isin(pattern.vertex_parts, [PARTS.index(name) for name in ("head", *both("hand", "foot"))])
    return pattern.used & ~bare & (gaps < 0.03) & (aside < 0.01) & (hems > gaps + 0.015)


def _classify(source: Mhclo, pattern: Pattern, vertices: Array, anchors: Array) -> tuple[str, Array]:
    faces, parts = source.mesh.faces, pattern.vertex_parts[anchors]

    def whole(slot: str, label: int) -> tuple[str, Array]:
        return slot, np.full(len(faces), label, np.uint8)

    if (
        vertices[:, 2].max() < pattern.at("left_hip")[2] - 0.15
        and np.isin(parts, [PARTS.index(n) for n in both("foot")]).any()
    ):
        return whole("shoes", SHOES)
    if (
        vertices[:, 2].max() > pattern.at("head_top")[2] - 0.03
        and vertices[:, 2].min() > pattern.at("left_knee")[2]
        and not len(source.hides) > 1500
    ):
        return whole("hat" if source.words & {"hat", "hats", "cap", "helmet"} else "hair", HAIR)
    if (parts == PARTS.index("head")).mean() > 0.6:
        return whole("face", FACE)
    lower = _lower_garment(source, pattern, vertices, anchors)
    skirted = vertices[:, 2].min() < pattern.at("left_hip")[2] - 0.25
    slot = "bottom" if lower.all() else "outfit" if lower.any() or skirted else "top"
    return slot, np.where(lower, BOTTOM, TOP).astype(np.uint8)


def _lower_garment(source: Mhclo, pattern: Pattern, vertices: Array, anchors: Array) -> Array:
    """(F,) which faces are trousers or a skirt. What hangs from the chest is a top, unless it parts into legs."""
    faces, hip = source.mesh.faces, pattern.at("left_hip")[2]
    centres = vertices[faces].mean(axis=1)
    areas = np.linalg.norm(np.cross(*(vertices[faces[:, 1:]] - vertices[faces[:, :1]]).swapaxes(0, 1)), axis=1) / 2
    low = (centres[:, 2] < hip + 0.13) & (pattern.arms.weight[anchors[faces[:, 0]]] < 0.5)
    # A skirt's cloth crosses from leg to leg below the crotch, and that of trousers does not.
    crossing = (np.ptp(np.sign(vertices[faces, 0]), axis=1) > 0) & (centres[:, 2] < hip - 0.2)
    pieces = components(faces)

    def share(groups: Array, chosen: Array) -> Array:
        return (np.bincount(groups, areas * chosen) / np.maximum(np.bincount(groups, areas), 1e-12))[groups]

    lower = share(pieces, low) > 0.8
    legged = ~lower & (share(pieces, centres[:, 2] < hip - 0.25) > 0.05) & (share(pieces, crossing) == 0)
    islands = pieces if source.mesh.uv is None else uv_islands(faces, source.mesh.uv)
    lowness = share(islands, low)
    lower |= legged & np.where(np.abs(lowness - 0.5) > 0.25, lowness > 0.5, low & (centres[:, 2] < hip + 0.08))
    # Buttons, pockets and belts belong to the garment that they are nearest to.
    large = np.bincount(pieces, areas)[pieces] > min(0.06, areas.sum() / (pieces.max() + 2))
    nearest = lower[large][KDTree(centres[large]).query(centres)[1]]
    return np.where(large, lower, share(pieces, nearest) > 0.5)
