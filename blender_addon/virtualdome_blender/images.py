"""Blender's images as arrays, top row first."""

from typing import Any

import bpy
import numpy as np

from virtualdome.arrays import Array
from virtualdome.classes import PEOPLE
from virtualdome.images import encode_image, to_linear
from virtualdome.pictures import PALETTE


def float_image(name: str, values: Array) -> Any:
    """Of (H, W, 3) values that Blender does not convert. It is not saved with the file."""
    image = bpy.data.images.new(name, values.shape[1], values.shape[0], float_buffer=True, is_data=True)
    image.pixels.foreach_set(
        np.pad(values[::-1].astype(np.float32), ((0, 0), (0, 0), (0, 1)), constant_values=1).ravel()
    )
    return image


def packed_image(name: str, picture: Array) -> Any:
    """Of (H, W, 3) sRGB. It is saved inside the file."""
    image, data = bpy.data.images.new(name, 1, 1), encode_image(picture)
    image.pack(data=data, data_len=len(data))
    image.source = "FILE"
    return image


def pixels_of(image: Any) -> Array:
    """(H, W, channels) as stored."""
    values = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(values.ravel())
    return values[::-1]


def light_of(pixels: Array, image: Any) -> Array:
    """(H, W, 3) linear light from some of an image's stored pixels."""
    colours = np.ascontiguousarray(np.broadcast_to(pixels[..., :3], (*pixels.shape[:2], 3)))
    return colours if image.is_float or image.colorspace_settings.is_data else to_linear(255 * colours)


def label_image(name: str, labels: Array) -> Any:
    """People's classes in their usual colours, so that an artist can see and paint them. Black is a hole."""
    return packed_image(name, PALETTE[labels])


def labels_of(image: Any) -> Array:
    """(H, W) the class of the nearest colour."""
    colours, pixels = PALETTE[: len(PEOPLE) + 1] / np.float32(255), pixels_of(image)[..., :3]
    return (pixels @ colours.T - (colours**2).sum(axis=1) / 2).argmax(axis=2).astype(np.uint8)
