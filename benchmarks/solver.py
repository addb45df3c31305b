"""Training detectors on a localization matrix, against scikit-learn and, if installed, Snap ML."""

import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from joblib import cpu_count

from benchmarks.measuring import Ratio, seconds
from composite_core import Study
from composite_core.arrays import Floats, Ints
from composite_core.detectors.solver import solve
from composite_core.localization.finder import concepts_of
from composite_core.parallel import chunks, in_threads
from composite_core.study.settings import TASKS

DETECTORS = 32
COST = 1.0


def measure(study: Study) -> list[Ratio]:
    """On a random sample of the study's independent and joint concepts. Each side has all cores."""
    from sklearn.svm import LinearSVC

    workspace = study.workspace()
    examples = workspace.trainer(TASKS["object_attribute"]).examples[0]
    features = examples.candidates.features
    composites = workspace.labels.composites(False, study.settings.min_images)
    concepts = concepts_of(composites, ["independent", "joint"], "first")
    sample = np.random.default_rng(0).permutation(len(concepts))[:DETECTORS]
    labels = [examples.labels(workspace.labels.of(concepts[position])) for position in sample]

    def ours() -> Floats:
        batches = chunks(labels, -(-len(labels) // cpu_count()))
        return np.vstack([*in_threads(lambda own: solve(features, np.stack(own), COST), batches)])

    def objectives(weights: Floats) -> Floats:
        signs = np.stack(labels)
        slack = np.maximum(0, 1 - signs * (weights[:, :-1] @ features.T + weights[:, -1:]))
        return np.asarray((weights**2).sum(axis=1) / 2 + COST * ((slack * signs) ** 2).sum(axis=1))

    def peer(make: Callable[[], Any], at_once: int) -> tuple[float, Floats]:
        def fit(own: Ints) -> tuple[float, Floats]:
            rows, signs = features[own != 0], own[own != 0]
            start = time.perf_counter()
            model = make().fit(rows, signs)
            return time.perf_counter() - start, np.append(model.coef_, model.intercept_)

        times, weights = zip(*in_threads(fit, labels, at_once), strict=True)
        return sum(times) / at_once, objectives(np.stack(weights))

    def snap() -> Any:
        from snapml import SupportVectorMachine

        return SupportVectorMachine(
            loss="squared_hinge", regularizer=1 / COST, fit_intercept=True, n_jobs=cpu_count()
        )

    reached, spent = objectives(ours()), seconds(ours)
    peers = {
        ("LinearSVC, a fit per core", "80 times faster"): peer(
            lambda: LinearSVC(C=COST), cpu_count()
        ),
    }
    if find_spec("snapml"):  # It has no build for Python 3.15.
        peers["Snap ML", "10 times faster"] = peer(snap, 1)
    return [
        Ratio(
            f"Training a detector on {features.shape[0]:,} x {features.shape[1]}",
            name,
            spent / len(labels),
            total / len(labels),
            target,
            f"Our objective is at most {(reached / best - 1).max():+.3%} above theirs.",
        )
        for (name, target), (total, best) in peers.items()
    ]
