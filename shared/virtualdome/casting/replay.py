"""Re-enacting an event where it happened."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from virtualdome.bodies.body import Body
from virtualdome.casting.contact import grounded, parted
from virtualdome.casting.figure import Actor, Figure, draw_actor
from virtualdome.location import EMPTY, Take
from virtualdome.retargeting.clip import Clip, Performance
from virtualdome.retargeting.puppet import puppet_of
from virtualdome.wardrobe.library import Library

GRIP_FRAMES = 30  # frames in which the fingers go from one random grip to the next


@dataclass(frozen=True, eq=False)
class Replay:
    """Instant i is frame i. Past its end the event begins again, with other actors."""

    body: Body
    library: Library
    performance: Performance
    seed: int

    def cast(self, instant: int, take: Take = EMPTY) -> list[Figure]:
        showing, frame = divmod(instant, self.performance.frames)
        grip, share = divmod(frame / GRIP_FRAMES, 1)
        figures = []
        for person, clip in enumerate(self.performance.clips):
            if (row := clip.row(frame)) is not None:
                seed = (self.seed, showing, person)
                before, after = (
                    puppet_of(self.body).random_fingers(np.random.default_rng([*seed, int(grip) + k])) for k in (1, 2)
                )
                actor = replace(_actor(self.body, self.library, clip, seed), fingers=before + share * (after - before))
                figures.append(grounded(actor.perform(clip, row, person + 1)))
        return parted(figures)


@lru_cache(maxsize=32)
def _actor(body: Body, library: Library, clip: Clip, seed: tuple[int, ...]) -> Actor:
    return draw_actor(body, library, clip, np.random.default_rng(seed))
