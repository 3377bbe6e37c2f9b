"""An avatar whose true labels are known, and a parser that gets a fifth of each view wrong."""

from dataclasses import replace

import cv2
import numpy as np

from samples import painted_labels
from virtualdome.pictures import PALETTE
from virtualdome.scanning import TEXELS
from virtualdome.scanning.avatars import on_body
from virtualdome.surface import Material
from virtualdome.tracing.interpolation import at_corners


def known_avatar(body):
    truth = painted_labels(body, TEXELS)
    return replace(
        on_body(PALETTE[truth], body).surface, materials=(Material(PALETTE[truth] / np.float32(255)),)
    ), truth


def blotchy_labels(view, surface, truth, rng, wrong=0.2):
    """Blobs about 15 cm wide, each of one wrong class."""
    shape, (u, v) = view.image.shape[:2], at_corners(surface.texture_uv, view.hits).T
    right = truth[((1 - v) * TEXELS).astype(int).clip(0, TEXELS - 1), (u * TEXELS).astype(int).clip(0, TEXELS - 1)]
    field = cv2.resize(rng.normal(size=(16, 16)), shape, interpolation=cv2.INTER_CUBIC)
    count, blobs = cv2.connectedComponents(
        (field > np.quantile(field.ravel()[view.hits.ray], 1 - wrong)).astype(np.uint8)
    )
    labels = np.zeros(field.size, np.uint8)
    labels[view.hits.ray] = (right - 1 + np.append(0, rng.integers(1, 6, count))[blobs.ravel()[view.hits.ray]]) % 6 + 1
    return labels.reshape(shape)
