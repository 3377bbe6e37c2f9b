"""Whatever happens to a file, its reader gives a result or an InputError."""

import numpy as np
import pytest

from samples import acted, write_anipose
from smpl_models import write_pickle
from test_motion_formats import NAMES, trc_text, write_c3d
from test_rig_formats import RIG, vga, write_easymocap, write_shelf
from test_wardrobe_folders import write_asset
from virtualdome.bodies import read_body
from virtualdome.casting.repertoire import walk
from virtualdome.errors import InputError
from virtualdome.motion import read_motion
from virtualdome.motion.source import Source
from virtualdome.rig import read_rig
from virtualdome.rig.world import World
from virtualdome.wardrobe.library import read_library


def motion(name, write):
    def make(folder, body):
        write(folder / name, acted(body, walk, frames=2)[1])
        return folder / name, lambda: read_motion(Source(folder / name, skeleton="coco17"))

    return make


def rig(write):
    def make(folder, body):
        path = write(folder)
        return path, lambda: read_rig(path, World(1, "z", 0), vga)

    return make


def asset(name):
    def make(folder, body):
        write_asset(folder / "top", body, np.flatnonzero(body.face_parts == 1)[:6])
        return folder / "top" / name, lambda: read_library([folder], body, 1)

    return make


def write_colmap(folder):
    (folder / "cameras.txt").write_text("1 RADIAL 640 480 700 320 240 0.1 0\n")
    (folder / "images.txt").write_text("1 1 0 0 0 0 0 -2 1 a.jpg\n3 4 -1\n")
    return folder / "images.txt"


def model(folder, body):
    path = write_pickle(
        folder / "m.pkl", {"shapedirs": np.ones((2, 3, 1)), "J_regressor": np.eye(2), "f": np.ones(3, int)}
    )
    return path, lambda: read_body(path)


FILES = {
    "trc": motion("a.trc", lambda path, points: path.write_text(trc_text(points[:, 5:17]))),
    "c3d": motion("a.c3d", lambda path, points: write_c3d(path, NAMES, points[:, 5:17])),
    "npy": motion("a.npy", lambda path, points: np.save(path, points[:1, :17].astype(np.float16))),
    "npz": motion("a.npz", lambda path, points: np.savez(path, joints=points[:1, :17].astype(np.float16))),
    "yaml": rig(write_easymocap),
    "shelf": rig(write_shelf),
    "toml": rig(lambda folder: write_anipose(folder / "a.toml", RIG)),
    "colmap": rig(write_colmap),
    "mhclo": asset("thing.mhclo"),
    "obj": asset("Thing.obj"),
    "pickle": model,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_read_or_refused(tmp_path, body, kind):
    path, read = FILES[kind](tmp_path, body)
    data, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(60 if kind in ("mhclo", "obj") else 200):
        at, insert = rng.integers(len(data)), rng.choice([b"", b"-", b"9", b"x", b" ", b"\n", b"[", b"\x01"])
        path.write_bytes(data[:at] + (insert + data[at + 1 :] if rng.random() < 0.85 else b""))
        try:
            read()
        except InputError:
            refused += 1
    assert refused > 5
