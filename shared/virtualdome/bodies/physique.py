"""Shapes as an artist asks for them: by sex, height and build."""

from functools import cache

import numpy as np

from virtualdome.arrays import Array
from virtualdome.bodies.body import Body
from virtualdome.surface import vertex_normals


@cache
def _measures(body: Body) -> tuple[Array, Array]:
    """(2, 1 + B) the linear maps from a shape to its height and build; and (2, B) the usual change in shape with each.

    Build is the body's thickness beyond what is usual at its height and sex, in standard deviations.
    """
    used = np.unique(body.faces)
    heights = body.vertices[:, used, 2]
    height = (heights[:, heights[0].argmax()] - heights[:, heights[0].argmin()]).astype(float)
    trunk = used[body.part_weights[used, 1] > 0.5]
    thickness = np.einsum(
        "svk,vk->s", body.vertices[:, trunk, :2], vertex_normals(body.vertices[0], body.faces)[trunk, :2]
    )
    shapes = np.column_stack([np.ones(len(body.population)), body.population])
    sex = np.linalg.lstsq(shapes, body.femininity, rcond=None)[0]
    usual = np.stack([np.eye(len(height))[0], sex, height])
    build = thickness - np.linalg.lstsq(shapes @ usual.T, shapes @ thickness, rcond=None)[0] @ usual
    maps = np.vstack([usual, build / (shapes @ build).std()])
    return maps[2:], np.linalg.lstsq(shapes @ maps.T, body.population, rcond=None)[0][2:]


def physique(body: Body, shape: Array) -> tuple[float, float]:
    """Its height in metres, and its build."""
    height, build = (_measures(body)[0] @ np.append(1, shape)).tolist()
    return height, build


def someone(body: Body, woman: bool, rng: np.random.Generator) -> Array:
    return body.population[rng.choice(np.flatnonzero(np.abs(body.femininity - woman) < 0.2))]


def reshaped(body: Body, shape: Array, height: float, build: float) -> Array:
    return shape + (np.array([height, build]) - physique(body, shape)) @ _measures(body)[1]
