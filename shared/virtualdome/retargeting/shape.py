"""Equation 1: one shape for K sampled frames, each with its own pose.

Markers are linear in the shape. Each step eliminates the poses from the normal equations, solves for the shape, and
fits the poses again.
"""

import numpy as np

from virtualdome.arrays import Array
from virtualdome.retargeting.evidence import Evidence
from virtualdome.retargeting.poses import STIFFNESS, fit_frame
from virtualdome.retargeting.puppet import MARKERS, Puppet
from virtualdome.retargeting.solver import linearise

SAMPLES, STEPS = 32, 3
# A tracker misplaces a person's joints the same way in every frame, so frames count as at most this many.
INDEPENDENT = 4


def fit_shape(puppet: Puppet, evidence: Evidence) -> tuple[Array, Array]:
    """The shape (B,), and the matrix (B, B) that keeps only what the skeleton leaves open of any other shape."""
    count, size = len(evidence.frames), len(puppet.offsets) - 1
    frames = np.random.default_rng(0).choice(count, min(count, SAMPLES), replace=False)
    shape, information = np.zeros(size), np.eye(size)
    for _ in range(STEPS if count else 0):
        chain = puppet.of_shape(shape)
        fits = [
            linearise(chain, fit_frame(chain, evidence, f)[0], evidence.targets[f], evidence.weights[f]) for f in frames
        ]
        _, residuals, by_pose, weights, turns = map(np.array, zip(*fits))
        by_shape = (_marker_bases(puppet, turns) * weights[:, None, :, None]).reshape(len(frames), size, -1)
        coupling = by_pose @ by_shape.swapaxes(1, 2)
        normal = by_pose @ by_pose.swapaxes(1, 2) + np.diag(np.append(np.full(6, 1e-3), STIFFNESS))
        reduced = by_shape @ by_shape.swapaxes(1, 2) - coupling.swapaxes(1, 2) @ np.linalg.solve(normal, coupling)
        share = min(INDEPENDENT / len(frames), 1)
        information = share * reduced.sum(axis=0) + np.eye(size)
        shape = shape - np.linalg.solve(information, share * np.einsum("nbr,nr->b", by_shape, residuals) + shape)
    return shape, np.linalg.inv(information)


def _marker_bases(puppet: Puppet, turns: Array) -> Array:
    """(N, B, M, 3) how the markers move with each shape parameter, given the links' rotations (N, L, 3, 3)."""
    chain = puppet.chain
    steps = np.einsum("nlab,slb->nsla", turns[:, np.maximum(chain.parents, 0)], puppet.offsets[1:])
    origins = (chain.descends[chain.point_links] & (chain.markers < chain.positions)[:, None]).astype(float) @ steps
    points = origins + np.einsum("npab,spb->nspa", turns[:, chain.point_links], puppet.points[1:])
    return (np.eye(MARKERS)[chain.markers].T * chain.shares) @ points
