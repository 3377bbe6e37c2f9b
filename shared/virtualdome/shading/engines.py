"""The two colour engines. Each prepares an instant once, and then develops it for every camera."""

from dataclasses import dataclass
from typing import Any, Protocol

import cv2
import numpy as np

from virtualdome.arrays import Array
from virtualdome.recipe import Render
from virtualdome.rig.camera import Camera
from virtualdome.sets import Set
from virtualdome.shading.composite import Plate, composite
from virtualdome.shading.coverage import Subpixels
from virtualdome.shading.lighting import Lighting, Lit
from virtualdome.shading.probes import probes_of
from virtualdome.shading.stage import Darkroom, photograph
from virtualdome.surface import Surface
from virtualdome.tracing.interpolation import at_vertices
from virtualdome.tracing.rays import Hits
from virtualdome.tracing.stencils import stencils_of


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What one camera's colour needs that no instant changes."""

    camera: Camera
    plate: Plate
    subpixels: Subpixels
    scenery: Hits  # one per pixel, in order; any face where the pixel sees none
    masked: Array  # the pixels that show an occluder, on which no shadow of the set falls

    @classmethod
    def of(cls, camera: Camera, plate: Plate, scenery: Surface, hits: Hits, occluders: Array) -> "Backdrop":
        rows = np.zeros(len(plate.light), int)
        rows[hits.ray] = np.arange(len(hits.ray))
        return cls(
            camera, plate, Subpixels(camera, scenery, occluders), hits[rows], np.flatnonzero(np.isfinite(occluders))
        )


class Engine(Protocol):
    def prepare(self, people: Surface) -> Any: ...

    def develop(self, prepared: Any, backdrop: Backdrop) -> Array:
        """(pixels, 3) sRGB."""


class Fast:
    """Looks up light that was solved on the vertices."""

    def __init__(self, scenery: Set, darkroom: Darkroom, settings: Render) -> None:
        self._faces, self._lighting = scenery.surface.faces, Lighting(scenery.surface, probes_of(scenery, darkroom))

    def prepare(self, people: Surface) -> Lit:
        return self._lighting.light(people)

    def develop(self, prepared: Lit, backdrop: Backdrop) -> Array:
        hits = backdrop.subpixels.trace(prepared.people, prepared.stencils)
        colours = prepared.textures.at(hits) * at_vertices(prepared.light, prepared.people.faces, hits)
        ratio = at_vertices(prepared.ratio, self._faces, backdrop.scenery)
        ratio[backdrop.masked] = 1
        return composite(*backdrop.subpixels.average(hits, colours), ratio, backdrop.plate)


class Cycles:
    """Path traces every view. The ratio image is that render over the render of the empty set."""

    def __init__(self, scenery: Set, darkroom: Darkroom, settings: Render) -> None:
        self._darkroom, self._samples = darkroom, settings.samples

    def prepare(self, people: Surface) -> Surface:
        return people

    def develop(self, prepared: Surface, backdrop: Backdrop) -> Array:
        empty = self._darkroom.plate(backdrop.camera)
        full = photograph(self._darkroom.stage(prepared), backdrop.camera, self._samples)
        # Cycles does not know the occluder masks, so it also shows people whom they hide.
        coverage, hidden = (
            backdrop.subpixels.average(hits, np.zeros((len(hits.ray), 3), np.float32))[1]
            for hits in (backdrop.subpixels.trace(prepared, stencils_of(prepared), masked) for masked in (False, True))
        )
        # The ratio is known where no one covers the set, and is carried from there under people's edges.
        clear = cv2.erode((coverage + hidden == 0).reshape(empty.shape[:2]).astype(np.float32), np.ones((3, 3)))[
            ..., None
        ]
        lit, unlit = (cv2.GaussianBlur(image * clear, (0, 0), 1.5).reshape(-1, 3) + 1e-9 for image in (full, empty))
        behind = (1 - coverage[:, None]) * lit / unlit * empty.reshape(-1, 3)
        shown = (1 - clear.reshape(-1, 1)) * ((coverage > 0) | (hidden == 0))[:, None]
        ratio = lit / unlit
        ratio[backdrop.masked] = 1
        return composite((full.reshape(-1, 3) - behind) * shown, coverage, ratio, backdrop.plate)


ENGINES: dict[str, type[Fast | Cycles]] = {"fast": Fast, "cycles": Cycles}
