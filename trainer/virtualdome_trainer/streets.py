"""Real driving scenes in their own layouts: Cityscapes and CamVid, in the groups of Table II."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import UNKNOWN, VOID
from virtualdome.errors import InputError, reading
from virtualdome.files import listing
from virtualdome.images import IMAGE_SUFFIXES, read_label, read_photo

GROUPS = {
    "background": ("road", "sidewalk", "wall", "building", "sky", "terrain", "fence", "vegetation"),
    "traffic": ("pole", "traffic_light", "traffic_sign"),
    "mobile": ("person", "rider", "car", "truck", "bus", "motorcycle", "train", "bicycle"),
}
CLASSES = ["void", *(name for members in GROUPS.values() for name in members)]
BACKGROUND, TRAFFIC, MOBILE = (np.isin(range(256), [CLASSES.index(n) for n in own]) for own in GROUPS.values())


@dataclass(frozen=True, eq=False)
class Layout:
    title: str
    names: Mapping[int, str]  # The other ids up to `last` are unlabelled.
    last: int


CITYSCAPES = Layout(
    "Cityscapes",
    {7: "road", 8: "sidewalk", 11: "building", 12: "wall", 13: "fence", 17: "pole", 19: "traffic_light"}
    | {20: "traffic_sign", 21: "vegetation", 22: "terrain", 23: "sky", 24: "person", 25: "rider", 26: "car"}
    | {27: "truck", 28: "bus", 31: "train", 32: "motorcycle", 33: "bicycle"},
    33,
)
CAMVID = Layout(
    "CamVid",
    {0: "sky", 1: "building", 2: "pole", 3: "road", 4: "sidewalk", 5: "vegetation", 6: "traffic_sign", 7: "fence"}
    | {8: "car", 9: "person", 10: "rider"},
    11,
)


@dataclass(frozen=True, eq=False)
class Street:
    """A photo and its labels. It is read as a dataset's sample is."""

    photo: Path
    labels: Path
    layout: Layout

    def __str__(self) -> str:
        return self.photo.name

    def path(self, part: str) -> Path:
        return self.photo if part == "rgb.png" else self.labels

    def image(self, name: str) -> Array:
        if name == "rgb":
            return read_photo(self.photo)
        stored, layout = read_label(self.labels), self.layout
        if stored.ndim != 2 or stored.dtype != np.uint8:
            raise InputError(self.labels, f"must be an 8-bit image of {layout.title}'s ids, not of colours")
        if (wrong := (stored > layout.last) & (stored != UNKNOWN)).any():
            raise InputError(
                self.labels, f"has the label {stored[wrong][0]}, and {layout.title}'s end at {layout.last}"
            )
        ids = np.full(256, UNKNOWN, np.uint8)
        ids[list(layout.names)] = [CLASSES.index(own) for own in layout.names.values()]
        return ids[stored]


def layers_of(semantic: Array) -> Array:
    """(3, H, W) what a photo's labels say of each group: nothing stands where the background shows, and what lies
    behind an object is unknown."""
    tables = np.where([BACKGROUND, TRAFFIC, MOBILE], np.arange(256), UNKNOWN).astype(np.uint8)
    tables[1:, BACKGROUND] = VOID
    return tables[:, semantic]


def find_streets(folder: Path, split: str) -> list[Street] | None:
    """The frames of a set's `split`, or of the split or city that `folder` is. None if it has neither layout."""
    folder = folder.resolve()
    for inner in (folder / "leftImg8bit" / split, folder / split):
        if "leftImg8bit" in inner.parts[-2:] or inner.with_name(f"{split}annot").is_dir():
            if inner.is_dir():
                folder = inner
                break
            if inner.parent.is_dir():
                raise InputError(inner.parent, f"has no {split!r} split; name the folder of the split to use")
    if images := next((own for own in (folder, *folder.parents[:2]) if own.name == "leftImg8bit"), None):
        with reading(folder):
            cities = [folder, *sorted(own for own in folder.iterdir() if own.is_dir())]
        streets = [
            Street(photo, _fine_labels(photo, images), CITYSCAPES)
            for city in cities
            for photo in listing(city, IMAGE_SUFFIXES)
        ]
    elif (labels := folder.parent / f"{folder.name}annot").is_dir():
        streets = [Street(photo, labels / f"{photo.stem}.png", CAMVID) for photo in listing(folder, IMAGE_SUFFIXES)]
    else:
        return None
    for street in streets:
        if not street.labels.exists():
            raise InputError(street.photo, f"has no labels at {street.labels}")
    return streets


def _fine_labels(photo: Path, images: Path) -> Path:
    name = photo.stem.removesuffix("_leftImg8bit") + "_gtFine_labelIds.png"
    return images.with_name("gtFine") / photo.parent.relative_to(images) / name
