"""Pooling evidence across composites: a noisy margin is shrunk toward what its peers suggest."""

from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats

MIN_POOL = 12
"""With fewer composites, each margin stands by itself."""


@dataclass(frozen=True)
class Belief:
    """A normal posterior for each composite's true margin."""

    mean: Floats
    deviation: Floats

    @property
    def z(self) -> Floats:
        return self.mean / self.deviation


def noise(standard_error: Floats, images: Floats) -> Floats:
    """The bootstrap's error, widened where few images hold the composite.

    With a handful of positives, all may happen to be easy or all hopeless. The bootstrap then sees
    no variation, although one more image could move the score a long way.
    """
    return np.asarray(np.hypot(standard_error, 0.002 + 0.1 / images))


def pool(margins: Floats, errors: Floats, predicted: Floats) -> Belief:
    """Empirical Bayes: true margins scatter normally about a line in the predicted margin.

    The line and the scatter are fitted by restricted maximum likelihood. The line's own
    uncertainty is part of the result, so where margins are only noise, no belief is firm.
    """
    if len(margins) < MIN_POOL:
        return Belief(margins, errors)
    from scipy.optimize import minimize_scalar

    design = np.column_stack([np.ones(len(margins)), predicted - predicted.mean()])

    def line(scatter: float) -> tuple[Floats, Floats, Floats]:
        weight = 1 / (scatter**2 + errors**2)
        information = design.T * weight @ design + 1e-6 * np.eye(2)
        coefficients = np.linalg.solve(information, design.T * weight @ margins)
        # Held-out predictions fall when the held-out margins are high; a negative slope is that.
        if coefficients[1] < 0:
            coefficients = np.array([np.average(margins, weights=weight), 0])
        return design @ coefficients, weight, information

    def misfit(scatter: float) -> float:
        expected, weight, information = line(scatter)
        fit = (weight * (margins - expected) ** 2 - np.log(weight)).sum()
        return float(fit + np.linalg.slogdet(information)[1])

    scatter = minimize_scalar(misfit, bounds=(0, 1), method="bounded").x
    expected, weight, information = line(scatter)
    trust = scatter**2 * weight
    line_variance = (design @ np.linalg.inv(information) * design).sum(axis=1)
    variance = trust * errors**2 + (1 - trust) ** 2 * line_variance
    return Belief(expected + trust * (margins - expected), np.sqrt(variance))
