"""The user's own wardrobe folders: MakeHuman assets, fabrics, skins, and scanned avatars."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from virtualdome.bodies.body import NO_ATLAS, Body
from virtualdome.bodies.free import ATLAS
from virtualdome.classes import BOTTOM, PEOPLE, TOP
from virtualdome.dataset import Dataset
from virtualdome.errors import InputError, reading
from virtualdome.images import IMAGE_SUFFIXES, read_label
from virtualdome.wardrobe.assets import Asset, asset_of
from virtualdome.wardrobe.mhclo import read_mhclo, read_mhmat
from virtualdome.wardrobe.textures import Texture, read_texture, reduced

MOST_ITEMS = 2000
LABELS = ".semantic.png"


@dataclass(frozen=True, eq=False)
class Library:
    share: float = 0.0  # how often an item of the user's is taken, where there is one
    assets: list[Asset] = field(default_factory=list)
    fabrics: list[Texture] = field(default_factory=list)
    skins: list[Texture] = field(default_factory=list)
    avatars: list[Texture] = field(default_factory=list)  # clothes painted on the body, with their labels


def read_library(folders: Sequence[Path], body: Body, share: float) -> Library:
    library = Library(share)
    for folder in folders:
        items = _items(folder)
        if not items:
            raise InputError(
                folder, "holds no .mhclo file, no fabrics or skins folder of images, and no scanned texture"
            )
        if len(items) > MOST_ITEMS:
            raise InputError(folder, f"holds {len(items)} items, over the limit of {MOST_ITEMS}")
        for path, kind in tqdm(items.items(), desc=f"reading {folder.name}", unit="item", delay=2):
            if body.atlas != ATLAS and path.suffix.lower() in (".mhclo", ".mhmat"):
                raise InputError(path, "is made for MakeHuman's mesh, so it fits only the free body")
            if body.atlas == NO_ATLAS and kind != "fabric":
                raise InputError(path, "needs the body's UV template; set people.uv")
            if kind == "asset":
                library.assets.append(asset_of(read_mhclo(path, body.vertices[0]), body))
            elif kind == "avatar":
                avatar = _read_avatar(path, body)
                # One that is not dressed serves as a skin, under the wardrobe's clothes.
                dressed = np.isin(np.asarray(avatar.labels), [TOP, BOTTOM]).mean() > 0.12
                (library.avatars if dressed else library.skins).append(avatar if dressed else Texture(avatar.colours))
            else:
                texture = read_mhmat(path) if path.suffix.lower() == ".mhmat" else read_texture(path)
                (library.fabrics if kind == "fabric" else library.skins).append(Texture(texture.colours))
    return library


def _items(folder: Path) -> dict[Path, str]:
    with reading(folder):
        next(folder.iterdir(), None)
        files = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    items, names = {}, set(files)
    # Where skins come as materials, the images beside them are those materials' own maps.
    materials = any(path.suffix.lower() == ".mhmat" and "skins" in path.parts[-4:] for path in files)
    for path in files:
        suffix, within = path.suffix.lower(), {part.lower() for part in path.relative_to(folder.parent).parts[:-1]}
        image = suffix in IMAGE_SUFFIXES and not path.name.endswith(LABELS)
        if suffix == ".mhclo":
            items[path] = "asset"
        elif image and path.with_name(path.stem + LABELS) in names:
            items[path] = "avatar"
        elif image and "fabrics" in within:
            items[path] = "fabric"
        elif "skins" in within and (suffix == ".mhmat" if materials else image):
            items[path] = "skin"
    return items


def _read_avatar(path: Path, body: Body) -> Texture:
    label_file = path.with_name(path.stem + LABELS)
    labels = read_label(label_file)
    if (path.parent / "dataset.json").exists() and (atlas := Dataset(path.parent).header.atlas) != body.atlas:
        raise InputError(label_file, f"was scanned on the UV atlas {atlas}, and this body has {body.atlas}")
    if labels.ndim != 2 or labels.min() < 1 or labels.max() > len(PEOPLE):
        raise InputError(label_file, f"must have one channel, and a class from 1 to {len(PEOPLE)} at every texel")
    return Texture(read_texture(path).colours, reduced(labels.astype(np.uint8), cv2.INTER_NEAREST_EXACT))
