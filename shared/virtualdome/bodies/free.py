"""The free body, which needs no licence and no download."""

from functools import cache

import numpy as np

from virtualdome.arrays import Array
from virtualdome.bodies.body import Body
from virtualdome.files import read_arrays
from virtualdome_assets import FREE_BODY

ATLAS = "makehuman-hm08"
SKIN_VERTICES = 13380  # The first ones; helper geometry follows.


@cache
def free_body() -> Body:
    """Its first 19,158 vertices are MakeHuman's base mesh, with the helper geometry that no face uses."""
    baked = read_arrays(FREE_BODY, limit_mb=16)
    weights = baked["weights"].astype(np.float32)
    return Body(
        atlas=ATLAS,
        vertices=np.concatenate([baked["template"][None], baked["components"]], dtype=np.float32),
        joints=baked["joints"].astype(float),
        landmarks=dict(zip(baked["landmark_names"].tolist(), baked["landmarks"].swapaxes(0, 1).astype(float))),
        joint_names=tuple(baked["joint_names"].tolist()),
        parents=baked["parents"],
        weights=weights / weights.sum(axis=1, keepdims=True),
        faces=baked["faces"].astype(np.int32),
        uv=baked["uv"],
        marks=dict(zip(baked["mark_names"].tolist(), baked["marks"] / np.float32(255))),
        population=baked["population"].astype(float),
        femininity=baked["femininity"].astype(float),
    )


def carried_over(points: Array, bone: str, theirs: Array) -> Array:
    """Points by the free body's head or ankle, at the same place in the box around another body's vertices there."""
    free = free_body()
    following = free.weights[:SKIN_VERTICES, np.isin(free.joint_names, (bone, bone.replace("ankle", "foot")))]
    ours = free.vertices[0, :SKIN_VERTICES][following.sum(axis=1) > 0.5]
    return theirs.min(axis=0) + (points - ours.min(axis=0)) / np.ptp(ours, axis=0) * np.ptp(theirs, axis=0)
