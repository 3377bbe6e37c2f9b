"""The measures of Seeing Behind Things (III-C), and the same on hidden pixels.

Each group has a confusion matrix of its own. They lie along the diagonal of one, whose ids are the classes and then
each group's void.
"""

from collections.abc import Sequence

import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import UNKNOWN, VOID
from virtualdome_trainer.frames import Frame
from virtualdome_trainer.metrics import Measure, confusion, measure

VISIBLE, PRESENT, HIDDEN, UNTOUCHED, LENIENT = range(5)


class Tally:
    """One method's matrices, in blocks that are independent of each other."""

    def __init__(
        self, classes: Sequence[str], groups: Sequence[str], members: Sequence[Sequence[int]], blocks: int
    ) -> None:
        self._names = [*classes, *(f"no {group}" for group in groups)]
        self._voids = len(classes) + np.arange(len(groups), dtype=np.int16)[:, None, None]
        self._group = np.full(256, -1)
        for index, ids in enumerate(members):
            self._group[ids] = index
        self._group[VOID] = 0
        self._matrices = np.zeros((4, blocks, len(self._names), len(self._names)))

    def add(self, block: int, frame: Frame, visible: Array, layers: Array) -> None:
        """A group's hidden pixels are those where it lies behind what is visible, and those where it is absent behind
        another group's object. So a guess of something that is not there counts too."""
        size, matrices = len(self._names), self._matrices[:, block]
        truth, guess = (np.where(own == VOID, self._voids, own) for own in (frame.layers, layers))
        truth[frame.layers == UNKNOWN] = size
        shown = self._group[frame.semantic]
        other = (shown != np.arange(len(layers))[:, None, None]) & (shown >= 0)
        hidden = other & ((shown > 0) | (frame.layers != VOID))
        seen = np.where(frame.semantic == UNKNOWN, np.int16(size), frame.semantic)
        matrices[VISIBLE] += confusion(seen, visible, size)
        matrices[PRESENT] += confusion(truth, guess, size)
        matrices[HIDDEN] += confusion(truth[hidden], guess[hidden], size)
        if frame.pasted is not None:
            matrices[UNTOUCHED] += confusion(seen[~frame.pasted], visible[~frame.pasted], size)

    def measures(self) -> dict[str, Measure]:
        """Those that have any pixel."""
        ids = np.arange(len(self._names))
        solid = ids < self._voids[0, 0, 0]
        behind = solid & (self._group[np.minimum(ids, 255)] == 0)
        views = {
            "visible": (VISIBLE, solid),
            "present_with_void": (PRESENT, ids >= 0),
            "present_without_void": (PRESENT, solid),
            "hidden_with_void": (HIDDEN, ids >= 0),
            "hidden_without_void": (HIDDEN, solid),
            "hidden_background": (HIDDEN, behind),
            "hidden_objects": (HIDDEN, solid & ~behind),
            "hidden_objects_lenient": (LENIENT, solid & ~behind),
            "visible_untouched": (UNTOUCHED, solid),
        }
        matrices = [*self._matrices, self._matrices[HIDDEN] * solid[:, None]]
        return {
            name: measure(matrices[kind], self._names, counted)
            for name, (kind, counted) in views.items()
            if matrices[kind][:, counted].any()
        }


def depth_sums(frame: Frame, layers: Array, depths: Array) -> Array:
    """Over the layers that are both there and predicted: the relative error of the hidden ones' depths and their
    number, then how many pairs of foreground layers are in the right order and their number."""
    assert frame.layer_depths is not None
    truth = frame.layer_depths
    found = (truth > 0) & (layers != VOID)
    hidden = found & (frame.layers != frame.semantic)
    first, second = np.triu_indices(len(truth) - 1, 1) + np.array(1)
    pairs = found[first] & found[second]
    right = (truth[first] < truth[second]) == (depths[first] < depths[second])
    return np.array([np.abs(depths[hidden] / truth[hidden] - 1).sum(), hidden.sum(), right[pairs].sum(), pairs.sum()])
