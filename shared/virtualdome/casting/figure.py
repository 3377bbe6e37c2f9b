"""People. An actor has a shape and clothes, and a figure is an actor in one pose and place."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.bodies.body import Body, Parameters, shaped
from virtualdome.bodies.skeleton import KEYPOINTS, LIMB_KEYPOINTS
from virtualdome.retargeting.clip import Clip
from virtualdome.retargeting.puppet import puppet_of
from virtualdome.surface import Surface
from virtualdome.wardrobe import dress
from virtualdome.wardrobe.library import Library
from virtualdome.wardrobe.piece import Piece

CANDIDATES = 12
_LIMBS = [KEYPOINTS.index(name) for name in LIMB_KEYPOINTS]


@dataclass(frozen=True, eq=False)
class Person:
    """Someone who is part of a .blend."""

    id: int
    name: str
    surface: Surface  # in the world
    keypoints: Array | None = None  # if they have a skeleton
    parameters: Parameters | None = None  # if they are an avatar, and these give the keypoints


@dataclass(frozen=True, eq=False)
class Figure:
    id: int  # its value in instance.png
    body: Body
    parameters: Parameters
    surface: Surface  # in the world
    keypoints: Array  # (K, 3)
    name: str = ""  # the actor's

    def moved(self, translation: Array, yaw: float = 0.0) -> "Figure":
        """Turned about the world's Z axis by `yaw` radians, then moved."""
        turn, old = Rotation.from_rotvec([0, 0, yaw]), self.parameters
        pivot, pose = shaped(self.body.joints[:, 0], old.shape), old.pose.copy()
        pose[0] = (turn * Rotation.from_rotvec(pose[0])).as_rotvec()
        parameters = Parameters(old.shape, pose, turn.apply(pivot + old.translation) + translation - pivot)
        surface = self.surface.moved(turn.as_matrix(), translation)
        return replace(self, parameters=parameters, surface=surface, keypoints=turn.apply(self.keypoints) + translation)


@dataclass(frozen=True, eq=False)
class Actor:
    body: Body
    shape: Array
    outfit: Piece
    fingers: Array  # (J, 3)
    name: str = ""

    def perform(self, clip: Clip, row: int, identity: int) -> Figure:
        """The actor in one of the clip's poses, with the limbs where the clip's own shape has them."""
        body, fitted = self.body, clip.parameters(self.body, slice(row, row + 1))
        own = Parameters(self.shape, fitted.pose[0] + self.fingers, fitted.translation[0])
        keypoints = body.keypoints(own)
        shift = (body.keypoints(fitted)[0] - keypoints)[_LIMBS].mean(axis=0)
        own, rest = replace(own, translation=own.translation + shift), self.outfit.surface
        surface = replace(rest, vertices=body.posed(rest.vertices, self.outfit.weights, self.outfit.anchors, own))
        return Figure(identity, body, own, surface, keypoints + shift, self.name)


def draw_actor(body: Body, library: Library, clip: Clip, rng: np.random.Generator) -> Actor:
    """An adult with the clip's skeleton. Of a few drawn at random, it is the one whom that changes least."""
    drawn = rng.integers(len(body.population), size=CANDIDATES)
    shapes = clip.shape + body.population[drawn] @ clip.leeway.T
    best = int(np.linalg.norm(shapes - body.population[drawn], axis=1).argmin())
    outfit = dress(body, shapes[best], body.femininity[drawn[best]], rng, library)
    return Actor(body, shapes[best], outfit, puppet_of(body).random_fingers(rng))
