"""What is scanned: a texture on a body in the T-pose, or any mesh with its own texture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.axes import FROM_Y_UP
from virtualdome.bodies.body import NO_ATLAS, Body, Parameters, skin
from virtualdome.bodies.t_pose import t_pose
from virtualdome.classes import SKIN
from virtualdome.errors import InputError, reading
from virtualdome.images import IMAGE_SUFFIXES, read_photo
from virtualdome.mesh_files import MESH_SUFFIXES, read_scene, texture_of
from virtualdome.surface import Surface, patch
from virtualdome.wardrobe.textures import Texture, material_of, reduced


@dataclass(frozen=True, eq=False)
class Avatar:
    surface: Surface
    texture: Array  # (h, w, 3) sRGB, at its own size
    atlas: str


def read_avatar(path: Path, body: Body) -> Avatar:
    if path.suffix.lower() in MESH_SUFFIXES:
        return _textured(*_read_mesh(path), atlas="mesh")
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(path, f"is neither an image nor a textured mesh ({', '.join(MESH_SUFFIXES)})")
    if body.atlas == NO_ATLAS:
        raise InputError(path, "needs the body's UV template; give --uv")
    return on_body(read_photo(path), body)


def on_body(texture: Array, body: Body) -> Avatar:
    stance = t_pose(body)
    pose = Rotation.from_matrix(stance[np.maximum(body.parents, 0)].swapaxes(1, 2) @ stance).as_rotvec()
    legs = np.isin(
        body.bone_parts,
        body.bone_parts[[body.bone(f"{s}_{j}") for s in ("left", "right") for j in ("hip", "knee", "ankle")]],
    )
    pose[legs] = 0  # The legs stay apart, so that their inner sides can be seen.
    transforms = body.transforms(Parameters(np.zeros(len(body.joints) - 1), pose, np.zeros(3)))
    used, faces = np.unique(body.faces, return_inverse=True)
    return _textured(
        skin(body.vertices[0], body.weights, transforms)[used], faces.reshape(-1, 3), body.uv, texture, body.atlas
    )


def _textured(vertices: Array, faces: Array, uv: Array, texture: Array, atlas: str) -> Avatar:
    material = material_of(Texture(reduced(texture)))
    return Avatar(patch(vertices, faces, SKIN, np.ones(3), material, texture_uv=uv), texture, atlas)


def _read_mesh(path: Path) -> tuple[Array, Array, Array, Array]:
    """These formats have Y up. Several materials are packed into one texture."""
    with reading(path):
        mesh = read_scene(path).to_mesh()
    image, uv = texture_of(mesh), getattr(mesh.visual, "uv", None)
    if image is None or uv is None:
        raise InputError(path, "has no texture coordinates, or no texture beside it")
    return mesh.vertices @ FROM_Y_UP.T, mesh.faces, uv[mesh.faces], image
