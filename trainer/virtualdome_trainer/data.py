"""Labelled images from one or more datasets, with their classes matched by name."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from virtualdome.arrays import Array
from virtualdome.classes import UNKNOWN
from virtualdome.dataset import Dataset, Sample
from virtualdome.errors import InputError
from virtualdome.files import digest

BATCH = 256


@dataclass(frozen=True, eq=False)
class Example:
    sample: Sample
    ids: Array  # the common id of each of its dataset's classes

    def labels(self) -> Array:
        stored, path = self.sample.image("semantic"), self.sample.path("semantic.png")
        if stored.ndim != 2 or stored.dtype != np.uint8:
            raise InputError(path, "must be an 8-bit image with one channel")
        if (wrong := (stored >= len(self.ids)) & (stored != UNKNOWN)).any():
            raise InputError(
                path, f"has the label {stored[wrong][0]}, but its dataset has classes 0 to {len(self.ids) - 1}"
            )
        return cv2.LUT(stored, np.pad(self.ids, (0, 256 - len(self.ids)), constant_values=UNKNOWN))

    def read(self) -> tuple[Array, Array]:
        """(H, W, 3) sRGB, and (H, W) labels."""
        image, labels = self.sample.image("rgb"), self.labels()
        if image.shape[:2] != labels.shape:
            raise InputError(self.sample.path("rgb.png"), "is not the size of its semantic.png")
        return image, labels


@dataclass(frozen=True, eq=False)
class Examples:
    items: list[Example]
    classes: list[str]
    atlas: str | None
    name: str  # changes if the data do

    def verify(self) -> int:
        """Read everything once, so that a bad file is reported before training. Returns the usual shorter side."""
        sides: list[int] = []
        with (
            ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool,
            tqdm(total=len(self.items), desc="reading labels", delay=2) as bar,
        ):
            for start in range(0, len(self.items), BATCH):
                sides += pool.map(lambda example: min(example.read()[1].shape), self.items[start : start + BATCH])
                bar.update(len(sides) - bar.n)
        return int(np.median(sides))


def read_examples(folders: Sequence[Path], classes: Sequence[str] | None = None) -> Examples:
    """With `classes`, as a trained model has them, a dataset may use no others."""
    datasets = [Dataset(folder) for folder in folders]
    names = list(classes or dict.fromkeys(name for dataset in datasets for name in dataset.header.classes))
    items: list[Example] = []
    identity: list[object] = []
    atlas = None
    for dataset in datasets:
        header, samples = dataset.header, dataset.samples()
        if not samples:
            raise InputError(dataset.root, "holds no samples")
        if header.recipe.get("render", {}).get("engine") == "none":
            raise InputError(dataset.root, 'has labels but no images, as it was rendered with engine = "none"')
        if foreign := [name for name in header.classes if name not in names]:
            raise InputError(dataset.root, f"has classes that the model lacks: {', '.join(foreign)}")
        if header.atlas and (atlas := atlas or header.atlas) != header.atlas:
            raise InputError(dataset.root, f"uses the UV atlas {header.atlas}, which cannot be mixed with {atlas}")
        ids = np.array([names.index(name) for name in header.classes], np.uint8)
        items += [Example(sample, ids) for sample in samples]
        identity += [header.inputs, [str(sample) for sample in samples]]
    return Examples(items, names, atlas, digest(*identity))
