import numpy as np
import pytest
from scipy import stats

from composite_core.evaluation import intervals
from composite_core.evaluation.intervals import InstanceGroups
from composite_core.evaluation.resampling import FOLD_ONLY, WHOLE, image_weights


def resample_means(values, groups, seed=0):
    """Return the weighted means (composites, COLUMNS) of `values` (composites, images)."""
    weights = image_weights(groups, np.arange(len(groups)) % 3, seed)
    return values @ weights / weights.sum(axis=0).clip(1e-12)


@pytest.mark.parametrize("group_count", [3, 4, 8, 30])
def test_an_interval_is_students_over_the_group_means(group_count):
    groups = np.repeat(np.arange(group_count), 200)
    group_means = np.random.default_rng(0).normal(0, 0.1, group_count)
    widths = []
    for seed in range(10):
        differences = resample_means(group_means[None, groups], groups, seed)
        estimate = intervals.estimate_mean_difference(differences, InstanceGroups([groups]))
        widths.append(estimate["high"] - estimate["low"])
    expected = stats.ttest_1samp(group_means, 0).confidence_interval()
    assert np.mean(widths) == pytest.approx(expected.high - expected.low, rel=0.05)


@pytest.mark.parametrize("sizes", [[20] * 3, [20] * 6, [60, 30, 20, 15, 12], [1] * 8, [1] * 40])
def test_on_noise_at_most_one_interval_in_twenty_excludes_zero(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(0).normal(0, 0.3, (2000, len(sizes)))[:, groups]
    margins = resample_means(values, groups)
    half_widths = intervals.compute_half_widths(margins, InstanceGroups([groups] * 2000), False)
    assert np.isfinite(half_widths).all()
    assert (np.abs(margins[:, WHOLE]) > half_widths).mean() <= 0.06


@pytest.mark.parametrize("sizes", [[50], [25, 25], [200, 3, 3, 3, 3]])
def test_one_or_two_effective_groups_give_a_reason_and_no_interval(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    margins = resample_means(np.full((1, len(groups)), 0.25), groups)
    assert np.isnan(intervals.compute_half_widths(margins, InstanceGroups([groups]), False)).all()
    assert intervals.estimate_mean_difference(margins, InstanceGroups([groups])) == {
        "difference": 0.25,
        "low": None,
        "high": None,
        "no_interval_reason": intervals.TOO_FEW_GROUPS,
    }


def test_a_mean_over_single_instances_gets_the_variance_between_composites():
    values = np.random.default_rng(0).normal(0, 0.5, 40)
    constant_replicates = resample_means(values[:, None], np.zeros(1, int))
    groups = InstanceGroups(list(np.arange(40)[:, None]))
    estimate = intervals.estimate_mean_difference(constant_replicates, groups)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate["low"], estimate["high"]) == pytest.approx(tuple(expected), abs=0.015)


def test_five_equal_outcomes_do_not_give_an_interval_without_width():
    groups = np.arange(5)
    margins = resample_means(np.full((1, 5), 0.1), groups)
    assert intervals.compute_half_widths(margins, InstanceGroups([groups]), False)[0] > 0.1


def test_a_policy_compared_with_itself_has_no_width_despite_empty_folds():
    scores = resample_means(np.random.default_rng(0).random((6, 10)), np.arange(10))
    groups = InstanceGroups([np.arange(10)] * 6)
    scores[:, FOLD_ONLY] = np.nan
    difference = intervals.estimate_mean_difference(scores - scores, groups)
    assert difference == {"difference": 0.0, "low": 0.0, "high": 0.0}
