"""The baseline that learns nothing about hidden surfaces: they continue the nearest visible label."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt

from virtualdome.arrays import Array
from virtualdome.classes import VOID


def filled_layers(visible: Array, members: Sequence[Sequence[int]]) -> Array:
    """(groups, H, W) from the visible labels and each group's class ids. The background takes the nearest background
    label. Another group takes the nearest of its own and the background's, of which the latter means void."""
    behind, layers = np.isin(range(256), members[0]), []
    for ids in members:
        own = np.isin(range(256), [label for label in ids if label != VOID])
        if own[visible].any():
            nearest = distance_transform_edt(~(own | behind)[visible], return_distances=False, return_indices=True)
            labels = visible[tuple(nearest)]
            layers.append(labels * own[labels])
        else:
            layers.append(np.zeros_like(visible))
    return np.array(layers)
