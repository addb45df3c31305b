import numpy as np
import pytest
from sklearn.svm import LinearSVC

from composite_core.detectors.solver import solve


def problem(rows, share, seed=0):
    random = np.random.default_rng(seed)
    labels = np.where(random.random(rows) < share, 1, -1).astype(np.int8)
    features = random.normal(size=(rows, 24)) + 1 + 0.8 * labels[:, None] * random.normal(size=24)
    return (features / np.linalg.norm(features, axis=1, keepdims=True)).astype(np.float32), labels


def objective(weights, features, labels, cost):
    slack = np.maximum(0, 1 - labels * (features @ weights[:-1] + weights[-1]))
    return weights @ weights / 2 + cost * (slack**2).sum()


@pytest.mark.slow
@pytest.mark.parametrize("cost", [0.01, 1, 100])
@pytest.mark.parametrize(("rows", "share"), [(60, 0.5), (6000, 0.003), (6000, 0.3)])
def test_the_objective_is_within_a_thousandth_of_scikit_learns(rows, share, cost):
    features, labels = problem(rows, share)
    reference = LinearSVC(C=cost, tol=1e-9, dual=False).fit(features, labels)
    best = objective(np.append(reference.coef_, reference.intercept_), features, labels, cost)
    ours = objective(solve(features, labels[None], cost)[0], features, labels, cost)
    assert ours == pytest.approx(best, rel=1e-3)


def test_rows_that_are_left_out_have_no_influence():
    features, labels = problem(2000, 0.1)
    labels[1000:] = 0
    other = features.copy()
    other[1000:] *= -1
    np.testing.assert_array_equal(solve(features, labels[None], 1), solve(other, labels[None], 1))


def test_one_class_or_none_gives_a_constant_answer():
    features, _ = problem(50, 0.5)
    weights = solve(features, np.repeat(np.int8([[1], [-1], [0]]), 50, axis=1), 1)
    signs = np.sign(weights[:, :-1] @ features.T + weights[:, -1:])
    assert (signs == [[1], [-1], [0]]).all()
