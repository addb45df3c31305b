import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.svm import LinearSVC

from composite_core.detectors.calibration import calibrate, log_probability


def sample(rows, share):
    random = np.random.default_rng(0)
    labels = np.where(random.random(rows) < share, 1, -1).astype(np.int8)
    return (
        (0.5 * labels + 0.5 * random.normal(size=rows)).astype(np.float32),
        labels,
        np.arange(rows) % 3,
    )


@pytest.mark.parametrize(("rows", "share"), [(40, 0.5), (20_000, 0.002), (5000, 0.4)])
def test_probabilities_equal_scikit_learns_platt_scaling(rows, share):
    scores, labels, folds = sample(rows, share)
    svm = FrozenEstimator(LinearSVC().fit(scores[:, None], labels))
    reference = CalibratedClassifierCV(svm, method="sigmoid").fit(scores[:, None], labels)
    slope, offset = calibrate(scores, labels, folds)[-1]
    ours = np.exp(log_probability(slope * scores + offset))
    np.testing.assert_allclose(ours, reference.predict_proba(scores[:, None])[:, 1], atol=2e-3)


def test_a_folds_own_labels_do_not_reach_its_calibration():
    scores, labels, folds = sample(3000, 0.2)
    before = calibrate(scores, labels, folds)
    after = calibrate(scores, np.where(folds == 1, -labels, labels), folds)
    assert (before == after).all(axis=1).tolist() == [False, True, False, False]


@pytest.mark.parametrize("kind", ["reversed", "constant", "one class", "empty", "separable"])
def test_calibration_is_finite_and_never_reverses_a_ranking(kind):
    scores, labels, folds = sample(300, 0.2)
    scores = {
        "reversed": -scores,
        "constant": 0 * scores,
        "separable": 1 + 0 * scores + labels,
    }.get(kind, scores)
    labels = {"one class": -np.abs(labels), "empty": 0 * labels}.get(kind, labels)
    lines = calibrate(scores, labels, folds)
    assert np.isfinite(lines).all()
    assert (lines[:, 0] > 0).all()
