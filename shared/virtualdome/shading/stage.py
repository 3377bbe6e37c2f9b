"""What the core asks of a path tracer. The add-on provides it with Cycles."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from virtualdome.arrays import Array
from virtualdome.cache import cached
from virtualdome.files import digest
from virtualdome.rig.camera import Camera
from virtualdome.surface import Surface

PLATE_SAMPLES = 12


class Stage(Protocol):
    """A lit set."""

    def place(self, people: Surface | None) -> None:
        """Replace whoever is on the set."""

    def radiance(self, origins: Array, directions: Array, samples: int, *, picture: bool, denoise: bool) -> Array:
        """(H, W, 3) linear light arriving along (H, W, 3) rays. In a `picture`, each pixel averages its square."""


class Darkroom:
    """A set's stage, opened only if something is asked that is not in the cache."""

    def __init__(self, surface: Surface, open_stage: Callable[[Surface], Stage]) -> None:
        self._surface, self._open_stage = surface, open_stage
        self._stage: Stage | None = None
        materials = [value for material in surface.materials for value in (material.texture, material.glow)]
        # Rounded, so that the last bits of another processor's arithmetic do not make another set.
        self._name = digest(
            surface.vertices.round(4) + 0, surface.faces, surface.tint.round(4), surface.material, *materials
        )

    def stage(self, people: Surface | None) -> Stage:
        self._stage = self._stage or self._open_stage(self._surface)
        self._stage.place(people)
        return self._stage

    def remembered(self, kind: str, key: tuple[object, ...], make: Callable[[], Array]) -> Array:
        """Light that depends on this set and on `key` alone."""
        return cached(f"{kind}-{digest(self._name, *key)}", lambda: make().astype(np.float16)).astype(np.float32)

    def plate(self, camera: Camera) -> Array:
        """(H, W, 3) the empty set in linear light."""
        return self.remembered("plate", (camera.key,), lambda: photograph(self.stage(None), camera, PLATE_SAMPLES))


def photograph(stage: Stage, camera: Camera, samples: int, denoise: bool = True) -> Array:
    """(H, W, 3) linear light through the camera's own lens. A pixel with no ray is black."""
    directions = camera.directions(camera.pixels())
    origins = np.broadcast_to(camera.centre, directions.shape)
    light = stage.radiance(origins, np.nan_to_num(directions), samples, picture=True, denoise=denoise)
    return light * np.isfinite(directions)
