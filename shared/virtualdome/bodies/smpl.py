"""SMPL, SMPL-H and SMPL-X from the user's own files, turned from Y up to our axes."""

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from virtualdome.arrays import Array, ramp
from virtualdome.axes import FROM_Y_UP
from virtualdome.bodies.body import NO_ATLAS, Body
from virtualdome.bodies.free import SKIN_VERTICES, carried_over, free_body
from virtualdome.bodies.pickles import read_pickled_arrays
from virtualdome.bodies.skeleton import JOINTS, LANDMARKS, PARENTS, both
from virtualdome.errors import InputError, reading
from virtualdome.files import digest, read_arrays
from virtualdome.wavefront import read_obj

SHAPES, LIMIT_MB = 10, 2048
NAMES = {24: (*JOINTS[:22], *both("hand")), 52: JOINTS, 55: (*JOINTS[:22], "jaw", *both("eyeball"), *JOINTS[22:])}
# The vertices that the smplx package takes for keypoints, by the mesh's number of vertices.
_KEYS = ("nose", *both("eye", "ear", "big_toe", "small_toe", "heel"))
OFFICIAL = {
    6890: dict(zip(_KEYS, (332, 2800, 6260, 583, 4071, 3216, 6617, 3226, 6624, 3387, 6787))),
    10475: dict(zip(_KEYS, (9120, 9448, 9929, 6, 616, 5770, 8463, 5780, 8474, 8846, 8635))),
}
_ARRAYS = ("v_template", "shapedirs", "posedirs", "J_regressor", "weights", "kintree_table", "f")


def read_smpl(path: Path, uv_template: Path | None = None) -> Body:
    with reading(path):
        model = (
            read_arrays(path, LIMIT_MB, (*_ARRAYS, "vt", "ft"))
            if path.suffix.lower() == ".npz"
            else read_pickled_arrays(path, LIMIT_MB)
        )
        _require_layout(model)
        weights, faces = model["weights"].astype(np.float32), model["f"].astype(np.int32)
        count, names = len(weights), NAMES[weights.shape[1]]
        vertices = (
            np.concatenate([model["v_template"][None], model["shapedirs"].transpose(2, 0, 1)[:SHAPES]]) @ FROM_Y_UP.T
        )
        # A corrective weighs an entry of a joint's rotation matrix, so it turns on both sides of that matrix too.
        turned = np.kron(FROM_Y_UP, FROM_Y_UP) @ (FROM_Y_UP @ model["posedirs"]).reshape(3 * count, -1, 9).transpose(
            1, 2, 0
        )
        landmarks, marks = _features(vertices[0], weights, names)
        uv = model["vt"][model["ft"].astype(int)].astype(np.float32) if {"vt", "ft"} <= model.keys() else None
    uv = _template_uv(uv_template, faces) if uv_template else uv
    population = np.random.default_rng(0).normal(size=(2000, len(vertices) - 1)).clip(-2.3, 2.3)
    return Body(
        atlas=NO_ATLAS if uv is None else f"smpl-{digest(uv.round(4))[:8]}",
        vertices=vertices.astype(np.float32),
        joints=model["J_regressor"] @ vertices,
        landmarks={name: vertices[:, index] for name, index in landmarks.items()},
        joint_names=names,
        parents=np.append(-1, model["kintree_table"][0, 1:].astype(int)),
        weights=weights,
        faces=faces,
        uv=np.full((len(faces), 3, 2), -1, np.float32) if uv is None else uv,
        marks=marks,
        population=population,
        femininity=_femininity(
            path, population @ (vertices[1:, landmarks["head_top"], 2] - vertices[1:, landmarks["left_heel"], 2])
        ),
        correctives=turned.reshape(-1, 3 * count).astype(np.float32),
    )


