"""Make rooms.jpg, and with a run of GSS, layers.jpg: python docs/pictures/rooms.py [RUN]"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from virtualdome.pictures import sheet, write_picture
from virtualdome.recipe import make_recipe
from virtualdome_blender import render
from virtualdome_trainer.figures import layers_picture
from virtualdome_trainer.predictor import Predictor

table = {"seed": 9, "instants": 10, "scene": {"kind": "room"}, "rooms": {"views": 1}, "cameras": {"size": [320, 240]}}
with tempfile.TemporaryDirectory() as folder:
    dataset = render(make_recipe(table | {"variation": {"enabled": False}}), folder)
    samples, header = dataset.samples(), dataset.header
    write_picture(Path(__file__).with_suffix(".jpg"), sheet([("", own.image("rgb")) for own in samples], 5))
    for run in sys.argv[1:]:
        given = samples[0].image("rgb"), samples[0].image("depth") * np.float32(header.depth_unit)
        truth = {name: samples[0].image(name) for name in ("semantic", *(f"layer-{own}" for own in header.groups))}
        rows = [("truth", given[0], None, truth), ("GSS, from depth", None, given[1], Predictor(run)(*given))]
        picture = layers_picture(rows, header.classes, list(header.groups))
        write_picture(
            Path(__file__).with_name("layers.jpg"),
            cv2.resize(picture, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA),
        )
