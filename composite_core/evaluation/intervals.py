"""95% intervals for differences of resampled scores, valid at any number of groups.

The bootstrap resamples groups of images. With G groups it estimates (G - 1) / (G + 1) of the
variance, on G - 1 degrees of freedom, so both are corrected. G is the effective number of groups
that hold true instances, since the other groups tell little about a composite's score.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Concept
from composite_core.datasets.labels import YES, Labels
from composite_core.evaluation.resampling import BOOTSTRAP, WHOLE, Z_95, standard_error

MIN_GROUP_COUNT = 2.5
"""The least effective number of groups for an interval: three groups of roughly equal size."""
CROSS_VALIDATION_VARIANCE_FACTOR = 2.0
"""Adds the variance of training to the bootstrap's, which holds the detectors fixed.

Two examples in different folds affect the score twice, since each trains the detector that scores
the other. The bootstrap counts one of the two, so it misses up to half of the variance.
"""
TOO_FEW_GROUPS = (
    "There is no interval, because nearly all the examples come from one or two photos or groups "
    "of photos."
)
SELECTED_ON_TEST = "A choice made on the test photos has no interval: noise alone puts it ahead."


class Difference(TypedDict):
    """`low` and `high` are None if there is no interval, and `no_interval_reason` says why."""

    difference: float
    low: float | None
    high: float | None
    no_interval_reason: NotRequired[str]


@dataclass(frozen=True)
class InstanceGroups:
    """For each composite, the group index of each of its true instances in one split."""

    groups: Sequence[Ints]

    @classmethod
    def from_labels(
        cls, labels: Labels, concepts: Iterable[Concept], image_mask: Mask
    ) -> InstanceGroups:
        """Count the positives of each of `concepts` in the images that `image_mask` marks."""
        image_groups = pd.factorize(labels.dataset.images["group"])[0]

        def find_groups(concept: Concept) -> Ints:
            images = labels.image[labels.members(concept)[labels.of(concept) == YES, 0]]
            return np.asarray(image_groups[images[image_mask[images]]])

        return cls([find_groups(concept) for concept in concepts])

    def select(self, mask: Mask) -> InstanceGroups:
        return InstanceGroups(list(compress(self.groups, mask)))

    @cached_property
    def instance_counts(self) -> Ints:
        return np.array([len(groups) for groups in self.groups])

    @cached_property
    def effective_counts(self) -> Floats:
        """Kish's effective number of groups for each composite, or NaN without instances."""
        sizes = (np.unique(groups, return_counts=True)[1] for groups in self.groups)
        return np.array([_compute_effective_count(group_sizes) for group_sizes in sizes])

    def sum_by_group(self, values: Floats) -> Floats:
        """Split each composite's value equally among its instances, and sum within groups."""
        shares = np.repeat(values / self.instance_counts.clip(1), self.instance_counts)
        return np.asarray(np.bincount(np.concatenate(self.groups), shares))


def compute_half_widths(margins: Floats, groups: InstanceGroups, is_validation: bool) -> Floats:
    """Return the half width of each interval, or NaN where the groups are too few.

    `margins` is (composites, ..., COLUMNS), and the result is (composites, ...).
    """
    shape = (-1,) + (1,) * (margins.ndim - 2)
    counts = groups.effective_counts.reshape(shape)
    counts = np.where(counts >= MIN_GROUP_COUNT, counts, np.nan)
    variance = standard_error(margins) ** 2 * _compute_variance_correction(counts)
    if is_validation:
        variance *= CROSS_VALIDATION_VARIANCE_FACTOR
    return _compute_half_width(variance, counts, groups.instance_counts.reshape(shape))


def estimate_mean_difference(
    differences: Floats, groups: InstanceGroups, is_validation: bool = False
) -> Difference:
    """Return the mean of `differences` (composites, COLUMNS), with its paired interval.

    The bootstrap cannot estimate the variance of a composite with too few groups of its own. Its
    deviation from the mean stands in for that, as with collapsed strata in survey sampling.
    """
    composite_count, mean = len(differences), float(differences[:, WHOLE].mean())
    group_count = _compute_effective_count(groups.sum_by_group(np.ones(composite_count)))
    if not group_count >= MIN_GROUP_COUNT:
        return omit_interval(mean, TOO_FEW_GROUPS)
    # The columns of single folds and halves are NaN where those hold no instance.
    if not differences[:, : BOOTSTRAP.stop].any():
        return {"difference": 0.0, "low": 0.0, "high": 0.0}
    is_collapsed = ~(groups.effective_counts >= MIN_GROUP_COUNT)
    correction = _compute_variance_correction(
        np.where(is_collapsed, group_count, groups.effective_counts)
    )
    variance = standard_error((np.sqrt(correction)[:, None] * differences).mean(axis=0)) ** 2
    deviations = np.where(is_collapsed, differences[:, WHOLE] - mean, 0) / composite_count
    variance += (groups.sum_by_group(deviations) ** 2).sum() * group_count / (group_count - 1)
    if is_validation:
        variance *= CROSS_VALIDATION_VARIANCE_FACTOR
    half_width = float(_compute_half_width(variance, group_count, groups.instance_counts.sum()))
    return {
        "difference": mean,
        "low": max(mean - half_width, -1),
        "high": min(mean + half_width, 1),
    }


def compute_error_inflation(group_counts: Floats) -> Floats:
    """Return the factor on a bootstrap error under which a normal 95% interval is Student's."""
    return (
        _compute_quantile(group_counts) / Z_95 * _compute_variance_correction(group_counts) ** 0.5
    )


def omit_interval(difference: float, reason: str) -> Difference:
    return {"difference": difference, "low": None, "high": None, "no_interval_reason": reason}


def _compute_effective_count(sizes: Floats | Ints) -> float:
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if sizes.any() else np.nan


def _compute_variance_correction(group_counts: Floats) -> Floats:
    return (group_counts + 1) / (group_counts - 1)


def _compute_half_width(
    variance: Floats, group_count: Floats | float, instance_count: Ints | np.integer
) -> Floats:
    """Student's interval, with Agresti and Min's pseudo-observations for paired proportions.

    They keep the width above zero where a few instances happen to be all easy or all hard.
    """
    variance = variance + 1 / (instance_count + 2) ** 2
    return np.asarray(_compute_quantile(group_count) * np.sqrt(variance))


def _compute_quantile(group_count: Floats | float) -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(group_count - 1, 0.975))
