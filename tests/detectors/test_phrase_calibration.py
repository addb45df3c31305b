import numpy as np
import pytest
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression

from composite_core.detectors.phrase_calibration import (
    Calibration,
    CalibrationPrior,
    bin_ranking,
    estimate_prior,
    fit_calibration,
)


def sample_ranking(random, slope, intercept, count=3000):
    """Return log scores near a triplet's, best first, their true probabilities, and outcomes."""
    logits = -np.sort(-random.normal(-18, 2.5, count))
    probabilities = expit(slope * logits + intercept)
    return log_expit(logits).astype(np.float32), probabilities, random.random(count) < probabilities


def bin_sample(log_scores, _, outcomes):
    return bin_ranking(log_scores, outcomes, int(outcomes.sum()))


def test_the_default_calibration_is_the_identity():
    log_scores = np.array([0, -1e-9, -0.5, -30, -200, -np.inf], np.float32)
    actual = Calibration().compute_probabilities(log_scores)
    np.testing.assert_allclose(actual, np.exp(log_scores, dtype=float), rtol=1e-12)


def test_a_fit_on_many_positives_matches_scikit_learn():
    sample = log_scores, _, outcomes = sample_ranking(np.random.default_rng(0), 0.7, 11.5, 20_000)
    calibration = fit_calibration(bin_sample(*sample), CalibrationPrior())
    features = log_scores[:, None].astype(float)
    expected = (
        LogisticRegression(alpha=1e-6, tol=1e-8).fit(features, outcomes).predict_proba(features)
    )
    actual = calibration.compute_probabilities(log_scores)
    np.testing.assert_allclose(actual, expected[:, 1], atol=0.01)


@pytest.mark.parametrize("positives", ["none", "all", "last"])
def test_calibration_keeps_the_ranking_whatever_the_outcomes(positives):
    log_scores = -np.geomspace(1e-6, 150, 60, dtype=np.float32)
    outcomes = {"none": log_scores > 0, "all": log_scores < 0, "last": log_scores < -1}[positives]
    bins = bin_ranking(log_scores, outcomes, int(outcomes.sum()))
    for prior in (CalibrationPrior(), estimate_prior(bins[None])):
        assert (np.diff(fit_calibration(bins, prior).compute_probabilities(log_scores)) < 0).all()


def test_an_empty_ranking_gets_the_prior_mean():
    bins = bin_ranking(np.zeros(0, np.float32), np.zeros(0, bool), 0)
    assert fit_calibration(bins, CalibrationPrior((0.5, 2.0))) == Calibration(0.5, 2.0)
    assert estimate_prior(bins[None]).mean == pytest.approx([1, 0])


@pytest.mark.parametrize(("composite_count", "max_error"), [(2, 0.1), (100, 0.06)])
def test_composites_with_few_positives_are_calibrated(composite_count, max_error):
    random, errors = np.random.default_rng(0), {"pooled": [], "separate": []}
    for _ in range(max(1, 40 // composite_count)):
        samples = [
            sample_ranking(random, 1, random.normal(8.5, 0.4)) for _ in range(composite_count)
        ]
        bins = np.stack([bin_sample(*sample) for sample in samples])
        priors = {"pooled": estimate_prior(bins), "separate": CalibrationPrior()}
        for (log_scores, expected, _), composite_bins in zip(samples, bins, strict=True):
            for name, prior in priors.items():
                actual = fit_calibration(composite_bins, prior).compute_probabilities(log_scores)
                errors[name].append(np.abs(actual - expected)[:5].mean())
    assert np.mean(errors["pooled"]) < min(max_error, np.mean(errors["separate"]))
