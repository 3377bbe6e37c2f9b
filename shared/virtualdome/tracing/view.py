"""One camera's labels. The set is traced once per camera, and people are then laid into a copy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import UNKNOWN, VOID
from virtualdome.rig.camera import Camera
from virtualdome.surface import Surface
from virtualdome.tracing.labels import LABELS, Seen
from virtualdome.tracing.rays import Hits, Rays
from virtualdome.tracing.stencils import Stencils


@dataclass(frozen=True, eq=False)
class Subject:
    """A surface that is traced by itself."""

    instance: int
    surface: Surface
    groups: Mapping[int, Stencils]


@dataclass(frozen=True, eq=False)
class View:
    """Arrays have one row per pixel."""

    camera: Camera
    rays: Rays
    depth_unit: float
    depth: Array  # metres; infinite where nothing is seen
    labels: dict[str, Array]
    layers: list[Array]  # per group; one that no subject changed is shared with the view that this one came from
    layer_depths: list[Array]
    amodal: dict[int, Array]  # per instance, the pixels that it would cover if it were alone

    def image(self, rows: Array) -> Array:
        return rows.reshape(*self.camera.size[::-1], *rows.shape[1:])

    def with_subjects(self, subjects: Sequence[Subject]) -> "View":
        changed = {group for subject in subjects for group in subject.groups}
        layers, depths = (
            [a.copy() if g in changed else a for g, a in enumerate(own)] for own in (self.layers, self.layer_depths)
        )
        labels = {name: rows.copy() for name, rows in self.labels.items()}
        view = replace(self, depth=self.depth.copy(), labels=labels, layers=layers, layer_depths=depths, amodal={})
        traced = [(subject, hits) for subject in subjects for hits in view._trace(subject)]
        # Painting waits for the final depths, so that it computes nothing for hidden pixels.
        for subject, hits in reversed(traced):
            visible = hits[np.flatnonzero(hits.depth == view.depth.take(hits.ray))]
            seen = Seen(subject.surface, subject.instance, visible, self.camera, self.depth_unit)
            for name, label in LABELS.items():
                labels[name][visible.ray] = label.values(seen)
        return view

    def with_unknown(self, occluders: Array, floor: int, everywhere: bool) -> "View":
        """The view of a real room. Nothing is known of what the occluders' (pixels,) depths hide, unless a proxy
        explains it; nor, if `everywhere`, of any pixel with a ray that meets no geometry."""
        semantic = self.labels["semantic"]
        masked = np.isfinite(occluders) & np.isin(semantic, [VOID, floor])
        unknown = masked | (everywhere & (semantic == VOID) & self.rays.exist)
        labels = {name: rows * (~unknown).reshape(-1, *[1] * (rows.ndim - 1)) for name, rows in self.labels.items()}
        labels["semantic"][unknown] = UNKNOWN
        layers = [np.where(unknown, np.uint8(UNKNOWN), self.layers[0]), *self.layers[1:]]
        return replace(self, depth=np.where(masked, occluders, self.depth), labels=labels, layers=layers)

    def _trace(self, subject: Subject) -> list[Hits]:
        surface, found = subject.surface, []
        vertices = self.camera.to_camera(surface.vertices)
        for group, stencils in subject.groups.items():
            hits = self.rays.trace(vertices, surface.faces, stencils)
            if len(hits.ray):
                nearer = np.flatnonzero(hits.depth < self.layer_depths[group].take(hits.ray))
                pixels, depths = hits.ray.take(nearer), hits.depth.take(nearer)
                self.layer_depths[group][pixels], self.layers[group][pixels] = (
                    depths,
                    hits.label.take(nearer),
                )
                self.depth[pixels] = np.minimum(self.depth.take(pixels), depths)
                found.append(hits)
        if found and subject.instance:
            self.amodal[subject.instance] = (
                found[0].ray if len(found) == 1 else np.unique(np.concatenate([h.ray for h in found]))
            )
        return found


def empty_view(camera: Camera, groups: int, depth_unit: float) -> View:
    rays = Rays(camera.unproject(camera.pixels()).reshape(-1, 2))
    far, void = np.full(rays.count, np.inf, np.float32), np.zeros(rays.count, np.uint8)
    labels: dict[str, Array] = {
        name: np.zeros((rays.count, *label.channels), label.dtype) for name, label in LABELS.items()
    }
    return View(camera, rays, depth_unit, far, labels, [void] * groups, [far] * groups, {})
