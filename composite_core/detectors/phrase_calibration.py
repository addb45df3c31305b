"""Calibration of a composite's final score: the probability that a detection is a true positive.

A product of calibrated factors is not calibrated. Each composite and strategy gets a logistic
regression on the logit of its score, fitted on the top of its validation ranking. The composites
of one task and strategy share a Gaussian prior on (slope, intercept), estimated by empirical Bayes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Mask
from composite_core.detectors.calibration import log_probability

BIN_COUNT = 24
MIN_DEPTH, DEPTH_PER_INSTANCE = 100, 6
MIN_SLOPE = 0.1
"""A positive slope keeps the ranking."""
LIKELIHOOD_WEIGHT = 0.5
"""Detections that share an image or a fold's detector are correlated, so each counts for less."""
_MAX_LOGIT = 15.0
_PSEUDO_COMPOSITE_COUNT = 2
_MAX_PRIOR_SAMPLE_SIZE = 500
_EM_STEPS, _NEWTON_STEPS, _STEP_HALVINGS = 60, 25, 12


@dataclass(frozen=True)
class Calibration:
    """Maps the logit of a score to the logit of a probability. The default is the identity."""

    slope: float = 1.0
    intercept: float = 0.0

    def compute_probabilities(self, log_scores: Floats) -> Floats:
        """Return float64 probabilities, in which distinct float32 `log_scores` stay distinct."""
        logits = self.slope * _compute_logits(log_scores) + self.intercept
        return np.asarray(np.exp(log_probability(logits)))


@dataclass(frozen=True)
class CalibrationPrior:
    """A Gaussian over (slope, intercept). The default is weak, and centred on the identity."""

    mean: Sequence[float] = (1.0, 0.0)
    covariance: Sequence[Sequence[float]] = ((0.1, 0.0), (0.0, 16.0))


def bin_ranking(log_scores: Floats, is_true_positive: Mask, instance_count: int) -> Floats:
    """Summarize the top of a ranking of detections with known outcomes, sorted best first.

    Returns (3, BIN_COUNT): each bin's mean logit, detection count and true positive count. Bins
    are narrowest at the top.
    """
    depth = min(len(log_scores), MIN_DEPTH + DEPTH_PER_INSTANCE * instance_count)
    bins = (BIN_COUNT * np.sqrt(np.arange(depth) / max(depth, 1))).astype(int)
    logits = _compute_logits(log_scores[:depth]).clip(max=_MAX_LOGIT)
    sums, counts, positives = (
        np.bincount(bins, weights, BIN_COUNT)
        for weights in (logits, None, is_true_positive[:depth])
    )
    return np.stack([sums / counts.clip(1), counts, positives])


def fit_calibration(bins: Floats, prior: CalibrationPrior) -> Calibration:
    """Return the posterior mode for one result of `bin_ranking`."""
    return Calibration(*fit_parameters(bins[None], prior)[0].tolist())


def fit_parameters(bins: Floats, prior: CalibrationPrior) -> Floats:
    """Return the posterior modes (composites, 2) for `bins` (composites, 3, BIN_COUNT)."""
    mean, precision = np.array(prior.mean), np.linalg.inv(prior.covariance)
    parameters = np.tile(mean, (len(bins), 1))
    for _ in range(_NEWTON_STEPS):
        previous, (parameters, _) = parameters, _take_newton_step(bins, parameters, mean, precision)
        if np.allclose(parameters, previous, atol=1e-4):
            break
    return parameters


def estimate_prior(bins: Floats) -> CalibrationPrior:
    """Estimate the prior from `bins` (composites, 3, BIN_COUNT), by EM with Laplace's method.

    The default prior is the hyperprior of the mean, so a few composites cannot move it far.
    """
    bins = bins[np.random.default_rng(0).permutation(len(bins))[:_MAX_PRIOR_SAMPLE_SIZE]]
    default = CalibrationPrior()
    default_precision = np.linalg.inv(default.covariance)
    # Composites are assumed to differ by 0.2 in slope and by 1 in logit at the typical score.
    logits, counts, _ = bins.transpose(1, 0, 2)
    shift = np.array([[1, 0], [-(logits * counts).sum() / max(counts.sum(), 1), 1]])
    base_covariance = shift @ np.diag([0.2**2, 1.0]) @ shift.T
    mean, covariance = np.array(default.mean), np.array(default.covariance)
    parameters, count = fit_parameters(bins, default), len(bins)
    for _ in range(_EM_STEPS):
        precision = np.linalg.inv(covariance)
        parameters, covariances = _take_newton_step(bins, parameters, mean, precision)
        mean_covariance = np.linalg.inv(count * precision + default_precision)
        mean = mean_covariance @ (precision @ parameters.sum(0) + default_precision @ default.mean)
        residuals = parameters - mean
        scatter = residuals.T @ residuals + covariances.sum(axis=0) + count * mean_covariance
        covariance = scatter + _PSEUDO_COMPOSITE_COUNT * base_covariance
        covariance /= count + _PSEUDO_COMPOSITE_COUNT
    return CalibrationPrior(mean.tolist(), (covariance + mean_covariance).tolist())


def _take_newton_step(
    bins: Floats, parameters: Floats, mean: Floats, precision: Floats
) -> tuple[Floats, Floats]:
    """Return the parameters after a damped step, and the inverse Hessians (composites, 2, 2)."""
    logits, counts, positives = bins.astype(float).transpose(1, 0, 2)
    counts, positives = LIKELIHOOD_WEIGHT * counts, LIKELIHOOD_WEIGHT * positives
    design = np.stack([logits, np.ones_like(logits)], axis=1)

    def compute_loss(values: Floats) -> Floats:
        fitted, residuals = values[:, :1] * logits + values[:, 1:], values - mean
        likelihood = (counts * log_probability(-fitted) + positives * fitted).sum(axis=1)
        return np.asarray((residuals @ precision * residuals).sum(axis=1) / 2 - likelihood)

    fitted = np.exp(log_probability(parameters[:, :1] * logits + parameters[:, 1:]))
    gradient = np.matvec(design, counts * fitted - positives) + (parameters - mean) @ precision
    hessian = (design * (counts * fitted * (1 - fitted))[:, None]) @ design.mT + precision
    covariances = np.linalg.inv(hessian)
    step = -np.matvec(covariances, gradient)
    step[:, 0] = np.maximum(step[:, 0], MIN_SLOPE - parameters[:, 0])
    step[:, 1] = -(gradient[:, 1] + hessian[:, 0, 1] * step[:, 0]) / hessian[:, 1, 1]
    loss = compute_loss(parameters)
    for _ in range(_STEP_HALVINGS):
        if not (is_worse := compute_loss(parameters + step) > loss + 1e-6).any():
            break
        step[is_worse] /= 2
    return parameters + step, covariances


def _compute_logits(log_scores: Floats) -> Floats:
    log_scores = np.minimum(log_scores, 0, dtype=float)
    with np.errstate(divide="ignore"):
        return np.asarray(log_scores - np.log(-np.expm1(log_scores)))
