"""Real plates: a camera's empty background, from footage in which people may come and go."""

import cv2
import numpy as np
from scipy import ndimage

from virtualdome.arrays import Array
from virtualdome.images import to_linear, to_srgb
from virtualdome.shading.composite import Plate

CHANGE, CONTRAST = 7, 28  # sRGB levels: between frames, and between the photo and the rendered set
WHITE = 0.35  # the radiance of a pale surface in the light that a real room is given


def real_plate(frames: Array, rendered: Array) -> Plate:
    """The median of (frames, H, W, 3) sRGB, and how its exposure differs from the `rendered` plate's.

    Someone who stays for half the footage survives a median, and would be labelled as the wall behind. Such places
    are filled from the rendered plate, in the colours of the photo around them.
    """
    median = np.median(frames, axis=0).astype(np.float32)
    light = to_linear(median)
    clear = ~_lingering(frames, median, to_srgb(rendered * _gain(light, rendered)))
    if clear.all() or not clear.any():
        return Plate(light.reshape(-1, 3), _gain(light, rendered))
    width, weight = median.shape[1], (clear * (median.max(axis=2) < 235) * (rendered.max(axis=2) < 1))[..., None]
    near, far = (
        [cv2.GaussianBlur(image * weight, (0, 0), width * reach) for image in (light, rendered)]
        for reach in (0.015, 0.1)
    )
    gain = _gain(light[clear], rendered[clear])
    fill = rendered * (near[0] + 0.02 * far[0] + 1e-6 * gain) / (near[1] + 0.02 * far[1] + 1e-6)
    blend = np.minimum(2 * cv2.GaussianBlur(1 - clear.astype(np.float32), (0, 0), width / 250), 1)[..., None]
    return Plate((light + blend * (fill - light)).reshape(-1, 3).astype(np.float32), gain)


def unmodelled_plate(frames: Array, rendered: Array | None = None) -> Plate:
    """As `real_plate`, where there is no render of the room. Lingerers are painted over from around them, and people
    are exposed so that white clothes are about as bright as the plate's bright parts. In light other than ours, a
    `rendered` plate says how bright that is."""
    median = np.median(frames, axis=0).astype(np.float32)
    light = to_linear(
        cv2.inpaint(median.round().astype(np.uint8), _lingering(frames, median).astype(np.uint8), 3, cv2.INPAINT_TELEA)
    )
    pixels = light.reshape(-1, 3)
    brightness = pixels.mean(axis=1)
    low, high = np.percentile(brightness, [70, 95])
    white = pixels[(brightness >= low) & (brightness <= high)].mean(axis=0)
    pale = WHITE if rendered is None else np.percentile(rendered.mean(axis=2), 85) or WHITE
    return Plate(pixels, ((white + white.mean()) / 2 / pale).astype(np.float32))


def _gain(light: Array, rendered: Array) -> Array:
    return np.median(((light + 1e-4) / (rendered + 1e-4)).reshape(-1, 3), axis=0).astype(np.float32)


def _lingering(frames: Array, median: Array, expected: Array | None = None) -> Array:
    """(H, W) regions that do not keep still, with whatever adjoins them and is unlike the set."""

    def disc(share: float) -> Array:
        return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(share * median.shape[1]) + 1,) * 2)

    def differs(first: Array, second: Array, levels: float) -> Array:
        return cv2.blur(np.abs(first - second).max(axis=2), (3, 3)) > levels

    # A frame's overall change is flicker or exposure, not motion.
    steady = [
        frame * (np.median((median[::4, ::4] + 1) / (frame[::4, ::4] + 1.0))).astype(np.float32) for frame in frames
    ]
    change = CHANGE if expected is not None else 2 * CHANGE
    restless = np.mean([differs(frame, median, change) for frame in steady], axis=0) > (
        0.5 if expected is not None else 0.35
    )
    if expected is None:  # A limb that keeps still shows only by its trembling edges.
        outlined = ndimage.binary_fill_holes(cv2.morphologyEx(restless.astype(np.uint8), cv2.MORPH_CLOSE, disc(0.03)))
        return cv2.dilate(cv2.morphologyEx(outlined.astype(np.uint8), cv2.MORPH_OPEN, disc(0.008)), disc(0.02)) > 0
    unlike = cv2.morphologyEx(differs(median, expected, CONTRAST).astype(np.uint8), cv2.MORPH_OPEN, disc(0.008))
    suspect = ndimage.binary_fill_holes(cv2.morphologyEx(unlike | restless, cv2.MORPH_CLOSE, disc(0.012)))
    regions, count = ndimage.label(cv2.morphologyEx(suspect.astype(np.uint8), cv2.MORPH_OPEN, disc(0.005)))
    moving = np.append(False, ndimage.mean(restless, regions, range(1, count + 1)) > 0.04)
    return cv2.dilate(moving[regions].astype(np.uint8), disc(0.012)) > 0
