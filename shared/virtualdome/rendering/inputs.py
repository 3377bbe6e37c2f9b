"""Reading what a recipe names: its cameras, its set and its people. Errors in the recipe's own values name `source`."""

from pathlib import Path

import numpy as np

from virtualdome.bodies import read_body
from virtualdome.casting.coverage import coverage_of
from virtualdome.casting.crowd import Crowd
from virtualdome.casting.repertoire import repertoire
from virtualdome.casting.replay import Replay
from virtualdome.errors import InputError, reading
from virtualdome.motion import read_event
from virtualdome.recipe import DOME_SIZE, Cameras, Recipe
from virtualdome.retargeting import retarget
from virtualdome.rig import read_rig, unknown_size
from virtualdome.rig.builtin import builtin_rig
from virtualdome.rig.camera import Camera
from virtualdome.rig.geodesic import APOTHEM, CENTRE
from virtualdome.rig.world import World
from virtualdome.sets import Set
from virtualdome.sets.dome import build_dome
from virtualdome.sets.real_room import build_real_room
from virtualdome.shading.footage import find_footage, footage_size
from virtualdome.wardrobe.library import read_library


def rig_of(settings: Cameras) -> list[Camera]:
    def size_of(name: str) -> tuple[int, int]:
        if settings.resolution or not settings.plates:
            return settings.resolution or unknown_size(name)
        # A camera that is not selected needs no plate, and its size does not matter.
        return footage_size(find_footage(settings.plates, name)) if name in (settings.select or [name]) else DOME_SIZE

    if settings.calibration is None:
        return builtin_rig()
    return read_rig(settings.calibration, World(settings.unit, settings.up, settings.floor), size_of)


def is_panoptic(rig: list[Camera]) -> bool:
    """Its cameras are of the dome's kinds, and on its walls. Other rooms use its file format too."""
    return all(camera.kind and abs(np.linalg.norm(camera.centre - CENTRE) - APOTHEM) < 0.4 for camera in rig)


def scene_kind(recipe: Recipe, rig: list[Camera]) -> str:
    """Real plates from any rig but a Panoptic one are of some other room, which a dome's walls would mislabel."""
    described = recipe.scene.floor or recipe.scene.proxies
    return recipe.scene.kind or ("plates" if described or (recipe.cameras.plates and not is_panoptic(rig)) else "dome")


def set_of(recipe: Recipe, rig: list[Camera], source: Path | str) -> Set:
    with reading(source):
        if scene_kind(recipe, rig) == "dome":
            if recipe.scene.floor or recipe.scene.proxies:
                raise ValueError('scene.floor and scene.proxies describe a real room; remove kind = "dome"')
            return build_dome(rig)
        if not recipe.cameras.plates and recipe.render.engine != "none":
            raise ValueError("a real room needs cameras.plates")
        return build_real_room(rig, recipe.scene)


def output_size(camera: Camera, recipe: Recipe, panoptic: bool) -> tuple[int, int]:
    """By default the paper's size for a Panoptic rig, and for any other the camera's own shape, 288 across."""
    if recipe.cameras.size or panoptic:
        return recipe.cameras.size or DOME_SIZE
    width, height = np.rint(np.array(camera.size) * min(DOME_SIZE) / min(camera.size)).astype(int).tolist()
    return width, height


def director_of(recipe: Recipe, scenery: Set, cameras: list[Camera], source: Path | str) -> Crowd | Replay:
    people = recipe.people
    body = read_body(people.body, people.uv)
    library = read_library(people.wardrobe, body, people.wardrobe_share)
    files = [people.replay] if people.replay else people.motion
    events = [read_event(sources) for sources in files]
    performances = [retarget(event, body) for event in events]
    for sources, performance in zip(files, performances):
        if not any(len(clip.frames) for clip in performance.clips):
            raise InputError(sources[0].file, "no frame has enough joints to pose a body")
    if not people.replay:
        with reading(source):
            coverage = coverage_of(scenery.space, cameras)
        return Crowd(
            body,
            library,
            performances or repertoire(body),
            people.range,
            scenery.space,
            coverage,
            recipe.seed,
            str(source),
        )
    if all((scenery.space.clearance(clip.states[:, 9:12]) < 0).all() for clip in performances[0].clips):
        raise InputError(
            people.replay[0].file, "happens outside the set; replay it with the calibration that it was recorded in"
        )
    return Replay(body, library, performances[0], recipe.seed)


def depth_unit_of(asked: float | None, scenery: Set, source: Path | str) -> float:
    """A unit in which 16 bits span the whole set: a millimetre if that is enough."""
    finest = float(np.linalg.norm(np.ptp(scenery.surface.vertices, axis=0))) / 65535
    if asked is not None and asked < finest:
        raise InputError(source, f"labels.depth_unit must be at least {1.01 * finest:.3g} for 16 bits to span this set")
    return asked or max(np.ceil(1000 * finest).item(), 1) / 1000
