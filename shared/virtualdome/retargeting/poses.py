"""Equation 2 over a whole track: each frame starts from the one before, and is then drawn towards both neighbours."""

import numpy as np
from tqdm import trange

from virtualdome.arrays import Array
from virtualdome.retargeting.evidence import Evidence
from virtualdome.retargeting.freedoms import HIGH, LOW, NAMES, SPREAD, USUAL
from virtualdome.retargeting.solver import Chain, solve

LIMITS, STIFFNESS = np.stack([LOW, HIGH]), 1 / SPREAD**2
SPEED, ACCELERATION = 8.0, 90.0  # standard deviations of an angle's, per second and per second squared
RESTART = 0.4  # seconds between fresh starts, which free a limb that has settled the wrong way round


def _start(**degrees: float) -> Array:
    return np.array([np.radians(degrees.get(name.partition("_")[2], np.degrees(u))) for name, u in zip(NAMES, USUAL)])


STARTS = (
    _start(elbow_bend=60, knee_bend=30, hip_bend=20),
    _start(arm_lower=-20, arm_forward=40, arm_twist=-60, elbow_bend=70, knee_bend=90, hip_bend=80),
)


def fit_frame(chain: Chain, evidence: Evidence, frame: int) -> tuple[Array, float]:
    """The best state for one frame alone, and its cost."""
    states = [np.append(evidence.roots[frame], angles) for angles in STARTS]
    costs = [
        solve(chain, state, evidence.targets[frame], evidence.weights[frame], USUAL, STIFFNESS, LIMITS)
        for state in states
    ]
    return states[int(np.argmin(costs))], min(costs)


def fit_poses(chain: Chain, evidence: Evidence, fps: float) -> Array:
    """(N, 12 + D) states."""
    count, follows = len(evidence.frames), evidence.follows
    states, last, interval = np.zeros((count, 12 + len(USUAL))), 0.0, max(round(RESTART * fps), 1)

    def refine(frame: int, neighbour: Array, pull: float) -> float:
        mean = (STIFFNESS * USUAL + pull * neighbour[12:]) / (STIFFNESS + pull)
        return solve(
            chain, states[frame], evidence.targets[frame], evidence.weights[frame], mean, STIFFNESS + pull, LIMITS
        )

    for frame in trange(count, desc="retargeting", unit="frame", delay=2, leave=False):
        cost = np.inf
        if follows[frame]:
            states[frame] = states[frame - 1]
            cost = refine(frame, states[frame - 1], (min(fps, 30) / SPEED) ** 2)
        if frame % interval == 0 or cost > 1.5 * last + 10:
            fresh, fresh_cost = fit_frame(chain, evidence, frame)
            if fresh_cost < 0.7 * cost - 15:
                states[frame], cost = fresh, fresh_cost
        last = cost
    pull = (2 * min(fps, 30) ** 2 / ACCELERATION) ** 2
    for frame in np.flatnonzero(follows[:-1] & follows[1:])[::-1].tolist():
        refine(frame, (states[frame - 1] + states[frame + 1]) / 2, pull)
    return states
