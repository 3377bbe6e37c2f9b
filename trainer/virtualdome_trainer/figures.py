"""Pictures of layers, as in Figures 4 to 6 of Seeing Behind Things."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from virtualdome.arrays import Array
from virtualdome.pictures import class_colours, picture_of, sheet, with_legend

WIDTHS = (240, 480)  # of a tile: the least and the most
# A caption, the sRGB and the depth that were given, and the images by part name.
Row = tuple[str, Array | None, Array | None, Mapping[str, Array]]


def layers_picture(rows: Sequence[Row], classes: Sequence[str], groups: Sequence[str]) -> Array:
    """Each row has the input, the visible labels and each group's layer; then, if it has them, the layers' depths."""
    tiles, labels = [], np.zeros(256, bool)
    for caption, rgb, depth, parts in rows:
        inputs = [own for own in (rgb, None if depth is None else picture_of("depth", depth)) if own is not None]
        maps = {"visible": parts["semantic"]} | {group: parts[f"layer-{group}"] for group in groups}
        row = [(caption, own) for own in inputs] + [(name, class_colours(own)) for name, own in maps.items()]
        for own in maps.values():
            labels[own] = True
        tiles += row
        if f"depth-{groups[0]}" in parts:
            depths = picture_of("depth", np.vstack([parts[f"depth-{group}"] for group in groups]))
            tiles += [("", np.full_like(inputs[0], 255))] * (len(inputs) + 1)
            tiles += [("its depth", own) for own in np.split(depths, len(groups))]
    return with_legend(sheet([(name, _fitted(own)) for name, own in tiles], len(row)), np.flatnonzero(labels), classes)


def _fitted(picture: Array) -> Array:
    scale = np.clip(max(picture.shape[:2]), *WIDTHS) / max(picture.shape[:2])
    size = np.ceil(scale * np.array(picture.shape[1::-1])).astype(int).tolist()
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST_EXACT)
