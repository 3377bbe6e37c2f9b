"""Labelled images from our datasets and from real sets, with their classes matched by name."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from tqdm import tqdm

from virtualdome.arrays import Array
from virtualdome.classes import UNKNOWN
from virtualdome.dataset import FORMAT, Dataset, Header, Sample
from virtualdome.errors import InputError
from virtualdome.files import digest
from virtualdome_trainer.pasting import Cutout, cutouts_of
from virtualdome_trainer.streets import CLASSES, GROUPS, Street, find_streets

BATCH, DONORS = 256, 1000  # images read at a time; and photos of a real set that objects are cut from
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Origin:
    """One folder of data."""

    root: Path
    header: Header
    ids: Array  # the common id of each of its classes
    series: str  # Folders of one series show the same place at the same instant.
    cutouts: list[Cutout]  # of a real set, once they are gathered

    def common(self, stored: Array, path: Path) -> Array:
        """A label image in the common ids."""
        if stored.ndim != 2 or stored.dtype != np.uint8:
            raise InputError(path, "must be an 8-bit image with one channel")
        if stored.max() >= len(self.ids) and (wrong := (stored >= len(self.ids)) & (stored != UNKNOWN)).any():
            raise InputError(
                path, f"has the label {stored[wrong][0]}, but its dataset has classes 0 to {len(self.ids) - 1}"
            )
        return cv2.LUT(stored, np.append(self.ids, np.full(256 - len(self.ids), UNKNOWN, np.uint8)))


@dataclass(frozen=True, eq=False)
class Example:
    sample: Sample | Street
    origin: Origin
    instant: int  # Views of one instant, or of one room, are not independent.

    def labels(self, name: str = "semantic") -> Array:
        return self.origin.common(self.sample.image(name), self.sample.path(f"{name}.png"))

    def read(self) -> tuple[Array, Array]:
        """(H, W, 3) sRGB, and (H, W) labels."""
        labels = self.labels()
        return self.colour(labels.shape), labels

    def colour(self, shape: tuple[int, ...]) -> Array:
        if not self.origin.header.has_colour:
            raise InputError(self.origin.root, 'has labels but no images, as it was rendered with engine = "none"')
        return self.sized(self.sample.image("rgb"), "rgb", shape)

    def sized(self, image: Array, name: str, shape: tuple[int, ...]) -> Array:
        if image.shape[:2] != shape:
            raise InputError(
                self.sample.path(f"{name}.png"), f"is not the size of {self.sample.path('semantic.png').name}"
            )
        return image


@dataclass(frozen=True, eq=False)
class Examples:
    items: list[Example]
    origins: list[Origin]
    classes: list[str]
    atlas: str | None
    name: str  # changes if the data do

    def each(self, function: Callable[[Example], Result], items: Sequence[Example] | None = None) -> list[Result]:
        items = self.items if items is None else items
        results: list[Result] = []
        with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool, tqdm(total=len(items), desc="reading", delay=2) as bar:
            for start in range(0, len(items), BATCH):
                results += pool.map(function, items[start : start + BATCH])
                bar.update(len(results) - bar.n)
        return results

    def gather_cutouts(self) -> None:
        """Each real set's pastes come from its own photos, so that none crosses from one split to another."""

        def cut(example: Example) -> list[Cutout]:
            semantic = example.sample.image("semantic")
            return list(cutouts_of(example.colour(semantic.shape), semantic))

        for origin in self.origins:
            photos = [own for own in self.items if own.origin is origin and isinstance(own.sample, Street)]
            origin.cutouts[:] = [own for found in self.each(cut, photos[:: len(photos) // DONORS + 1]) for own in found]


def read_examples(folders: Sequence[Path], classes: Sequence[str] | None = None, split: str = "train") -> Examples:
    """With `classes`, as a trained model has them, a dataset may use no others. `split` is for real sets."""
    opened = [_open(folder, split) for folder in folders]
    names = list(classes or dict.fromkeys(name for header, _ in opened for name in header.classes))
    items: list[Example] = []
    origins: list[Origin] = []
    identity: list[object] = []
    atlas = None
    for root, (header, samples) in zip(folders, opened):
        if not samples:
            raise InputError(root, "holds no samples")
        if foreign := [name for name in header.classes if name not in names]:
            raise InputError(root, f"has classes that the model lacks: {', '.join(foreign)}")
        if header.atlas and (atlas := atlas or header.atlas) != header.atlas:
            raise InputError(root, f"uses the UV atlas {header.atlas}, which cannot be mixed with {atlas}")
        identity += [header.inputs, [str(sample) for _, sample in samples]]
        ids = np.array([names.index(name) for name in header.classes], np.uint8)
        origins.append(Origin(root, header, ids, _series(header) or digest(identity[-1]), []))
        items += [Example(sample, origins[-1], instant) for instant, sample in samples]
    return Examples(items, origins, names, atlas, digest(*identity))


def _open(folder: Path, split: str) -> tuple[Header, Sequence[tuple[int, Sample | Street]]]:
    if (folder / "dataset.json").exists() or (streets := find_streets(folder, split)) is None:
        if folder.is_dir() and not (folder / "dataset.json").exists():
            raise InputError(folder, "has no dataset.json, and is not laid out as Cityscapes or CamVid is")
        dataset = Dataset(folder)
        return dataset.header, [(int(sample.folder.name), sample) for sample in dataset.samples()]
    return Header(FORMAT, CLASSES, {name: list(own) for name, own in GROUPS.items()}), list(enumerate(streets))


def _series(header: Header) -> str | None:
    """One seed gives the same rooms, or the same people, whatever the cameras and the colour."""
    scene = header.inputs.get("scene")
    return scene and digest(header.inputs["seed"], scene["kind"], scene.get("file"))
