"""The real job, on the CMU Panoptic research data: python benchmarks/real_job.py OUT

Trains a parser on avatars over the real plates of 160422_ultimatum1, and scores it on the real photos of
160906_pizza1, which only this scoring ever sees. It also lays pizza1's replay over those photos.
"""

import json
import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from research import PIZZA, SAMPLES, ULTIMATUM
from virtualdome.bodies.skeleton import KEYPOINTS
from virtualdome.classes import PEOPLE
from virtualdome.dataset.masks import decode_mask
from virtualdome.images import read_photo
from virtualdome.motion import read_motion
from virtualdome.pictures import class_colours, overlay, sheet, write_picture
from virtualdome.recipe import make_recipe
from virtualdome.rig import read_rig
from virtualdome_blender import render
from virtualdome_trainer.prediction import Predictor
from virtualdome_trainer.training import train

SKELETONS, CALIBRATION = PIZZA / "hdPose3d_stage1_coco19", PIZZA / "calibration_160906_pizza1.json"
CAMERAS, SIZE = ["00_00", "00_08"], (960, 540)
FAR = 0.35  # metres, at a bone's own depth, from which a pixel is far from it
CHAINS = [
    ["nose", "neck", "pelvis"],
    *([f"{side}_ear", "neck", f"{side}_shoulder", f"{side}_elbow", f"{side}_wrist"] for side in ("left", "right")),
    *(["pelvis", f"{side}_hip", f"{side}_knee", f"{side}_ankle"] for side in ("left", "right")),
]
BONES = [(KEYPOINTS.index(a), KEYPOINTS.index(b)) for chain in CHAINS for a, b in pairwise(chain)]


def photographs():
    """Each photo's frame, camera and image, and its real skeletons (people, keypoints, 3)."""
    event, rig = read_motion(SKELETONS), {camera.name: camera for camera in read_rig(CALIBRATION)}
    for frame, file in enumerate(sorted(SKELETONS.glob("*.json"))):
        people = np.array([t.points[frame - t.start] for t in event.tracks if 0 <= frame - t.start < len(t.points)])
        for name in CAMERAS:
            photo = read_photo(PIZZA / f"hd_{name}" / f"{file.stem.rpartition('_')[2]}.jpg")
            yield frame, rig[name].resized(SIZE), cv2.resize(photo, SIZE, interpolation=cv2.INTER_AREA), people


def joints_in_frame(camera, people):
    pixels = camera.project(people.reshape(-1, 3))
    return np.rint(pixels[((pixels >= 0) & (pixels <= np.array(SIZE) - 1)).all(axis=1)]).astype(int)


def far_from_skeletons(camera, people):
    near = np.zeros(SIZE[::-1], np.uint8)
    points = np.concatenate([np.linspace(people[:, a], people[:, b], 12).reshape(-1, 3) for a, b in BONES])
    for pixel, depth in zip(camera.project(points), camera.to_camera(points)[:, 2]):
        if np.isfinite(pixel).all():
            cv2.circle(near, pixel.round().astype(int).tolist(), round(FAR * camera.focal[0] / depth), 1, -1)
    return near == 0


def replay(out):
    cameras = {"calibration": CALIBRATION, "select": CAMERAS, "size": SIZE}
    recipe = make_recipe({"cameras": cameras, "people": {"replay": SKELETONS}, "render": {"engine": "none"}})
    dataset, tiles, covered = render(recipe, out / "replay"), [], []
    for frame, camera, photo, people in photographs():
        folder = dataset.folder(frame)
        instances = cv2.imread(str(folder / f"{camera.name}.instance.png"), cv2.IMREAD_UNCHANGED)
        covered += (instances[tuple(joints_in_frame(camera, people).T[::-1])] > 0).tolist()
        for entry in json.loads((folder / f"{camera.name}.json").read_text())["instances"]:
            mask = (decode_mask(entry["amodal"]) & (instances == entry["id"])).astype(np.uint8, order="C")
            cv2.drawContours(photo, cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], -1, (0, 255, 255))
            for x, y, visibility in entry["keypoints"].values():
                if visibility:
                    cv2.circle(photo, (round(x), round(y)), 2, (0, 255, 0) if visibility == 2 else (255, 0, 0), -1)
        tiles.append((f"{camera.name} frame {frame}", photo))
    write_picture(out / "replay.jpg", sheet(tiles, 2))
    print(f"real joints inside the replayed avatars: {100 * np.mean(covered):.1f}% of {len(covered)}")


def score(run, out):
    predictor, tiles, hits, false = Predictor(run), [], [], []
    for _, camera, photo, people in photographs():
        labels = predictor(photo)["semantic"]
        called = np.isin(labels, [predictor.run.classes.index(name) for name in PEOPLE])
        hits += called[tuple(joints_in_frame(camera, people).T[::-1])].tolist()
        false.append(called[far_from_skeletons(camera, people)])
        tiles.append((camera.name, overlay(photo, class_colours(labels), 0.5)))
    write_picture(out / "parsed.jpg", sheet(tiles, 2))
    print(f"real joints on predicted people: {100 * np.mean(hits):.1f}% of {len(hits)}")
    print(f"pixels far from any skeleton called people: {100 * np.concatenate(false).mean():.2f}%")


def main(out):
    replay(out)
    cameras = {
        "calibration": ULTIMATUM / "calibration_160422_ultimatum1_small.json",
        "select": ["00_16", "00_18", "00_19", "00_25"],
        "size": [512, 288],
        "plates": ULTIMATUM / "hdImgs",
    }
    people = {"wardrobe": [SAMPLES / "makehuman"], "wardrobe_share": 0.35}
    render(make_recipe({"instants": 750, "cameras": cameras, "people": people}), out / "train")
    train("psp", [out / "train"], out / "run", "cpu")
    score(out / "run", out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
