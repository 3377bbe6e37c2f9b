"""A sample's JSON file: its camera and its instances."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from virtualdome.arrays import Array
from virtualdome.bodies.skeleton import KEYPOINTS
from virtualdome.casting.figure import Figure
from virtualdome.dataset.masks import bounding_box, encode_mask
from virtualdome.tracing.keypoints import locate_keypoints
from virtualdome.tracing.view import View

Triple = tuple[float, float, float]


class CameraRecord(Struct):
    K: tuple[Triple, Triple, Triple]
    R: tuple[Triple, Triple, Triple]
    t: Triple
    dist: list[float]
    size: tuple[int, int]
    fisheye: bool = False


class BodyRecord(Struct):
    shape: list[float]
    pose: list[Triple]
    translation: Triple


class Instance(Struct):
    id: int
    bbox: list[int]
    amodal_bbox: list[int]
    amodal: dict[str, Any]
    visible_fraction: float
    occluded_by: list[int]
    joints3d: dict[str, Triple]
    keypoints: dict[str, tuple[float, float, int]]
    body: BodyRecord


class Record(Struct):
    camera: CameraRecord
    instances: list[Instance]


def record_of(view: View, figures: Sequence[Figure]) -> Record:
    """Lists everyone who is in the frame, even if wholly hidden."""
    camera = view.camera
    lens = CameraRecord(
        camera.K.tolist(), camera.R.tolist(), camera.t.tolist(), camera.dist.tolist(), camera.size, camera.fisheye
    )
    return Record(lens, [_instance(view, figure) for figure in figures if figure.id in view.amodal])


def _instance(view: View, figure: Figure) -> Instance:
    pixels, size, parameters = view.amodal[figure.id], view.camera.size, figure.parameters
    in_front = view.labels["instance"].take(pixels)
    visible = pixels[in_front == figure.id]
    places, visibility = locate_keypoints(view, figure.id, figure.keypoints)
    return Instance(
        id=figure.id,
        bbox=bounding_box(visible, size[0]),
        amodal_bbox=bounding_box(pixels, size[0]),
        amodal=encode_mask(pixels, size),
        visible_fraction=len(visible) / len(pixels),
        occluded_by=[other for other in np.flatnonzero(np.bincount(in_front)).tolist() if other not in (0, figure.id)],
        joints3d=dict(zip(KEYPOINTS, _rounded(figure.keypoints))),
        keypoints={
            name: (x, y, seen) for name, (x, y), seen in zip(KEYPOINTS, places.round(3).tolist(), visibility.tolist())
        },
        body=BodyRecord(_rounded(parameters.shape), _rounded(parameters.pose), _rounded(parameters.translation)),
    )


def _rounded(values: Array) -> Any:
    return values.astype(float).round(6).tolist()
