"""What merging a component adds to a query's AP, predicted from counts of examples.

Merging helps where words mostly occur together, since their product counts one piece of evidence
twice. It hurts where it leaves few examples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats
from composite_core.selection.merging import Component

PENALTY = 10.0
CAUTION = 1.0
"""The standard errors that are taken off a prediction."""


def describe(component: Component, query: Component, count: Callable[[Component], int]) -> Floats:
    """The regression's inputs for a component of several words that has examples."""
    own, words = count(component), [count((word,)) for word in component]
    shares = count(query) / own, own / min(words), own / max(words)
    return np.array([len(component), own**-0.5, *shares])


@dataclass(frozen=True)
class Regression:
    """Weights of standardized inputs and then of an intercept, with their covariance."""

    centre: Floats
    scale: Floats
    weights: Floats
    covariance: Floats

    @classmethod
    def fit(cls, inputs: Floats, margins: Floats, trust: Floats) -> Regression:
        """Ridge regression of margins (queries, combinations) on inputs (the same, width).

        A query's squared errors are weighted by its `trust`. Its combinations share examples, so
        the covariance is the sandwich estimate with each query as one cluster.
        """
        centre, spread = inputs.mean(axis=(0, 1)), inputs.std(axis=(0, 1))
        scale = np.where(spread > 1e-9, spread, 1)
        rows = np.dstack([(inputs - centre) / scale, np.ones(margins.shape)])
        weighted = rows * (trust / trust.mean())[:, None, None]
        ridge = np.diag([PENALTY] * len(centre) + [0])
        inverse = np.linalg.inv(np.einsum("qcf,qcg->fg", weighted, rows) + ridge)
        weights = inverse @ np.einsum("qcf,qc->f", weighted, margins)
        pulls = np.einsum("qcf,qc->qf", weighted, margins - rows @ weights) @ inverse
        return cls(centre, scale, weights, pulls.T @ pulls)

    def cautious_margin(self, inputs: Floats) -> float:
        row = np.append((inputs - self.centre) / self.scale, 1)
        return float(row @ self.weights - CAUTION * max(row @ self.covariance @ row, 0) ** 0.5)
