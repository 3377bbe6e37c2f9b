"""glTF and OBJ files with their materials."""

from pathlib import Path
from typing import Any

import numpy as np

from virtualdome.arrays import Array
from virtualdome.errors import reading
from virtualdome.files import require_within

MESH_SUFFIXES = (".obj", ".glb", ".gltf")


def read_scene(path: Path) -> Any:
    """As a scene of trimesh's."""
    import trimesh

    with reading(path):
        require_within(path.stat().st_size, 512)
        try:
            return trimesh.load_scene(path, process=False)
        except (IndexError, KeyError, TypeError, AssertionError) as error:
            raise ValueError(f"not a mesh, or truncated ({error})") from error


def texture_of(mesh: Any, mode: str = "RGB") -> Array | None:
    """(h, w, channels) sRGB."""
    material = getattr(mesh.visual, "material", None)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    return None if image is None or min(image.size) <= 2 else np.array(image.convert(mode))
