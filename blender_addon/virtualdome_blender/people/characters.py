"""The artist's own characters as actors in crowds."""

from dataclasses import replace
from typing import Any

import numpy as np

from virtualdome.casting.figure import Actor
from virtualdome.surface import join
from virtualdome.wardrobe.piece import Piece
from virtualdome_blender.blend.gathering import Gatherer
from virtualdome_blender.datablocks import metres


def actor_of(armature: Any, scene: Any, gatherer: Gatherer) -> Actor:
    """At rest, as it would render; also if the original is hidden."""
    rig = gatherer.rigs.of(armature) if armature.type == "ARMATURE" else None
    if rig is None:
        raise ValueError(f"{armature.name!r} is not a humanoid armature")
    parts = sorted(
        {*rig.meshes, *(own for own in armature.children_recursive if own.type == "MESH")}, key=lambda own: own.name
    )
    parts = [own for own in parts if not own.hide_render] or parts
    surfaces, weights = [], []
    for placed in parts:
        skins: list[Any] = []
        found = gatherer.gather_alone(scene, placed, lambda mesh: skins.append(rig.weights(placed, mesh)))  # noqa: B023
        matrix = rig.to_body(placed) @ np.diag([1 / metres(scene)] * 3 + [1])
        for surface in (own for someone in found.people.values() for own in someone.surfaces):
            if skins and len(skins[0]) == len(surface.vertices):
                surfaces.append(replace(surface, sharp=None).moved(matrix[:3, :3], matrix[:3, 3]))
                weights.append(skins[0])
    if not surfaces:
        raise ValueError(f"{armature.name!r} has no mesh that is labelled as a person")
    outfit = Piece(join(surfaces), np.concatenate(weights), np.zeros(0, int))
    return Actor(rig.body, rig.shape, outfit, np.zeros((len(rig.carriers), 3)), armature.name)
