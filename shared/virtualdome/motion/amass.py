"""AMASS sequences: SMPL's joint rotations, in metres with Z up.

SMPL's own skeleton needs a licence, so the rotations pose the free body's in the same T-pose.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.axes import FROM_Y_UP
from virtualdome.bodies.free import free_body
from virtualdome.bodies.skeleton import JOINTS, LIMB_KEYPOINTS, ORIENTED, PARENTS, both
from virtualdome.bodies.t_pose import t_pose
from virtualdome.motion.event import Event, named_track, require_within_limit
from virtualdome.motion.source import Source
from virtualdome.motion.stance import stand_up

BONES = 22  # which SMPL, SMPL-H and SMPL-X share
PELVIS, TO_HIPS = np.array([0, -0.23, 0.028]), np.array([0, -0.087, -0.016])  # about where SMPL has them at rest
STATURES = {"male": 1.04, "female": 0.97}  # over the mean adult's


def amass_event(arrays: dict[str, Array], source: Source) -> Event:
    poses, shifts = arrays["poses"], arrays["trans"]
    if poses.ndim != 2 or poses.shape[1] < 3 * BONES or shifts.shape != (len(poses), 3) or not len(poses):
        raise ValueError("AMASS needs `poses` of shape (frames, 66 or more), and `trans` of shape (frames, 3)")
    require_within_limit(len(poses))
    fps = source.fps or float(arrays.get("mocap_framerate", arrays.get("mocap_frame_rate", np.array(0))))
    if not (fps > 0 and np.isfinite(poses).all()):
        raise ValueError("needs finite poses, and a `mocap_framerate`; or set `fps`")
    body, parents = free_body(), list(PARENTS[:BONES])
    offsets = np.einsum("jab,jb->ja", t_pose(body)[parents], body.joints[0, :BONES] - body.joints[0, parents])
    offsets = offsets @ FROM_Y_UP * STATURES.get(arrays.get("gender", np.array("")).astype(str).item(), 1)
    offsets[1:4] += TO_HIPS - offsets[[JOINTS.index(name) for name in both("hip")]].mean(axis=0)
    local = Rotation.from_rotvec(poses[:, : 3 * BONES].reshape(-1, 3)).as_matrix().reshape(-1, BONES, 3, 3)
    turns, places = [local[:, 0]], [shifts + PELVIS]
    for bone in range(1, BONES):
        places.append(places[parents[bone]] + turns[parents[bone]] @ offsets[bone])
        turns.append(turns[parents[bone]] @ local[:, bone])
    joints = {name: places[JOINTS.index(name)] for name in LIMB_KEYPOINTS}
    _, upright, shift = stand_up(joints, Source(source.file, 1.0, source.up or "z", source.floor))
    oriented = {name: upright @ turns[JOINTS.index(name)] @ FROM_Y_UP.T for name in ORIENTED}
    points = np.stack(list(joints.values()), axis=1) @ upright.T + shift
    return Event(fps, len(poses), [named_track(LIMB_KEYPOINTS, points, turns=oriented)])
