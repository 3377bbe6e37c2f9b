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
from virtualdome.bodies.skeleton import PARTS
from virtualdome.casting.crowd import Crowd
from virtualdome.casting.replay import Replay
from virtualdome.dataset import FORMAT, Header
from virtualdome.errors import InputError, reading
from virtualdome.files import fingerprint
from virtualdome.recipe import DEFAULT_INSTANTS, Recipe
from virtualdome.rendering.inputs import (
    depth_unit_of,
    director_of,
    is_panoptic,
    output_size,
    rig_of,
    scene_kind,
    set_of,
)
from virtualdome.rig import format_of, select_cameras
from virtualdome.rig.camera import Camera
from virtualdome.sets import Set
from virtualdome.sets.occluders import occluder_depths
from virtualdome.shading.composite import Plate
from virtualdome.shading.engines import ENGINES
from virtualdome.shading.footage import find_footage, named_after, read_footage
from virtualdome.shading.plates import real_plate, unmodelled_plate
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
    masks: dict[str, Path]
    director: Crowd | Replay
    groups: dict[str, list[str]]
    group_of_class: Array
    depth_unit: float
    open_stage: Callable[[Surface], Stage]

    def header(self) -> Header:
        def plain(paths: Callable[[Path], str]) -> Any:
            return msgspec.json.decode(msgspec.json.encode(self.recipe, enc_hook=paths))

        def content(path: Path) -> str:
            cameras = self.recipe.cameras
            parts = format_of(path).files(path) if path == cameras.calibration else [path]
            return " ".join(map(fingerprint, self.footage.values() if path == cameras.plates else parts))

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
            frames = read_footage(path, calibrated, camera.size, fit)
            plate = real_plate(frames, darkroom.plate(camera)) if self.scenery.modelled else unmodelled_plate(frames)
            return np.vstack([plate.gain, plate.light])

        rows = darkroom.remembered("real-plate", (fingerprint(path), camera.key, calibrated.size), make)
        return Plate(rows[1:], rows[0])

    def occluders(self, camera: Camera) -> Array:
        """(pixels,) the depths of what the camera's occluder mask shows, and infinite elsewhere."""
        if camera.name not in self.masks:
            return np.full(np.prod(camera.size), np.inf, np.float32)
        return occluder_depths(
            self.masks[camera.name], self.calibrated[camera.name], camera.size, self.recipe.cameras.fit
        )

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
    rig = rig_of(own)
    scenery = set_of(recipe, rig, source)
    groups = recipe.labels.groups or {name: list(members) for name, members in scenery.groups.items()}
    with reading(f"{source}: cameras.select"):
        calibrated = {camera.name: camera for camera in select_cameras(rig, own.select)}
    with reading(f"{source}: labels.groups"):
        table = group_of_class(groups, scenery.classes)
    depth_unit = depth_unit_of(recipe.labels.depth_unit, scenery, source)
    panoptic = is_panoptic(rig)
    cameras = [camera.resized(output_size(camera, recipe, panoptic), own.fit) for camera in calibrated.values()]
    footage = {name: find_footage(own.plates, name) for name in calibrated} if own.plates else {}
    masks = {}
    if folder := recipe.scene.occluders:
        masks = {name: path for name in calibrated if (path := named_after(folder, name))}
        if not masks:
            raise InputError(folder, "has no mask named after any selected camera")
    director = director_of(recipe, scenery, cameras, source)
    instants = recipe.instants or (director.performance.frames if isinstance(director, Replay) else DEFAULT_INSTANTS)
    sizes = {camera.size for camera in cameras}
    resolved = replace(
        recipe,
        instants=instants,
        scene=replace(recipe.scene, kind=scene_kind(recipe, rig)),
        cameras=replace(own, select=list(calibrated), size=sizes.pop() if len(sizes) == 1 else None),
        people=recipe.people if recipe.people.replay else replace(recipe.people, count=recipe.people.range),
        labels=replace(recipe.labels, groups=groups, depth_unit=depth_unit),
    )
    job = Job(
        resolved,
        instants,
        scenery,
        calibrated,
        cameras,
        footage,
        masks,
        director,
        groups,
        table,
        depth_unit,
        open_stage,
    )
    for camera in cameras:
        job.occluders(camera)
    return job
