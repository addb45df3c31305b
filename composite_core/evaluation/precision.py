"""Average precision under many weightings of the images at once."""

import numpy as np
from numba import njit

from composite_core.arrays import Floats, Ints, Mask


@njit(cache=True, nogil=True, error_model="numpy")
def average_precision(
    scores: Floats, right: Mask, image: Ints, weights: Floats, positives: Floats, coco: bool
) -> Floats:
    """AP of a ranking, best first, for each column of `weights` (images, columns).

    `positives` (columns,) is the weight of all true instances; where it is zero, AP is NaN.
    The result is COCO's 101-point form, or else scikit-learn's, in which ties share one step.
    """
    columns = weights.shape[1]
    hits = np.flatnonzero(right)
    precision, found = np.zeros((len(hits), columns)), np.zeros((len(hits) + 1, columns))
    seen, correct = np.zeros(columns), np.zeros(columns)
    position = 0
    for step, hit in enumerate(hits):
        while position <= hit or (
            not coco and position < len(scores) and scores[position] == scores[hit]
        ):
            row = weights[image[position]]
            for c in range(columns):
                seen[c] += row[c]
            if right[position]:
                for c in range(columns):
                    correct[c] += row[c]
            position += 1
        for c in range(columns):
            precision[step, c] = correct[c] / max(seen[c], 1e-300)
            found[step + 1, c] = correct[c]
    total, best = np.zeros(columns), np.zeros(columns)
    for step in range(len(hits) - 1, -1, -1):
        for c in range(columns):
            before, after = found[step, c] / positives[c], found[step + 1, c] / positives[c]
            if coco:
                best[c] = max(best[c], precision[step, c])
                passed = np.floor(100 * before + 1e-9) if step else -1.0
                total[c] += best[c] * (np.floor(100 * after + 1e-9) - passed) / 101
            else:
                total[c] += precision[step, c] * (after - before)
    for c in range(columns):
        if positives[c] <= 0:
            total[c] = np.nan
    return total


def precision_of_head(right: Mask, positives: int, length: int = 100) -> float:
    """AP over the first places of a ranking only."""
    ranks = np.flatnonzero(right[:length]) + 1
    total = (np.arange(1, len(ranks) + 1) / ranks).sum()
    return float(total / min(positives, length)) if positives else np.nan
