"""The T-pose that all bodies and motions are related through: facing -Y, with straight limbs and the palms down."""

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array, unit
from virtualdome.bodies.body import Body
from virtualdome.bodies.skeleton import SIDES

X, Y, Z = np.eye(3)


def t_pose(body: Body) -> Array:
    """(J, 3, 3) each bone's rotation from the body's rest pose to the T-pose."""

    def turn(rest: list[Array], wanted: list[Array]) -> Array:
        """Match the first direction exactly, and the second as nearly as that allows."""
        return Rotation.align_vectors(wanted, unit(rest), weights=[np.inf, 1])[0].as_matrix()

    own = {}
    for side, outward in zip(SIDES, (X, -X)):
        at = {name.removeprefix(f"{side}_"): joint for name, joint in zip(body.joint_names, body.joints[0])}
        hinge, wanted = np.cross(at["elbow"] - at["shoulder"], Y), [outward, np.cross(outward, Y)]
        own[f"{side}_shoulder"] = turn([at["elbow"] - at["shoulder"], hinge], wanted)
        own[f"{side}_elbow"] = turn([at["wrist"] - at["elbow"], hinge], wanted)
        if "middle1" in at:
            own[f"{side}_wrist"] = turn([at["middle1"] - at["wrist"], at["pinky1"] - at["index1"]], [outward, Y])
        own[f"{side}_hip"] = turn([at["hip"] - at["knee"], Y], [Z, Y])
        own[f"{side}_knee"] = turn([at["knee"] - at["ankle"], Y], [Z, Y])
        own[f"{side}_ankle"] = np.eye(3)
    stance = np.tile(np.eye(3), (len(body.parents), 1, 1))
    for bone, name in enumerate(body.joint_names):
        stance[bone] = own.get(name, stance[body.parents[bone]])
    return stance
