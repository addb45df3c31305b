"""The library's names as a reader sees them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from composite_core.composites import STRATEGIES
from composite_core.plots.style import literal

STATISTIC_LABELS = {
    "count": "examples",
    "max": "largest distance",
    "min": "smallest distance",
    "median": "typical distance",
    "mean": "average distance",
    "entropy": "variety (entropy)",
}
_SCORES = {"ap": "AP", "mean_iou": "mean IoU", "top1_iou": "top-1 IoU", "ap_at_100": "top-100 AP"}
_SCORE_MEANINGS = {
    "ap": "AP, average precision, is 1 when every true example is ranked above everything else.",
    "mean_iou": "IoU is how much a found box overlaps the true one, from 0 to 1.",
}
_POLICIES = {
    "count_0.25": "Joint for the commonest 75%",
    "count_0.5": "Joint for the commonest 50%",
    "count_0.75": "Joint for the commonest 25%",
    "published_selector": "Published selector",
    "published_selector_10%": "Selector trained on 10%",
    "published_selector_50%": "Selector trained on 50%",
    "cross_validation": "Cross-validation",
    "cross_validation_of_all": "Cross-validation, all strategies",
    "oracle": "Oracle (sees the test)",
}


def score_label(score: str) -> str:
    return _SCORES.get(score, score.replace("_", " "))


def score_meaning(score: str) -> str:
    """For a score that a run can choose by."""
    return _SCORE_MEANINGS[score]


def policy_label(policy: str) -> str:
    if policy in STRATEGIES:
        return f"Always {STRATEGIES[policy].label}"
    return _POLICIES.get(policy, policy.replace("_", " ").capitalize())


def signed(value: float, decimals: int = 2) -> str:
    """With up to two more decimals where the sign would otherwise stand before a zero."""
    decimals = next((d for d in range(decimals, decimals + 3) if round(value, d)), decimals)
    return f"{value:+z.{decimals}f}"


def span(low: float | None, high: float | None, decimals: int = 2) -> str:
    """The bounds of a missing interval are None in JSON and NaN in tables."""
    if low is None or high is None or math.isnan(low):
        return "no interval"
    return f"{signed(low, decimals)} to {signed(high, decimals)}"


def format_difference(record: Mapping[str, Any], decimals: int = 3) -> str:
    """Format a record that has the keys of `intervals.Difference`."""
    bounds = span(record["low"], record["high"], decimals)
    return f"{signed(record['difference'], decimals)} ({bounds})"


def list_no_interval_reasons(records: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the distinct reasons for which any of these differences has no interval."""
    return list(filter(None, dict.fromkeys(row.get("no_interval_reason") for row in records)))


def tick(text: str, longest: int = 40) -> str:
    """Users' text for an axis or a legend. A long one loses its middle: ends tell labels apart."""
    half = longest // 2
    return literal(text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}")
