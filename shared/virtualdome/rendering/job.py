"""A recipe with all its inputs read and checked: everything that a worker needs to make any instant."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from tqdm import tqdm

from virtualdome import __version__
from virtualdome.arrays import Array
from virtualdome.bodies.free import free_body
from virtualdome.bodies.skeleton import PARTS
from virtualdome.casting.crowd import Crowd
from virtualdome.casting.repertoire import repertoire
from virtualdome.casting.replay import Replay
from virtualdome.dataset import FORMAT, Header
from virtualdome.errors import InputError, reading
from virtualdome.files import fingerprint
from virtualdome.motion import read_event
from virtualdome.recipe import DEFAULT_INSTANTS, Recipe
from virtualdome.retargeting import retarget
from virtualdome.rig import read_rig, select_cameras
from virtualdome.rig.builtin import builtin_rig
from virtualdome.rig.camera import Camera
from virtualdome.sets import Set
from virtualdome.sets.dome import build_dome
from virtualdome.shading.composite import Plate
from virtualdome.shading.engines import ENGINES
from virtualdome.shading.footage import find_footage, read_footage
from virtualdome.shading.plates import real_plate
from virtualdome.shading.stage import Darkroom, Stage
from virtualdome.surface import Surface
from virtualdome.tracing.groups import group_of_class


@dataclass(frozen=True, eq=False)
class Job:
    recipe: Recipe  # with its defaults filled in
    instants: int
    scenery: Set
    calibrated: dict[str, Camera]  # the selected cameras, at their own size
    cameras: list[Camera]  # and at the output's
    footage: dict[str, Path]
    director: Crowd | Replay
    groups: dict[str, list[str]]
    group_of_class: Array
    depth_unit: float
    open_stage: Callable[[Surface], Stage]

    def header(self) -> Header:
        def plain(paths: Callable[[Path], str]) -> Any:
            return msgspec.json.decode(msgspec.json.encode(self.recipe, enc_hook=paths))

        def content(path: Path) -> str:
            return " ".join(map(fingerprint, self.footage.values() if path == self.recipe.cameras.plates else [path]))

        inputs, body = plain(content), self.director.body
        del inputs["instants"], inputs["render"]["device"]
        inputs["labels"]["groups"] = [[name, members] for name, members in self.groups.items()]
        versions = {"virtualdome": __version__} | {name: version(name) for name in ("numpy", "numba", "scipy")}
        return Header(
            FORMAT,
            list(self.scenery.classes),
            self.groups,
            self.depth_unit,
            body.atlas,
            list(PARTS),
            list(body.joint_names),
            list(self.calibrated),
            plain(str),
            inputs,
            versions,
        )

    def plate(self, camera: Camera, darkroom: Darkroom) -> Plate:
        if camera.name not in self.footage:
            return Plate(darkroom.plate(camera).reshape(-1, 3), np.ones(3, np.float32))
        path, calibrated, fit = self.footage[camera.name], self.calibrated[camera.name], self.recipe.cameras.fit

        def make() -> Array:
            plate = real_plate(read_footage(path, calibrated, camera.size, fit), darkroom.plate(camera))
            return np.vstack([plate.gain, plate.light])

        rows = darkroom.remembered("real-plate", (fingerprint(path), camera.key, calibrated.size), make)
        return Plate(rows[1:], rows[0])

    def warm(self) -> None:
        """Put the plates and probes in the cache, with all cores and a progress bar, before the workers need them."""
        if engine := ENGINES.get(self.recipe.render.engine):
            darkroom = Darkroom(self.scenery.surface, self.open_stage)
            for camera in tqdm(self.cameras, desc="plates", unit="camera", delay=1):
                self.plate(camera, darkroom)
            engine(self.scenery, darkroom, self.recipe.render)


def plan(recipe: Recipe, open_stage: Callable[[Surface], Stage], source: Path | str = "recipe") -> Job:
    """Read every input. Errors in the recipe's own values name `source`."""
    own = recipe.cameras
    rig = read_rig(own.calibration) if own.calibration else builtin_rig()
    scenery = build_dome(rig, own.calibration or source)
    groups = recipe.labels.groups or {name: list(members) for name, members in scenery.groups.items()}
    with reading(f"{source}: cameras.select"):
        calibrated = {camera.name: camera for camera in select_cameras(rig, own.select)}
    with reading(f"{source}: labels.groups"):
        table = group_of_class(groups, scenery.classes)
    depth_unit = _depth_unit(recipe.labels.depth_unit, scenery, source)
    footage = {name: find_footage(own.plates, name) for name in calibrated} if own.plates else {}
    director = _director(recipe, scenery, source)
    instants = recipe.instants or (director.performance.frames if isinstance(director, Replay) else DEFAULT_INSTANTS)
    resolved = replace(
        recipe,
        instants=instants,
        cameras=replace(own, select=list(calibrated)),
        people=recipe.people if recipe.people.replay else replace(recipe.people, count=recipe.people.range),
        labels=replace(recipe.labels, groups=groups, depth_unit=depth_unit),
    )
    cameras = [camera.resized(own.size, own.fit) for camera in calibrated.values()]
    return Job(
        resolved, instants, scenery, calibrated, cameras, footage, director, groups, table, depth_unit, open_stage
    )


def _director(recipe: Recipe, scenery: Set, source: Path | str) -> Crowd | Replay:
    body, people = free_body(), recipe.people
    files = [people.replay] if people.replay else people.motion
    events = [read_event(paths) for paths in files]
    performances = [retarget(event, body) for event in events]
    for paths, performance in zip(files, performances):
        if not any(len(clip.frames) for clip in performance.clips):
            raise InputError(paths[0], "no frame has enough joints to pose a body")
    if not people.replay:
        return Crowd(body, performances or repertoire(body), people.range, scenery.space, recipe.seed, str(source))
    if all((scenery.space.clearance(clip.states[:, 9:12]) < 0).all() for clip in performances[0].clips):
        raise InputError(
            people.replay[0], "happens outside the set; replay it with the calibration that it was recorded in"
        )
    return Replay(body, performances[0], recipe.seed)


def _depth_unit(asked: float | None, scenery: Set, source: Path | str) -> float:
    """A unit in which 16 bits span the whole set: a millimetre if that is enough."""
    finest = float(np.linalg.norm(np.ptp(scenery.surface.vertices, axis=0))) / 65535
    if asked is not None and asked < finest:
        raise InputError(source, f"labels.depth_unit must be at least {1.01 * finest:.3g} for 16 bits to span this set")
    return asked or max(np.ceil(1000 * finest).item(), 1) / 1000
