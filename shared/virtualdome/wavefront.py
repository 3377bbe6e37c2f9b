"""OBJ meshes with their vertices in the file's own order, which MakeHuman's and SMPL's files refer to."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from virtualdome.arrays import Array
from virtualdome.errors import reading
from virtualdome.files import read_text


@dataclass(frozen=True, eq=False)
class Obj:
    vertices: Array  # (V, 3)
    faces: Array  # (F, 3) int32
    uv: Array | None  # (F, 3, 2) float32, if every corner has one


def read_obj(path: Path, group: str | None = None) -> Obj:
    """Polygons become fans of triangles. With a `group`, only its faces are kept."""
    points: dict[str, list[list[str]]] = {"v": [], "vt": []}
    corners: list[list[int]] = []
    current = None
    with reading(path):
        for number, line in enumerate(read_text(path, limit_mb=256).splitlines(), start=1):
            kind, *values = line.partition("#")[0].split() or [""]
            if len(values) < {"v": 3, "vt": 2, "f": 3}.get(kind, 0):
                raise ValueError(f"line {number} is incomplete; is the file truncated?")
            if kind in points:
                points[kind].append(values[: 3 if kind == "v" else 2])
            elif kind == "g":
                current = " ".join(values)
            elif kind == "f" and group in (None, current):
                polygon = [[int(index or 0) for index in [*value.split("/"), ""][:2]] for value in values]
                polygon = [
                    [i + len(own) if i < 0 else i - 1 for i, own in zip(pair, points.values())] for pair in polygon
                ]
                corners += [polygon[k] for second in range(1, len(polygon) - 1) for k in (0, second, second + 1)]
        if not corners:
            raise ValueError("has no faces")
        vertices, uvs = np.array(points["v"], float), np.array(points["vt"], np.float32)
        if max(map(max, corners)) >= 2**31 or min(map(min, corners)) < -1:
            raise ValueError("a face refers to a vertex that is not there")
        faces, uv_faces = np.array(corners, np.int32).T.reshape(2, -1, 3)
        if faces.min() < 0 or faces.max() >= len(vertices) or uv_faces.max() >= len(uvs):
            raise ValueError("a face refers to a vertex that is not there; is the file truncated?")
        if not (np.isfinite(vertices).all() and np.isfinite(uvs).all()):
            raise ValueError("holds a value that is not a finite number")
    return Obj(vertices, np.ascontiguousarray(faces), uvs[uv_faces] if uv_faces.min() >= 0 else None)
