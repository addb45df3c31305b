"""Platt scaling: from scores to probabilities."""

import numpy as np
from numba import njit

from composite_core.arrays import Floats, Ints
from composite_core.datasets.tables import FOLDS

MIN_SLOPE = 0.01
"""Keeps a detector's ranking when its held-out scores say nothing, or the opposite."""
_BINS = 256


@njit(cache=True, nogil=True)
def calibrate(scores: Floats, labels: Ints, folds: Ints) -> Floats:
    """Slope and offset of the log odds, (FOLDS + 1, 2), from held-out scores of training rows.

    Row k is fitted without fold k, so the last is fitted on all. Labels of 0 are left out.
    Scores are gathered into narrow bins first, so that fitting does not depend on their number.
    """
    low, high = np.inf, -np.inf
    for i in range(len(scores)):
        if labels[i] != 0:
            low, high = min(low, scores[i]), max(high, scores[i])
    counts, sums = np.zeros((FOLDS, 2, _BINS)), np.zeros((FOLDS, 2, _BINS))
    scale = (_BINS - 1) / max(high - low, 1e-9)
    for i in range(len(scores)):
        if labels[i] != 0:
            cell = folds[i], int(labels[i] > 0), int((scores[i] - low) * scale)
            counts[cell] += 1
            sums[cell] += scores[i]
    lines = np.empty((FOLDS + 1, 2))
    for left_out in range(FOLDS + 1):
        points = np.empty((2 * _BINS, 3))
        used = 0
        for positive in range(2):
            for b in range(_BINS):
                count = total = 0.0
                for fold in range(FOLDS):
                    if fold != left_out:
                        count += counts[fold, positive, b]
                        total += sums[fold, positive, b]
                if count:
                    points[used, 0], points[used, 1] = total / count, count
                    points[used, 2] = positive
                    used += 1
        lines[left_out, 0], lines[left_out, 1] = _platt(points[:used])
    return lines


@njit(cache=True, nogil=True)
def _platt(points: Floats) -> tuple[float, float]:
    """Newton's method on rows of (score, count, is positive), with Platt's smoothed targets."""
    positives = negatives = 0.0
    for _, count, positive in points:
        positives += count * positive
        negatives += count * (1 - positive)
    for point in points:
        point[2] = (positives + 1) / (positives + 2) if point[2] else 1 / (negatives + 2)
    slope, offset = MIN_SLOPE, np.log((positives + 1) / (negatives + 1))
    loss = _loss(points, slope, offset)
    for _ in range(100):
        by_slope = by_offset = mixed = 0.0
        slope_curve = offset_curve = 1e-9
        for score, count, target in points:
            p = 1 / (1 + np.exp(-slope * score - offset))
            error, curve = count * (p - target), count * p * (1 - p)
            by_slope += error * score
            by_offset += error
            slope_curve += curve * score * score
            mixed += curve * score
            offset_curve += curve
        determinant = max(slope_curve * offset_curve - mixed * mixed, 1e-18)
        slope_step = (mixed * by_offset - offset_curve * by_slope) / determinant
        slope_step = max(slope_step, MIN_SLOPE - slope)
        offset_step = -(by_offset + mixed * slope_step) / offset_curve
        if -(by_slope * slope_step + by_offset * offset_step) < 1e-7:
            break
        share = 1.0
        trial = _loss(points, slope + slope_step, offset + offset_step)
        while trial > loss and share > 1e-9:
            share /= 2
            trial = _loss(points, slope + share * slope_step, offset + share * offset_step)
        slope, offset, loss = slope + share * slope_step, offset + share * offset_step, trial
    return slope, offset


@njit(cache=True, nogil=True)
def _loss(points: Floats, slope: float, offset: float) -> float:
    loss = 0.0
    for score, count, target in points:
        odds = slope * score + offset
        loss += count * (np.logaddexp(0.0, odds) - target * odds)
    return loss


def log_probability(log_odds: Floats) -> Floats:
    return np.asarray(np.minimum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds))))
