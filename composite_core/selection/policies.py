"""Ways to choose a strategy for each composite.

A policy is a matrix (composites, strategies) whose rows sum to one: how often each is chosen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.selection.selector import MIN_COMPOSITES, published_choices

PUBLISHED_STRATEGIES = ("independent", "joint", "joint_subject", "joint_object")
COUNT_QUANTILES = (0.25, 0.5, 0.75)
SELECTOR_PARTS = {
    "published_selector": 3,
    "published_selector_10%": 10,
    "published_selector_50%": 2,
}


@dataclass(frozen=True)
class Evidence:
    """All that a policy may know. `validated` is (composites, strategies), independent first."""

    strategies: Sequence[str]
    statistics: Floats
    examples: Ints
    merge_gain: Floats | None
    validated: Floats
    recommended: Ints


def choose_all(evidence: Evidence, seed: int) -> dict[str, Floats]:
    """Every policy that does not look at the test split."""
    names, count = list(evidence.strategies), len(evidence.examples)
    one_hot = np.eye(len(names))
    joint = names.index("joint")
    policies = {name: one_hot[np.full(count, position)] for position, name in enumerate(names)}
    for quantile in COUNT_QUANTILES:
        enough = evidence.examples > np.quantile(evidence.examples, quantile)
        policies[f"count_{quantile}"] = one_hot[joint * enough]
    if evidence.merge_gain is not None:
        policies["learnability"] = one_hot[joint * (evidence.merge_gain > 0)]
    published = published_positions(names)
    margins = evidence.validated[:, published[1:]] - evidence.validated[:, :1]
    for name, parts in SELECTOR_PARTS.items():
        if count >= max(MIN_COMPOSITES, 2 * parts):
            choices = published_choices(evidence.statistics, margins, parts, seed)
            policies[name] = choices @ one_hot[published]
    policies["cross_validation"] = best_of(evidence.validated, published)
    policies["cross_validation_of_all"] = best_of(evidence.validated, range(len(names)))
    policies["recommended"] = one_hot[evidence.recommended]
    return policies


def published_positions(strategies: Sequence[str]) -> list[int]:
    """The strategies among which the published selector chooses."""
    return [position for position, name in enumerate(strategies) if name in PUBLISHED_STRATEGIES]


def best_of(scores: Floats, among: Sequence[int]) -> Floats:
    """The policy that takes each composite's highest score. Ties go to the first."""
    positions = np.array(among)
    return np.eye(scores.shape[1])[positions[scores[:, positions].argmax(axis=1)]]
