"""A body's skeleton as the solver sees it: a chain of links in the T-pose, driven by the anatomical freedoms."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array, unit
from virtualdome.bodies.body import Body, shaped
from virtualdome.bodies.skeleton import FINGERS, KEYPOINTS, ORIENTED, SIDES
from virtualdome.bodies.t_pose import t_pose
from virtualdome.retargeting.freedoms import FREEDOMS, SWING, X, Y, Z
from virtualdome.retargeting.solver import Chain

# Markers are the keypoints, then the X and Z axes of each ORIENTED bone.
MARKERS = len(KEYPOINTS) + 2 * len(ORIENTED)


@dataclass(frozen=True, eq=False)
class Puppet:
    body: Body
    stance: Array  # (J, 3, 3) each bone's rotation from the body's rest pose to the T-pose
    link_bones: Array  # (L,)
    offsets: Array  # (1 + B, L, 3) from each link's parent
    points: Array  # (1 + B, P, 3) from each point's link
    chain: Chain  # of the mean shape

    def of_shape(self, shape: Array) -> Chain:
        return self.chain._replace(offsets=shaped(self.offsets, shape), points=shaped(self.points, shape))

    def pose(self, roots: Array, angles: Array) -> Array:
        """(T, J, 3) the body's axis-angle pose, from (T, 3, 3) root rotations and (T, D) angles."""
        chain, parents = self.chain, self.body.parents
        drive = np.zeros((len(FREEDOMS), len(self.link_bones), 3))
        np.add.at(drive, (chain.term_freedoms, chain.term_links), chain.term_axes)
        links = Rotation.from_rotvec(np.tensordot(angles, drive, axes=1).reshape(-1, 3)).as_matrix()
        turns = np.tile(np.eye(3), (len(angles), len(parents), 1, 1))
        for bone, link in zip(self.link_bones, links.reshape(len(angles), -1, 3, 3).swapaxes(0, 1)):
            turns[:, bone] = turns[:, bone] @ link
        turns[:, 0] = roots
        local = self.stance[np.maximum(parents, 0)].swapaxes(1, 2) @ turns @ self.stance
        return Rotation.from_matrix(local.reshape(-1, 3, 3)).as_rotvec().reshape(len(angles), -1, 3)

    def random_fingers(self, rng: np.random.Generator) -> Array:
        """(J, 3) a pose to add: each hand somewhere between open and a fist, and each finger a little different."""
        pose = np.zeros((len(self.stance), 3))
        for side, mirror in zip(SIDES, (1, -1)):
            grip, hand = rng.beta(1.3, 2.2), self.stance[self.body.bone(f"{side}_wrist")]
            for finger in FINGERS if f"{side}_index1" in self.body.joint_names else ():
                curl = np.clip(grip + rng.normal(0, 0.15), 0, 1) * 1.45 - 0.25
                axis = 0.4 * unit(Y * mirror + Z * mirror) if finger == "thumb" else Y * mirror
                pose[[self.body.bone(f"{side}_{finger}{n}") for n in (1, 2, 3)]] = np.outer(
                    [1, 1.1, 0.7], curl * axis @ hand
                )
        return pose


@cache
def puppet_of(body: Body) -> Puppet:
    stance, joints = t_pose(body), body.joints
    links = sorted({(0, SWING)} | {(body.bone(bone), f.stage) for f in FREEDOMS for bone in f.bones})
    bones = np.array([bone for bone, _ in links])
    last = {bone: link for link, (bone, _) in enumerate(links)}
    parents = np.array(
        [link - 1 if stage != SWING else last.get(body.parents[bone], -1) for link, (bone, stage) in enumerate(links)]
    )
    above = bones[np.maximum(parents, 0)]
    offsets = np.einsum("lab,slb->sla", stance[above], joints[:, bones] - joints[:, above])
    terms = [
        (links.index((body.bone(b), f.stage)), d, share * f.axis)
        for d, f in enumerate(FREEDOMS)
        for b, share in f.bones.items()
    ]

    points = []  # marker, link, share of the marker, and position basis
    for marker, (pair, ends) in enumerate(zip(body.anchors[0], body.anchors[1].transpose(1, 2, 0, 3))):
        carriers = dict(zip(pair, ends))
        points += [
            (marker, last[b], 1 / len(carriers), (end - joints[:, b]) @ stance[b].T) for b, end in carriers.items()
        ]
    for index, (name, axis) in enumerate((name, axis) for name in ORIENTED for axis in (X, Z)):
        points.append((len(KEYPOINTS) + index, last[body.bone(name)], 1.0, np.outer(np.eye(len(joints))[0], axis)))
    markers, point_links, shares, bases = map(np.array, zip(*points))
    descends = np.eye(len(links), dtype=bool)
    for link in range(1, len(links)):
        descends[link] |= descends[parents[link]]
    term_links, term_freedoms, term_axes = map(np.array, zip(*terms))
    chain = Chain(
        parents,
        offsets[0],
        term_links,
        term_freedoms,
        term_axes,
        markers,
        point_links,
        shares,
        bases[:, 0],
        descends,
        len(KEYPOINTS),
    )
    return Puppet(body, stance, bones, offsets, bases.swapaxes(0, 1), chain)
