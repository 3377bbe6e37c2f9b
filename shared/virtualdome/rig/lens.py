"""OpenCV's lens models, forward and inverse, between the ideal and the distorted plane z = 1.

Fitted polynomials fold back beyond some radius, where two directions land on one pixel. Both directions of the
mapping stop at that radius and give NaN beyond it.
"""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import kernel

WIDEST = float(np.tan(np.radians(85)))


def distort(points: Array, coefficients: Array, fisheye: bool) -> Array:
    """(N, 2) ideal points as the lens bends them. `coefficients` are in OpenCV's order."""
    lens = _padded(coefficients, fisheye)
    return _distort(np.ascontiguousarray(points, float), lens, _fold_radius(lens))


def undistort(points: Array, coefficients: Array, fisheye: bool) -> Array:
    """The (N, 2) ideal points that the lens bends onto `points`."""
    lens = _padded(coefficients, fisheye)
    return _undistort(np.ascontiguousarray(points, float), lens, _fold_radius(lens))


def _padded(coefficients: Array, fisheye: bool) -> Array:
    lens = np.append(np.zeros(8), fisheye)
    lens[: len(coefficients)] = coefficients
    return lens


@kernel
def _bend(x: float, y: float, k: Array) -> tuple[float, float]:
    r2 = x * x + y * y
    if k[8]:
        radius = max(np.sqrt(r2), 1e-12)
        a2 = np.arctan(radius) ** 2
        gain = np.sqrt(a2) * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / radius
        return x * gain, y * gain
    gain = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])))
    return (
        x * gain + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x),
        y * gain + k[2] * (r2 + 2 * y * y) + 2 * k[3] * x * y,
    )


@kernel
def _fold_radius(k: Array) -> float:
    """The ideal radius up to which points move outward along both axes, in both senses."""
    radius, reached = 0.0, (0.0, 0.0, 0.0, 0.0)
    while radius < WIDEST:
        r = radius + 0.002 * (1 + radius * radius)
        now = (_bend(r, 0.0, k)[0], -_bend(-r, 0.0, k)[0], _bend(0.0, r, k)[1], -_bend(0.0, -r, k)[1])
        for side in range(4):
            if now[side] <= reached[side]:
                return radius
        radius, reached = r, now
    return WIDEST


@kernel
def _distort(points: Array, k: Array, fold: float) -> Array:
    bent = np.full(points.shape, np.nan)
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        if x * x + y * y <= fold * fold:
            bent[i, 0], bent[i, 1] = _bend(x, y, k)
    return bent


@kernel
def _undistort(points: Array, k: Array, fold: float) -> Array:
    """Newton's method, held inside the fold, where the inverse is unique."""
    ideal = np.full(points.shape, np.nan)
    step = 1e-7
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        for _ in range(40):
            if x * x + y * y > fold * fold:
                shrink = 0.9 * fold / np.sqrt(x * x + y * y)
                x, y = x * shrink, y * shrink
            u, v = _bend(x, y, k)
            du, dv = points[i, 0] - u, points[i, 1] - v
            if du * du + dv * dv < 1e-18:
                ideal[i, 0], ideal[i, 1] = x, y
                break
            ux, vx = _bend(x + step, y, k)
            uy, vy = _bend(x, y + step, k)
            scale = step / ((ux - u) * (vy - v) - (uy - u) * (vx - v))
            x += scale * ((vy - v) * du - (uy - u) * dv)
            y += scale * ((ux - u) * dv - (vx - v) * du)
    return ideal
