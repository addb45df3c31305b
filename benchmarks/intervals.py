"""Whether the 95% intervals hold: `python -m benchmarks intervals`.

The interval method was chosen on other designs and seeds than these. "Uncorrected" is the plain
bootstrap interval of the AP over pooled folds, which is the control.
"""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.simulation import NOISE, Design, create_study
from composite_core.evaluation.resampling import WHOLE, Z_95, standard_error
from composite_core.study.pipeline.measurements import Measurements
from composite_core.study.runs import Results

MIN_COVERAGE = 0.92
MAX_FALSE_POSITIVE_RATE = 0.05
DESIGNS = {
    "multimodal": Design(48, 3.5, 2.5, 5, mode_count=3),
    "label errors": Design(64, 4, 3, 4, label_error_rate=0.1),
    "384 dimensions": Design(384, 6, 4, 5, object_count=4, test_ratio=6),
    "no interaction": Design(128, 3, 2.5, 0, object_count=5, attribute_count=5),
    "strong interaction": Design(80, 3, 0.5, 6, object_count=3, attribute_count=6),
    "30 groups": Design(64, 4, 3, 3, group_counts=(30, 300), group_signal=3),
}
GROUP_COUNTS = (3, 1), (6, 2), (9, 3), (12, 4), (18, 6), (45, 15), None
"""Of the training and the test split. With None, each image is its own group."""
_FIRST_SEED = 10_000


def measure_coverage(seed_count: int = 7) -> pd.DataFrame:
    """Return a row per composite, which compares its validated margin with that on new data."""
    tables = []
    for design_index, (name, design) in enumerate(DESIGNS.items()):
        for results in _run_studies([design] * seed_count, 100 * design_index, ["joint"]):
            table = results.composites
            pooled, half_width = _compute_uncorrected(results, "validation")
            columns = {
                "design": name,
                "examples": pd.cut(table["examples"], [9, 20, 50, 120, 300]),
                "coverage": table["test"].between(table["validated_low"], table["validated_high"]),
                "width": table["validated_high"] - table["validated_low"],
                "bias": table["validated"] - table["test"],
                "uncorrected coverage": (pooled - table["test"]).abs() <= half_width,
                "uncorrected width": 2 * half_width,
                "uncorrected bias": pooled - table["test"],
            }
            tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def measure_false_positives(seed_count: int = 16) -> pd.DataFrame:
    """Return a row per group count, with the share of intervals that exclude zero on noise.

    Shares are of the intervals that exist. Some studies have unequal groups, or a group effect.
    """
    rows = {}
    for index, group_counts in enumerate(GROUP_COUNTS):
        designs = [
            replace(NOISE, group_counts=group_counts, group_signal=signal, has_equal_groups=equal)
            for signal in (0, 2)
            for equal in (True, False)
        ] * (seed_count // 4)
        studies = map(_compute_false_positives, _run_studies(designs, 1000 + 100 * index, []))
        outcomes = pd.concat(studies)
        rows[str(sum(group_counts) if group_counts else "none")] = outcomes.mean()
    return pd.DataFrame(rows).T.rename_axis("groups")


def check_intervals() -> None:
    """Print both tables, and exit with an error if a target is missed."""
    composites, rates = measure_coverage(), measure_false_positives()
    values = composites.drop(columns=["design", "examples"])
    means = [values.groupby(composites[name]).mean() for name in ("design", "examples")]
    coverage = pd.concat([*means, values.mean().to_frame(f"all {len(values)}").T])
    print(coverage.round(3).to_string(), rates.round(3).to_string(na_rep="-"), sep="\n\n")
    if values["coverage"].mean() < MIN_COVERAGE:
        sys.exit(f"Validated intervals cover less than {MIN_COVERAGE:.0%} of the new margins.")
    if (rates[["validated", "test", "policies"]].mean() > MAX_FALSE_POSITIVE_RATE).any():
        sys.exit(f"On noise, more than {MAX_FALSE_POSITIVE_RATE:.0%} of intervals exclude zero.")


def _run_studies(designs: list[Design], offset: int, strategies: list[str]) -> Iterator[Results]:
    for seed, design in enumerate(designs, _FIRST_SEED + offset):
        with (
            TemporaryDirectory() as home,
            mock.patch.dict(os.environ, COMPOSITES_HOME=home, COMPOSITES_CACHE=f"{home}/cache"),
        ):
            yield create_study("simulated", design, seed).run(strategies=strategies).results()


def _compute_uncorrected(results: Results, split: str) -> tuple[np.ndarray, np.ndarray]:
    margins = Measurements.load(results.folder).compute_margins(f"{split}.ap")[:, 1]
    return margins[:, WHOLE], Z_95 * standard_error(margins)


def _compute_false_positives(results: Results) -> pd.DataFrame:
    """Return columns of 1 where zero is excluded, 0 where it is not, and NaN with no interval."""

    def is_zero_excluded(low: pd.Series, high: pd.Series) -> pd.Series:
        return ((low > 0) | (high < 0)).astype(float).where(low.notna()).reset_index(drop=True)

    table = results.composites.reset_index()
    records = pd.DataFrame(results.summary["evidence"]["differences"]).T
    policies = records[["low", "high"]].astype(float).query("~(low == high)")
    margin, half_width = _compute_uncorrected(results, "test")
    columns = {
        "validated": is_zero_excluded(table["validated_low"], table["validated_high"]),
        "test": is_zero_excluded(table["test_low"], table["test_high"]),
        "policies": is_zero_excluded(policies["low"], policies["high"]),
        "verdicts": (table["verdict"] != "undecided").astype(float),
        "has test interval": table["test_low"].notna().astype(float),
        "uncorrected test": pd.Series(np.abs(margin) > half_width, dtype=float),
    }
    return pd.DataFrame(columns)
