"""Composing new events from parts of old ones: people who were recorded together stay together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from virtualdome.arrays import Array
from virtualdome.bodies.body import Body
from virtualdome.casting.contact import grounded, outline, parted, touching
from virtualdome.casting.figure import Figure, draw_actor
from virtualdome.errors import InputError
from virtualdome.retargeting.clip import Performance
from virtualdome.sets import Space

PERSONAL_SPACE, WALL_SPACE = 0.06, 0.15  # metres
SPOTS, PARTIES = 150, 25  # tries to place one party, and parties that may fail in a row


@dataclass(frozen=True, eq=False)
class Crowd:
    body: Body
    performances: Sequence[Performance]
    count: tuple[int, int]
    space: Space
    seed: int
    source: str = "recipe"  # what to name if the count cannot be met

    def cast(self, instant: int) -> list[Figure]:
        rng = np.random.default_rng([self.seed, instant])
        wanted = int(rng.integers(self.count[0], self.count[1] + 1))
        figures: list[Figure] = []
        taken: list[Array] = []
        failures = 0
        while len(figures) < wanted:
            party = self._party(rng, len(figures) + 1, 1 if failures > 2 else wanted - len(figures))
            points = np.concatenate([outline(figure) for figure in party])
            if place := self._place(points, taken, rng):
                figures += [figure.moved(*place) for figure in party]
                taken.append(_moved(points, *place))
            failures = 0 if place else failures + 1
            if failures > PARTIES:
                raise InputError(
                    self.source, f"the floor is full with {len(figures)} of {wanted} people; lower people.count"
                )
        return figures

    def _party(self, rng: np.random.Generator, first_id: int, most: int) -> list[Figure]:
        """Some of the people in one frame of one performance."""
        performance = self.performances[rng.integers(len(self.performances))]
        lengths = np.array([len(clip.frames) for clip in performance.clips])
        lead = performance.clips[rng.choice(len(lengths), p=lengths / lengths.sum())].frames
        frame = int(lead[rng.integers(min(int(np.searchsorted(lead, performance.lead_in)), len(lead) - 1), len(lead))])
        present = [(clip, row) for clip in performance.clips if (row := clip.row(frame)) is not None]
        chosen = [present[index] for index in rng.permutation(len(present))[:most]]
        figures = [
            draw_actor(self.body, clip, rng).perform(clip, row, first_id + k) for k, (clip, row) in enumerate(chosen)
        ]
        return parted([grounded(figure, always=True) for figure in figures])

    def _place(self, points: Array, taken: Sequence[Array], rng: np.random.Generator) -> tuple[Array, float] | None:
        """A translation and yaw that put the outline in the room and clear of the others."""
        middle = (points.min(axis=0) + points.max(axis=0)) * [0.5, 0.5, 0]
        for _ in range(SPOTS):
            yaw = rng.uniform(0, 2 * np.pi)
            translation = self.space.draw(rng) - _moved(middle, np.zeros(3), yaw)
            placed = _moved(points, translation, yaw)
            if self.space.clearance(placed[::8]).min() > WALL_SPACE and not any(
                touching(placed, other, PERSONAL_SPACE) for other in taken
            ):
                return translation, yaw
        return None


def _moved(points: Array, translation: Array, yaw: float) -> Array:
    return points @ Rotation.from_rotvec([0, 0, yaw]).as_matrix().T + translation
