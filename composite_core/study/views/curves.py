"""Precision-recall and calibration curves from the detections that a run keeps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from composite_core.study.runs import Results

CALIBRATION_EDGES = (0.03, 0.1, 0.25, 0.5, 0.75)
_Z = 1.96


def precision_recall(detections: pd.DataFrame, instances: int) -> pd.DataFrame:
    """One point per right detection. All of those are kept with their ranks, so it is exact."""
    right = detections[detections["outcome"] == "right"]
    found = np.arange(1, len(right) + 1)
    return pd.DataFrame(
        {
            "recall": found / max(instances, 1),
            "precision": found / right["rank"].to_numpy(),
            "probability": right["probability"].to_numpy(),
        }
    )


def calibration(detections: pd.DataFrame) -> pd.DataFrame:
    """The share that is right, with its Wilson interval, in bands of probability.

    Only the head of the ranking counts: below it, detections were kept because they were right.
    """
    head = detections[detections["in_head"] & (detections["outcome"] != "unknown")]
    groups = head.assign(right=head["outcome"] == "right").groupby(
        np.digitize(head["probability"], CALIBRATION_EDGES)
    )
    table = groups.agg(
        probability=("probability", "mean"), right=("right", "mean"), count=("right", "size")
    )
    share, count = table["right"], table["count"]
    centre = (share * count + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * np.sqrt(share * (1 - share) * count + _Z**2 / 4) / (count + _Z**2)
    return table.assign(low=centre - reach, high=centre + reach).reset_index(drop=True)


def curves(
    results: Results, composite: str, strategies: Sequence[str], split: str
) -> tuple[dict[str, pd.DataFrame], dict[str, pd.DataFrame]]:
    """Both kinds of curve, for each of the strategies that was measured."""
    kept = {name: results.detections(composite, name, split) for name in strategies}
    measured = {name: rows for name, rows in kept.items() if rows is not None}
    instances = results.margins.loc[composite, f"{split}_instances"]
    return (
        {name: precision_recall(rows, int(instances[name])) for name, rows in measured.items()},
        {name: calibration(rows) for name, rows in measured.items()},
    )
