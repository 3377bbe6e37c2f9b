"""A dataset from Pose2Sim's example alone: python benchmarks/own_room.py OUT

Its calibration, its videos as plates, and its motion. Also lays the replayed avatar's outline over the four videos.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from research import SAMPLES
from virtualdome.dataset.check import check_dataset
from virtualdome.pictures import sheet, write_picture
from virtualdome.recipe import make_recipe
from virtualdome_blender import preview, render

FOLDER, FRAMES = SAMPLES / "pose2sim", (10, 50, 90)
ROOM = {
    "cameras": {"calibration": "Pose2Sim_cameras.toml", "plates": "."},
    "scene": {"floor": [[-1.9, -0.55], [0.2, -0.55], [0.2, 0.65], [-1.9, 0.65]]},  # the treadmill
}


def main(out):
    crowd = make_recipe(ROOM | {"instants": 20, "people": {"count": [1, 2], "motion": "Pose2Sim_markers.trc"}}, FOLDER)
    preview(crowd, out / "crowd")
    replay = render(make_recipe(ROOM | {"people": {"replay": "Pose2Sim_markers.trc"}}, FOLDER), out / "replay")
    assert not check_dataset(replay) and not check_dataset(render(crowd, out / "crowd"))
    tiles = []
    for sample in replay.samples():
        if int(sample.folder.name) in FRAMES:
            video = cv2.VideoCapture(str(FOLDER / f"{sample.camera.replace('_', '')}.mp4"))
            video.set(cv2.CAP_PROP_POS_FRAMES, int(sample.folder.name))
            mask = (sample.image("instance") > 0).astype(np.uint8)
            photo = cv2.resize(video.read()[1][..., ::-1], mask.shape[::-1], interpolation=cv2.INTER_AREA)
            cv2.drawContours(photo, cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], -1, (0, 255, 0))
            tiles.append((str(sample), photo))
    write_picture(out / "replay.jpg", sheet(tiles, 6))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
