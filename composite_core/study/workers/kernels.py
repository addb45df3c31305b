"""Compiling the Numba kernels before anyone waits for them.

Numba compiles once for each type of argument, and keeps that on disk for every process. So each
kernel is called here on a few rows, with the types that the pipeline gives it.
"""

import numpy as np

from composite_core.arrays import Floats
from composite_core.datasets.labels import NO, YES
from composite_core.datasets.tables import FOLDS
from composite_core.detectors.calibration import calibrate
from composite_core.detectors.solver import solve
from composite_core.evaluation.matching import Truth, match
from composite_core.evaluation.precision import average_precision
from composite_core.features.pooling import pool_regions
from composite_core.localization.suppression import best_per_image

_ROWS = 4 * FOLDS


def compile_kernels() -> None:
    rows = np.arange(_ROWS)
    right, image = rows % 2 == 0, np.zeros_like(rows)
    labels = np.where(right, YES, NO).astype(np.int8)
    scores, boxes = rows.astype(np.float32), np.array([[0, 0, 1, 1]] * _ROWS, np.float32)
    for kind in (np.float32, np.float64):
        pairs: Floats = boxes[:, None].astype(kind)
        match(image, pairs, Truth(rows, image, pairs, right))
        average_precision(scores.astype(kind), right, image, np.ones((1, 1)), np.ones(1), False)
    best_per_image(np.array([[0, _ROWS]]), boxes.T.copy(), scores, 1, 0.5, 0.0)
    calibrate(scores, labels, rows % FOLDS)
    pool_regions(np.ones((2, 2, 2), np.float32), boxes)
    features = np.random.default_rng(0).standard_normal((_ROWS, 2), np.float32)
    for writeable in (True, False):  # Features that are mapped from the cache cannot be written.
        features.setflags(write=writeable)
        solve(features, labels[None], 1.0)
