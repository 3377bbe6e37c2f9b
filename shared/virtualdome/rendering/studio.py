"""Making instants: cast the people, then trace and develop each camera's sample."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from virtualdome.arrays import Array
from virtualdome.casting.figure import Figure
from virtualdome.classes import UNKNOWN
from virtualdome.dataset import Sample
from virtualdome.dataset.record import Record, record_of
from virtualdome.dataset.writing import adding
from virtualdome.images import encode_image, to_srgb
from virtualdome.rendering.job import Job
from virtualdome.rig.camera import Camera
from virtualdome.shading.engines import ENGINES, Backdrop
from virtualdome.shading.stage import Darkroom
from virtualdome.shading.variation import Conditions, draw_conditions
from virtualdome.surface import Surface, join
from virtualdome.tracing.groups import stencils_by_group
from virtualdome.tracing.view import Subject, View, empty_view

# A worker keeps cameras' views of the empty set up to this many bytes, at about these bytes a pixel.
BUDGET, LABEL_BYTES, COLOUR_BYTES = 900 * 2**20, 60, 180
BATCH_PEOPLE = 60  # When not all fit, each view serves a batch of instants with about this many people in all.


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One instant as plain arrays."""

    figures: list[Figure]
    subjects: list[Subject]
    lit: Any  # what the engine prepared, if there is an engine and anyone to light
    conditions: Conditions


@dataclass(frozen=True, eq=False)
class Station:
    """One camera and the empty set."""

    view: View
    backdrop: Backdrop | None
    files: dict[str, tuple[Array, bytes]]  # its layers, and each as a PNG


def cameras_kept(job: Job) -> int:
    pixels = max(camera.size[0] * camera.size[1] for camera in job.cameras)
    return BUDGET // (pixels * (LABEL_BYTES + COLOUR_BYTES * (job.recipe.render.engine != "none")))


def batch_size(job: Job) -> int:
    return 1 if cameras_kept(job) >= len(job.cameras) else max(BATCH_PEOPLE // max(job.recipe.people.range[1], 4), 1)


class Studio:
    def __init__(self, job: Job) -> None:
        self._job, self._darkroom = job, Darkroom(job.scenery.surface, job.open_stage)
        engine = ENGINES.get(job.recipe.render.engine)
        self._engine = engine(job.scenery, self._darkroom, job.recipe.render) if engine else None
        self._stations: dict[str, Station] = {}

    def snapshot(self, instant: int) -> Snapshot:
        figures = self._job.director.cast(instant)
        conditions, lit = draw_conditions(self._job.recipe.variation, self._job.recipe.seed, instant), None
        if self._engine and figures:
            lit = self._engine.prepare(conditions.lit(join([figure.surface for figure in figures])))
        return Snapshot(figures, [self._subject(figure.id, figure.surface) for figure in figures], lit, conditions)

    def sample(self, snapshot: Snapshot, station: Station) -> tuple[dict[str, Array], Record]:
        """The images, with a row per pixel, and the record."""
        view, backdrop = station.view.with_subjects(snapshot.subjects), station.backdrop
        images = view.labels | self._layers(view)
        if self._engine and backdrop:
            clean = (
                to_srgb(backdrop.plate.light) if snapshot.lit is None else self._engine.develop(snapshot.lit, backdrop)
            )
            images["rgb"] = snapshot.conditions.photographed(view.image(clean), view.camera.name).reshape(-1, 3)
        return images, record_of(view, snapshot.figures)

    def write(self, folders: dict[int, Path]) -> None:
        """Make these instants, each whole or not at all."""
        snapshots = [self.snapshot(instant) for instant in folders]
        with ExitStack() as stack:
            scratches = [stack.enter_context(adding(folder)) for folder in folders.values()]
            for station in self.stations(self._job.cameras):
                for snapshot, scratch in zip(snapshots, scratches):
                    images, record = self.sample(snapshot, station)
                    sample = Sample(scratch, station.view.camera.name)
                    sample.path("json").write_bytes(msgspec.json.encode(record))
                    for name, rows in images.items():
                        known, data = station.files.get(name, (None, b""))
                        sample.path(f"{name}.png").write_bytes(
                            data if rows is known else encode_image(station.view.image(rows))
                        )

    def stations(self, cameras: Sequence[Camera]) -> Iterator[Station]:
        kept = cameras_kept(self._job)
        for camera in cameras:
            station = self._stations.get(camera.name) or self._station(camera)
            if len(self._stations) < kept:
                self._stations[camera.name] = station
            yield station

    def _station(self, camera: Camera) -> Station:
        job, scenery, backdrop = self._job, self._job.scenery.surface, None
        view = empty_view(camera, len(job.groups), job.depth_unit).with_subjects([self._subject(0, scenery)])
        view = view.with_unknown(job.occluders(camera), job.scenery.classes.index("floor"), not job.scenery.modelled)
        if self._engine:
            occluders = np.where(view.labels["semantic"] == UNKNOWN, view.depth, np.float32(np.inf))
            hits = view.rays.trace(camera.to_camera(scenery.vertices), scenery.faces)
            backdrop = Backdrop.of(camera, job.plate(camera, self._darkroom), scenery, hits, occluders)
        return Station(
            view, backdrop, {name: (rows, encode_image(view.image(rows))) for name, rows in self._layers(view).items()}
        )

    def _subject(self, instance: int, surface: Surface) -> Subject:
        return Subject(instance, surface, stencils_by_group(surface, self._job.group_of_class))

    def _layers(self, view: View) -> dict[str, Array]:
        return {f"layer-{group}": layer for group, layer in zip(self._job.groups, view.layers)}
