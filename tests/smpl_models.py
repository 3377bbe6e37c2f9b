"""Small models in SMPL's official layouts, made from the free body, as the real ones need a licence."""

import pickle
import sys
import types

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from samples import write_obj
from virtualdome.arrays import clusters
from virtualdome.axes import FROM_Y_UP
from virtualdome.bodies.body import Parameters, skin
from virtualdome.bodies.t_pose import t_pose

# Which of the free body's bones stands for each of the model's.
BONES = {"smpl": [*range(22), 25, 40], "smplh": [*range(52)], "smplx": [*range(22), 15, 15, 15, *range(22, 52)]}


def model_arrays(body, kind):
    """In the T-pose with Y up, and its origin near the chest. Also gives the corners' UVs."""
    stance, bones = t_pose(body), BONES[kind]
    pose = Rotation.from_matrix(stance[np.maximum(body.parents, 0)].swapaxes(1, 2) @ stance).as_rotvec()
    shapes, joints = [], []
    for shape in np.eye(25)[:11, 1:]:
        transforms = body.transforms(Parameters(shape, pose, np.array([0, 0, -1.16])))
        rest, centres = (np.tensordot(np.append(1, shape), basis, 1) for basis in (body.vertices, body.joints))
        shapes.append(skin(rest, body.weights, transforms)[:13380] @ FROM_Y_UP)
        joints.append((np.einsum("jab,jb->ja", transforms[..., :3], centres) + transforms[..., 3])[bones] @ FROM_Y_UP)
    kept, merged = clusters(shapes[0], 0.012)
    whole = (body.faces < 13380).all(axis=1)
    faces, uv = merged[body.faces[whole]], body.uv[whole]
    distinct = np.unique(np.sort(faces, axis=1), axis=0, return_index=True)[1]
    distinct = distinct[(np.diff(np.sort(faces[distinct], axis=1)) > 0).all(axis=1)]
    shapes = np.array(shapes)[:, kept]
    regressor = np.zeros((len(bones), len(kept)))
    for row, joint in zip(regressor, joints[0]):
        near = np.argsort(np.linalg.norm(shapes[0] - joint, axis=1))[:200]
        row[near] = np.linalg.lstsq(np.c_[shapes[0, near], np.ones(200)].T, np.append(joint, 1), rcond=None)[0]
    owner = [bones.index(bone) if bone in bones else 20 + (bone >= 37) for bone in range(52)]
    parents = [2**32 - 1] + [
        owner[body.parents[bone]] if bones.index(bone) == k else 15 for k, bone in enumerate(bones)
    ][1:]
    arrays = {
        "v_template": shapes[0],
        "shapedirs": (shapes[1:] - shapes[0]).transpose(1, 2, 0),
        "posedirs": np.random.default_rng(0).normal(0, 2e-4, (len(kept), 3, 9 * len(bones) - 9)).astype(np.float32),
        "J_regressor": regressor,
        "weights": body.weights[kept] @ np.eye(len(bones))[owner],
        "kintree_table": np.array([parents, range(len(bones))], np.uint32),
        "f": faces[distinct].astype(np.uint32),
    }
    return arrays, uv[distinct]


def write_pickle(path, arrays, protocol=2):
    """With chumpy's arrays and a sparse regressor, as the official pickles have."""
    module = sys.modules["chumpy"] = sys.modules["chumpy.ch"] = types.ModuleType("chumpy.ch")
    module.Ch = type("Ch", (), {"__module__": "chumpy.ch"})
    leaf = module.Ch()
    leaf.x, leaf._dirty_vars = np.asfortranarray(arrays["shapedirs"]), set()
    table = arrays | {"shapedirs": leaf, "J_regressor": sparse.csc_matrix(arrays["J_regressor"]), "bs_style": "lbs"}
    path.write_bytes(pickle.dumps(table, protocol))
    del sys.modules["chumpy"], sys.modules["chumpy.ch"]
    return path


def write_template(path, arrays, uv):
    """With its faces in another order, and from another corner."""
    return write_obj(path, arrays["v_template"], np.roll(arrays["f"][::-1], 1, axis=1), np.roll(uv[::-1], 1, axis=1))
