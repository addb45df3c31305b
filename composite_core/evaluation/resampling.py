"""Weights over images, under which every score is computed at once.

Every composite and strategy is scored under the same weights, so any difference between scores,
or between means of scores, has a paired interval.
"""

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.datasets.tables import FOLDS

REPLICATES = 200
Z_95 = 1.96

# The columns of the weights, and so of every resampled score.
WHOLE = 0
BOOTSTRAP = slice(1, 1 + REPLICATES)
FOLD_ONLY = slice(BOOTSTRAP.stop, BOOTSTRAP.stop + FOLDS)
FOLD_LEFT_OUT = slice(FOLD_ONLY.stop, FOLD_ONLY.stop + FOLDS)
HALVES = slice(FOLD_LEFT_OUT.stop, FOLD_LEFT_OUT.stop + 2)
COLUMNS = HALVES.stop


def image_weights(group: Ints, fold: Ints, seed: int) -> Floats:
    """(images, COLUMNS). Images of one group share their weights.

    The bootstrap is Rubin's, with exponential weights: unlike drawing with replacement, it never
    leaves a rare composite without positives.
    """
    random = np.random.default_rng(seed)
    groups = int(group.max()) + 1
    weights = np.ones((len(group), COLUMNS))
    weights[:, BOOTSTRAP] = random.exponential(size=(groups, REPLICATES))[group]
    weights[:, FOLD_ONLY] = fold[:, None] == np.arange(FOLDS)
    weights[:, FOLD_LEFT_OUT] = 1 - weights[:, FOLD_ONLY]
    weights[:, HALVES] = random.integers(2, size=groups)[group, None] == np.arange(2)
    return weights


def standard_error(resampled: Floats) -> Floats:
    """(..., COLUMNS) gives (...)."""
    return np.asarray(resampled[..., BOOTSTRAP].std(axis=-1, dtype=np.float64))
