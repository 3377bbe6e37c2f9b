"""Equation 2 of PanoSynth, p = argmin D(shape, p, x) + prior(p), by damped Gauss-Newton with analytic Jacobians.

A state is the root's rotation matrix (9), its position (3), and the angles (D). A step is the root's turn about
the world's axes (3), its move (3), and the change of the angles.
"""

from typing import NamedTuple

import numpy as np

from virtualdome.arrays import Array
from virtualdome.compiled import vector_kernel

OUTLIER = 4.0  # standard deviations beyond which a marker's cost grows only linearly


class Chain(NamedTuple):
    parents: Array  # (L,) links; the first is the root
    offsets: Array  # (L, 3)
    term_links: Array  # A link's rotation vector is the sum of its terms: a freedom's angle times an axis.
    term_freedoms: Array
    term_axes: Array
    markers: Array  # (P,) A marker is a weighted sum of points, each fixed to a link.
    point_links: Array
    shares: Array
    points: Array  # (P, 3)
    descends: Array  # (L, L) whether the first link is, or hangs from, the second
    positions: int  # Markers from this index on are directions.


@vector_kernel
def _turn(matrix: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z,
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z,
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z,
    )


@vector_kernel
def _series(r: Array, first: float, second: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    """v + first * r x v + second * r x (r x v): Rodrigues' formula, and also its derivative."""
    a, b, c = r[1] * z - r[2] * y, r[2] * x - r[0] * z, r[0] * y - r[1] * x
    return (
        x + first * a + second * (r[1] * c - r[2] * b),
        y + first * b + second * (r[2] * a - r[0] * c),
        z + first * c + second * (r[0] * b - r[1] * a),
    )


@vector_kernel
def _coefficients(r: Array) -> tuple[float, float, float]:
    angle = max(np.sqrt(r[0] * r[0] + r[1] * r[1] + r[2] * r[2]), 1e-4)
    sine = np.sin(angle) / angle
    return sine, (1 - np.cos(angle)) / angle**2, (1 - sine) / angle**2


@vector_kernel
def linearise(chain: Chain, state: Array, targets: Array, weights: Array) -> tuple[float, Array, Array, Array, Array]:
    """Equation 3 at one state: its cost; the weighted residuals (3M,) and their Jacobian (6 + D, 3M); the weights
    (M,) after outliers are discounted; and the links' rotations (L, 3, 3)."""
    links = len(chain.parents)
    vectors, origins, turns = np.zeros((links, 3)), np.empty((links, 3)), np.empty((links, 3, 3))
    series = np.empty((links, 3))
    for term in range(len(chain.term_links)):
        for k in range(3):
            vectors[chain.term_links[term], k] += state[12 + chain.term_freedoms[term]] * chain.term_axes[term, k]
    for k in range(3):
        origins[0, k], turns[0, k, 0], turns[0, k, 1], turns[0, k, 2] = (
            state[9 + k],
            state[3 * k],
            state[3 * k + 1],
            state[3 * k + 2],
        )
    for link in range(1, links):
        parent, offset = chain.parents[link], chain.offsets[link]
        above, moved = turns[parent], _turn(turns[parent], offset[0], offset[1], offset[2])
        sine, cosine, series[link, 1] = _coefficients(vectors[link])
        series[link, 0] = cosine
        for k in range(3):
            origins[link, k] = origins[parent, k] + moved[k]
            turned = _series(vectors[link], -sine, cosine, above[k, 0], above[k, 1], above[k, 2])
            turns[link, k, 0], turns[link, k, 1], turns[link, k, 2] = turned

    points, residuals = np.empty((len(chain.markers), 3)), np.zeros(3 * len(weights))
    for p in range(len(points)):
        link, marker = chain.point_links[p], chain.markers[p]
        moved = _turn(turns[link], chain.points[p, 0], chain.points[p, 1], chain.points[p, 2])
        for k in range(3):
            points[p, k] = moved[k] + (origins[link, k] if marker < chain.positions else 0.0)
            residuals[3 * marker + k] += chain.shares[p] * (points[p, k] - targets[marker, k])
    cost, scales = 0.0, weights.copy()
    for m in range(len(weights)):
        error = weights[m] * np.sqrt(residuals[3 * m] ** 2 + residuals[3 * m + 1] ** 2 + residuals[3 * m + 2] ** 2)
        cost += error * error if error < OUTLIER else OUTLIER * (2 * error - OUTLIER)
        scales[m] *= np.sqrt(OUTLIER / max(error, OUTLIER))
        for k in range(3):
            residuals[3 * m + k] *= scales[m]

    jacobian = np.zeros((len(state) - 6, len(residuals)))
    for term in range(-3, len(chain.term_links)):
        if term < 0:
            link, row, axis = 0, term + 3, (1.0 * (term == -3), 1.0 * (term == -2), 1.0 * (term == -1))
        else:
            link, row, own = chain.term_links[term], 6 + chain.term_freedoms[term], chain.term_axes[term]
            x, y, z = _series(vectors[link], series[link, 0], series[link, 1], own[0], own[1], own[2])
            axis = _turn(turns[chain.parents[link]], x, y, z)
        for p in range(len(points)):
            m = chain.markers[p]
            if scales[m] > 0 and chain.descends[chain.point_links[p], link]:
                scale, placed = scales[m] * chain.shares[p], m < chain.positions
                x, y, z = (
                    points[p, 0] - placed * origins[link, 0],
                    points[p, 1] - placed * origins[link, 1],
                    points[p, 2] - placed * origins[link, 2],
                )
                jacobian[row, 3 * m] += scale * (axis[1] * z - axis[2] * y)
                jacobian[row, 3 * m + 1] += scale * (axis[2] * x - axis[0] * z)
                jacobian[row, 3 * m + 2] += scale * (axis[0] * y - axis[1] * x)
    for column in range(3 * chain.positions):
        jacobian[3 + column % 3, column] = scales[column // 3]
    return cost, residuals, jacobian, scales, turns


@vector_kernel
def _cholesky_solve(matrix: Array, vector: Array) -> Array:
    """Overwrites both arguments. At this size, a call to LAPACK costs more than the work."""
    for i in range(len(vector)):
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = total / matrix[j, j] if j < i else np.sqrt(max(total, 1e-12))
        for k in range(i):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] /= matrix[i, i]
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= matrix[i, i]
        for k in range(i):
            vector[k] -= matrix[i, k] * vector[i]
    return vector


@vector_kernel
def _prior_cost(state: Array, mean: Array, stiffness: Array) -> float:
    cost = 0.0
    for d in range(len(mean)):
        cost += stiffness[d] * (state[12 + d] - mean[d]) ** 2
    return cost


@vector_kernel
def solve(
    chain: Chain, state: Array, targets: Array, weights: Array, mean: Array, stiffness: Array, limits: Array
) -> float:
    """Improve `state` in place, within the (2, D) limits, under a Gaussian prior on the angles. Returns its cost."""
    cost, residuals, jacobian, _, _ = linearise(chain, state, targets, weights)
    cost, damping = cost + _prior_cost(state, mean, stiffness), 2.0
    for _ in range(25):
        normal, step = jacobian @ jacobian.T, jacobian @ residuals
        for d in range(len(mean)):
            angle = state[12 + d]
            step[6 + d] += stiffness[d] * (angle - mean[d])
            held = angle <= limits[0, d] if step[6 + d] > 0 else angle >= limits[1, d]
            normal[6 + d, 6 + d] += 1e12 if held else stiffness[d]
        for i in range(len(step)):
            normal[i, i] += damping
        step, trial = _cholesky_solve(normal, step), state.copy()
        sine, cosine, _ = _coefficients(step)
        for k in range(3):
            trial[k], trial[3 + k], trial[6 + k] = _series(step, -sine, cosine, state[k], state[3 + k], state[6 + k])
            trial[9 + k] -= step[3 + k]
        for d in range(len(mean)):
            trial[12 + d] = min(max(state[12 + d] - step[6 + d], limits[0, d]), limits[1, d])
        tried = linearise(chain, trial, targets, weights)
        gain = cost - tried[0] - _prior_cost(trial, mean, stiffness)
        if gain > 0:
            for i in range(len(state)):
                state[i] = trial[i]
            cost, residuals, jacobian, damping = cost - gain, tried[1], tried[2], max(damping / 4, 0.5)
        else:
            damping = 8 * damping + 20
        if abs(gain) < 0.02 + 0.002 * cost:
            break
    return cost
