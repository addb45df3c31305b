"""Many linear SVMs on one feature matrix.

One matrix product scores every detector. Each then solves a working set of its support vectors
and worst violators by dual coordinate descent. That is hard-negative mining, run until the
duality gap proves that the whole problem is solved.
"""

import numpy as np
from numba import njit

from composite_core.arrays import Floats, Ints
from composite_core.detectors.prefetch import prefetch_row

TOLERANCE = 1e-3
MAX_ROUNDS = 200
_FIRST_NEGATIVES = 2500
_INTERCEPT_RATE = 0.1
"""The intercept couples all rows, which shortens every step. So it moves at this share of its pace,
and catches up between sweeps (the method of multipliers). The duality gap counts what it lags."""


def solve(features: Floats, labels: Ints, cost: float, tolerance: float = TOLERANCE) -> Floats:
    """Minimize `|w|² / 2 + cost · Σ max(0, 1 - y · w·[x, 1])²` to a relative `tolerance`.

    features (rows, dimensions) in float32 and labels (detectors, rows) of +1, -1, or 0 for a row
    that is left out, give weights (detectors, dimensions + 1). The last is the intercept.
    """
    weights = np.zeros((len(labels), features.shape[1] + 1), np.float32)
    duals = np.zeros(labels.shape, np.float32)
    curvature = np.einsum("ij,ij->i", features, features) + np.float32(_INTERCEPT_RATE + 0.5 / cost)
    unsolved = np.arange(len(labels))
    scores = np.zeros(labels.shape, np.float32)
    for _ in range(MAX_ROUNDS):
        moved = [
            _improve(features, curvature, labels[k], row, weights[k], duals[k], cost, tolerance)
            for k, row in zip(unsolved, scores, strict=True)
        ]
        unsolved = unsolved[moved]
        if not len(unsolved):
            break
        scores = weights[unsolved, :-1] @ features.T
    return weights


@njit(cache=True, nogil=True, fastmath=True)
def _improve(
    features: Floats,
    curvature: Floats,
    labels: Ints,
    scores: Floats,
    weights: Floats,
    duals: Floats,
    cost: float,
    tolerance: float,
) -> bool:
    """One round for one detector, in place. False once it is solved."""
    support = np.empty(len(labels), np.int32)
    violators = np.empty(len(labels), np.int32)
    urgency = np.empty(len(labels), np.float32)
    supporting = violating = positives = 0
    gap = dual = intercept = 0.0
    for i in range(len(labels)):
        slack = 1 - labels[i] * (scores[i] + weights[-1])
        if duals[i] > 0:
            support[supporting] = i
            supporting += 1
            intercept += duals[i] * labels[i]
            gap += _gap(slack, duals[i], cost)
            dual += duals[i] * (1 - duals[i] / (4 * cost))
        elif slack > 0 and labels[i] != 0:
            violators[violating], urgency[violating] = i, slack
            violating += 1
            positives += labels[i] > 0
            gap += cost * slack * slack
    if _solved(gap, dual, weights, intercept, tolerance):
        return False

    np.random.seed(0)
    room = max(supporting, 2 * positives, _FIRST_NEGATIVES) + positives
    if violating > room:
        if supporting == 0:  # Nothing is learnt yet: all positives, and negatives at random.
            for n in range(violating):
                urgency[n] = labels[violators[n]] + np.random.random()
        support[supporting : supporting + room] = violators[
            np.argpartition(-urgency[:violating], room)[:room]
        ]
    else:
        support[supporting : supporting + violating] = violators[:violating]
    working = support[: supporting + min(room, violating)]
    # A working set that still lacks violators is not worth solving closely.
    goal = 0.05 if violating > room else 0.6 * tolerance
    _descend(features, curvature, labels, working, weights, duals, cost, goal)
    return True


@njit(cache=True, nogil=True, fastmath=True)
def _gap(slack: float, dual: float, cost: float) -> float:
    """One row's share of the duality gap."""
    return cost * max(slack, 0.0) ** 2 + dual * (dual / (4 * cost) - slack)


@njit(cache=True, nogil=True, fastmath=True)
def _solved(gap: float, dual: float, weights: Floats, intercept: float, goal: float) -> bool:
    """From the rows' shares of the gap and of the dual, and the intercept that the duals imply."""
    length = np.sum(weights[:-1] ** 2) + intercept**2
    return bool(gap + (intercept - weights[-1]) ** 2 / 2 <= goal * (dual - length / 2))


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    features: Floats,
    curvature: Floats,
    labels: Ints,
    working: Ints,
    weights: Floats,
    duals: Floats,
    cost: float,
    goal: float,
) -> None:
    """Sweep the working rows in random order until their relative gap is below `goal`."""
    dimensions = features.shape[1]
    intercept = np.sum(duals[working].astype(np.float64) * labels[working])
    for _ in range(100):
        for n in range(len(working) - 1, 0, -1):
            other = int(np.random.random() * (n + 1))
            working[n], working[other] = working[other], working[n]
        gap = dual = 0.0
        kept = 0
        for n, i in enumerate(working):
            prefetch_row(features, working[min(n + 2, len(working) - 1)])
            row, score = features[i], weights[dimensions]
            for d in range(dimensions):
                score += row[d] * weights[d]
            slack = 1 - labels[i] * score
            gap += _gap(slack, duals[i], cost)
            step = np.float32(max((slack - duals[i] / (2 * cost)) / curvature[i], -duals[i]))
            if step != 0:
                duals[i] += step
                step *= np.float32(labels[i])
                for d in range(dimensions):
                    weights[d] += step * row[d]
                weights[dimensions] += _INTERCEPT_RATE * step
                intercept += step
            dual += duals[i] * (1 - duals[i] / (4 * cost))
            if duals[i] > 0 or slack > -0.1:  # Rows well past the margin wait for the next round.
                working[kept] = i
                kept += 1
        working = working[:kept]
        if _solved(gap, dual, weights, intercept, goal):
            return
        weights[dimensions] += _INTERCEPT_RATE * (intercept - weights[dimensions])
