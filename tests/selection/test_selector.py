import numpy as np
import pytest

from composite_core.selection import selector
from composite_core.selection.selector import Selector, cross_fit, published_choices

RANDOM = np.random.default_rng(0)
STATISTICS = RANDOM.normal(size=(120, 18)) * RANDOM.uniform(0.1, 100, 18)
MARGINS = STATISTICS[:, :1] / STATISTICS[:, 0].std() + 0.1 * RANDOM.normal(size=(120, 1))


def test_the_published_selector_solves_its_ridge_problem():
    standard = (STATISTICS - STATISTICS.mean(0)) / STATISTICS.std(0)
    weights = np.linalg.solve(standard.T @ standard + 0.01 * np.eye(18), standard.T @ MARGINS)
    fitted = Selector.fit(STATISTICS, MARGINS, (selector.PUBLISHED_PENALTY,))
    np.testing.assert_allclose(fitted.predict(STATISTICS), standard @ weights + MARGINS.mean())


def test_a_composites_own_margin_does_not_reach_its_prediction():
    changed = MARGINS.copy()
    changed[7] += 50
    everyone = np.ones(120, bool)
    before, after = (cross_fit(STATISTICS, m, everyone, 0)[0] for m in (MARGINS, changed))
    assert before[7] == after[7]
    assert (before != after).sum() > 100


def test_composites_that_are_not_validated_are_predicted():
    validated = np.arange(120) < 60
    predicted, _ = cross_fit(
        STATISTICS, np.where(validated[:, None], MARGINS, np.nan), validated, 0
    )
    assert np.corrcoef(predicted[60:, 0], MARGINS[60:, 0])[0, 1] > 0.95


@pytest.mark.parametrize(
    ("margins", "low", "high"), [(MARGINS, 0.9, 1), (MARGINS[::-1], 0.35, 0.65)]
)
def test_the_protocol_finds_real_signal_and_none_in_shuffled_margins(margins, low, high):
    choices = published_choices(STATISTICS, margins, 3, 0)
    np.testing.assert_allclose(choices.sum(axis=1), 1)
    assert low <= choices[np.arange(120), (margins[:, 0] > 0).astype(int)].mean() <= high
