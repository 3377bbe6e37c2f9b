"""Motion files onto the people of a scene."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from virtualdome.bodies.free import free_body
from virtualdome.errors import InputError
from virtualdome.motion import read_event
from virtualdome.motion.source import Source
from virtualdome.retargeting import retarget
from virtualdome_blender.datablocks import metres
from virtualdome_blender.people.animation import bake
from virtualdome_blender.people.avatars import add_avatar
from virtualdome_blender.people.humanoids import humanoid_of
from virtualdome_blender.people.rigs import rig_of


def import_motion(scene: Any, sources: Sequence[Source], armatures: Sequence[Any] = ()) -> list[Any]:
    """The files share one space and clock. Their people go to the `armatures` in turn, or else each to a new avatar.
    It starts at the scene's first frame, and plays at its own speed. Returns the armatures."""
    for armature in armatures:
        if not humanoid_of(armature.data):
            cause = "is not recognisably a humanoid; name its bones as Mixamo, Rigify, Unreal or VRM do"
            raise InputError(f"Armature {armature.name!r}", cause)
    event = read_event(sources)
    performance = retarget(event, free_body())
    clips = [clip for clip in performance.clips if (clip.frames >= performance.lead_in).any()]
    if not clips:
        raise InputError(sources[0].file, "no frame has enough joints to pose a body")
    if len(clips) > 200:
        raise InputError(sources[0].file, f"has {len(clips)} people, over the limit of 200")
    fps = scene.render.fps / scene.render.fps_base
    pace = 1.0 if abs(fps / event.fps - 1) < 0.002 else fps / event.fps
    alone = not any(own.animation_data and own.animation_data.action for own in scene.objects if own not in armatures)
    armatures = armatures or [add_avatar(scene, pose=False) for _ in clips]
    rigs = [rig for armature in armatures if (rig := rig_of(armature, metres(scene)))]
    last = scene.frame_start
    for index, rig in enumerate(rigs):
        clip = clips[index % len(clips)]
        times = (clip.frames - performance.lead_in) * pace
        # A faster file gives the pose nearest to each frame. A slower one gives all of its own, between the frames.
        order = np.argsort(np.abs(times - times.round()) + 9 * (times < 0), kind="stable")[: (times >= 0).sum()]
        rows = order[np.unique(times.round()[order], return_index=True)[1]]
        frames = scene.frame_start + (times[rows].round() if pace < 0.51 else times[rows])
        bake(rig, replace(clip, frames=clip.frames[rows], states=clip.states[rows]), frames, sources[0].file.stem)
        last = max(last, round(frames[-1]))
    scene.frame_end = last if alone else max(last, scene.frame_end)
    scene.frame_set(scene.frame_current)
    return [rig.armature for rig in rigs]
