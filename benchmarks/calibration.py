"""The expected calibration error (ECE) of a study's phrase probabilities on its test split."""

import numpy as np
import pandas as pd

from composite_core import Study
from composite_core.arrays import Floats, Mask
from composite_core.composites import Composite
from composite_core.datasets.labels import UNKNOWN, YES
from composite_core.study.pipeline.calibration import resolve_calibrations
from composite_core.study.runs import Results

MIN_PROBABILITY = 0.05
TARGET_ECE = 0.08
BIN_COUNT = 10


def compute_ece(probabilities: Floats, is_true_positive: Mask) -> float:
    """Return the mean gap between probability and precision, over equal-width bins by size."""
    bins = (probabilities * BIN_COUNT).astype(int).clip(max=BIN_COUNT - 1)
    gaps = np.bincount(bins, probabilities - is_true_positive)
    return float(np.abs(gaps).sum() / len(bins)) if len(bins) else np.nan


def collect_detections(study: Study, results: Results) -> pd.DataFrame:
    """Return the test detections with a known outcome that exceed MIN_PROBABILITY, raw or not.

    Each measured composite uses its recommended strategy. The rankings are computed again,
    because below their top a run stores mostly true positives.
    """
    run, task = results.run, results.task
    workspace = study.workspace(run.settings, edits=run.edits)
    judge, tables = workspace.judge(task, "test"), []
    recommended = results.composites.loc[sorted(results.measured()), "recommended"]
    for strategy, keys in recommended.groupby(recommended).groups.items():
        composites = [Composite.from_key(key) for key in keys]
        calibrations = resolve_calibrations(workspace, run, task, composites, strategy)
        for measurement in judge.measure(composites, [strategy]):
            ranking, composite = measurement.ranking, measurement.composite
            table = pd.DataFrame(
                {
                    "composite": composite.key,
                    "raw": np.exp(ranking.score),
                    "calibrated": calibrations[composite].compute_probabilities(ranking.score),
                    "is_true_positive": ranking.outcome == YES,
                }
            )
            is_probable = table[["raw", "calibrated"]].max(axis=1) > MIN_PROBABILITY
            tables.append(table[is_probable & (ranking.outcome != UNKNOWN)])
    return pd.concat(tables)


def measure_calibration(study: Study) -> pd.DataFrame:
    """Return the ECE of each task of the current run, for raw scores and calibrated ones."""
    run, rows = study.find_run(), {}
    for task_name in run.tasks:
        detections = collect_detections(study, run.results(task_name))
        for column in ("raw", "calibrated"):
            selected = detections[detections[column] > MIN_PROBABILITY]
            probabilities, is_true_positive = selected[column], selected["is_true_positive"]
            rows[task_name, column] = {
                "ece": compute_ece(probabilities.to_numpy(), is_true_positive.to_numpy()),
                "detections": len(selected),
                "composites": selected["composite"].nunique(),
                "mean_probability": probabilities.mean(),
                "precision": is_true_positive.mean(),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["task", "score"])