def _require_layout(model: dict[str, Array]) -> None:
    if missing := [key for key in _ARRAYS if key not in model]:
        raise ValueError(f"is no SMPL, SMPL-H or SMPL-X model: it lacks {', '.join(missing)}")
    if model["weights"].ndim != 2 or model["weights"].shape[1] not in NAMES:
        raise ValueError("its weights are not for 24, 52 or 55 joints")
    count, joints = model["weights"].shape
    shapes = {
        "v_template": (count, 3),
        "posedirs": (count, 3, 9 * joints - 9),
        "J_regressor": (joints, count),
        "kintree_table": (2, joints),
    }
    for key, shape in (
        shapes | {"shapedirs": (count, 3, model["shapedirs"].shape[-1]), "f": (len(model["f"]), 3)}
    ).items():
        if model[key].shape != shape or not np.isfinite(model[key]).all():
            raise ValueError(
                f"{key} must hold finite numbers in the shape {shape}, and has the shape {model[key].shape}"
            )
    parents = model["kintree_table"][0, 1:]
    if tuple(parents[:21]) != PARENTS[1:22] or (parents > np.arange(joints - 1)).any():
        raise ValueError("its kintree_table is not SMPL's")
    if not 0 <= model["f"].min() <= model["f"].max() < count or model.get("ft", np.zeros(1)).max() >= len(
        model.get("vt", [0])
    ):
        raise ValueError("a face refers to a vertex that is not there")


def _template_uv(path: Path, faces: Array) -> Array:
    """The template's UVs for these faces, which it may list in another order or from another corner."""
    template = read_obj(path)
    ours, theirs = (np.lexsort(np.sort(own, axis=1).T) for own in (faces, template.faces))
    if template.uv is None or not np.array_equal(np.sort(faces[ours], axis=1), np.sort(template.faces[theirs], axis=1)):
        raise InputError(path, "is not this body's mesh with texture coordinates")
    corners = (faces[ours][:, :, None] == template.faces[theirs][:, None]).argmax(axis=2)
    uv = np.empty_like(template.uv)
    uv[ours] = np.take_along_axis(template.uv[theirs], corners[..., None], axis=1)
    return uv


def _features(template: Array, weights: Array, names: tuple[str, ...]) -> tuple[dict[str, int], dict[str, Array]]:
    """Landmark vertices, and the marks of a face. The models have neither, so they are carried over from the free body,
    to the same place in the box around the head or foot."""
    free = free_body()

    def carried(points: Array, bone: str) -> Array:
        bones = {"head": ("head", "jaw", *both("eyeball"))}.get(bone, (bone, bone.replace("ankle", "foot")))
        theirs = template[weights[:, np.isin(names, bones)].sum(axis=1) > 0.5]
        if not len(theirs):
            raise ValueError(f"no vertex follows its {bone}")
        return carried_over(points, bone, theirs)

    tree = KDTree(template)
    landmarks = {name: int(tree.query(carried(free.landmarks[name][0], bone))[1]) for name, bone in LANDMARKS.items()}
    landmarks |= OFFICIAL.get(len(template), {})
    face = carried(free.vertices[0, :SKIN_VERTICES], "head")
    gaps, nearest = KDTree(face + template[landmarks["nose"]] - carried(free.landmarks["nose"][0], "head")).query(
        template
    )
    eyes = np.linalg.norm(template[:, None] - template[[landmarks[name] for name in both("eye")]], axis=2).min(axis=1)
    marks = {name: free.marks[name][nearest] * (gaps < 0.015) for name in ("lips", "brows")}
    return landmarks, marks | {"iris": ramp(eyes, 0.009, 0.004).astype(np.float32)}


def _femininity(path: Path, statures: Array) -> Array:
    """By the file's name. With a neutral model, the shorter half are dressed as women."""
    words = [*path.stem.lower().replace("-", "_").split("_"), path.parent.name.lower()]
    known = [word[0] == "f" for word in words if word in ("female", "f", "male", "m")]
    return np.full(len(statures), float(known[0])) if known else 1.0 * (statures < 0)
