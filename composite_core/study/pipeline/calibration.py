"""Fitting a run's phrase calibrations, from validation rankings only."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.composites import Composite
from composite_core.datasets.labels import UNKNOWN, YES
from composite_core.detectors.phrase_calibration import (
    BIN_COUNT,
    Calibration,
    CalibrationPrior,
    bin_ranking,
    estimate_prior,
    fit_calibration,
    fit_parameters,
)
from composite_core.evaluation.judge import Measurement
from composite_core.study.pipeline.measurements import Measurements
from composite_core.study.runs import CALIBRATION_COLUMNS, Run
from composite_core.study.settings import TASKS, Task
from composite_core.study.workspace import Workspace

BINS_ARRAY = "calibration.bins"


def bin_measurement(measurement: Measurement) -> Floats:
    """Return `bin_ranking` of the detections with a known outcome."""
    ranking = measurement.ranking
    is_known = ranking.outcome != UNKNOWN
    is_true_positive = ranking.outcome[is_known] == YES
    return bin_ranking(ranking.score[is_known], is_true_positive, measurement.instances)


def fit_task_calibrations(measured: Measurements) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return CALIBRATION_COLUMNS by composite and strategy, and each strategy's prior as JSON.

    The bins are removed from `measured`, whose other arrays are scores.
    """
    shape = len(measured.composites), len(measured.strategies)
    bins = measured.array(BINS_ARRAY, 3 * BIN_COUNT).reshape(*shape, 3, BIN_COUNT)
    del measured.arrays[BINS_ARRAY]
    parameters, priors = np.full((*shape, 2), np.nan), {}
    for index, strategy in enumerate(measured.strategies):
        if (is_measured := np.isfinite(bins[:, index, 0, 0])).any():
            prior = estimate_prior(bins[is_measured, index])
            parameters[is_measured, index] = fit_parameters(bins[is_measured, index], prior)
            priors[strategy] = asdict(prior)
    return pd.DataFrame(parameters.reshape(-1, 2), measured.index, CALIBRATION_COLUMNS), priors


def resolve_calibrations(
    workspace: Workspace, run: Run, task: Task, composites: Sequence[Composite], strategy: str
) -> dict[Composite, Calibration]:
    """Return the run's calibration of each composite. `workspace` has the run's labels.

    A phrase or word that the run did not measure is validated now, and fitted under the run's
    prior. A run that stored no calibration gives the identity.
    """
    if not run.is_calibrated:
        return dict.fromkeys(composites, Calibration())
    calibrations = {}
    if task.name in run.tasks:
        stored = run.results(task.name).get_calibrations(strategy)
        calibrations = {c: stored[c.key] for c in composites if c.key in stored}
    if unmeasured := [composite for composite in composites if composite not in calibrations]:
        for measurement in workspace.judge(task, "validation").measure(unmeasured, [strategy]):
            prior = get_prior(run, task, measurement.composite, strategy)
            calibrations[measurement.composite] = fit_calibration(
                bin_measurement(measurement), prior
            )
    return calibrations


def get_prior(run: Run, task: Task, composite: Composite, strategy: str) -> CalibrationPrior:
    """Return the run's prior if `composite` has as many words as its composites, or the default."""
    stored = run.record["calibration_priors"].get(task.name, {}).get(strategy)
    has_two_words = bool(composite.object) and len(composite.attributes) == 1
    if stored and (composite.is_triplet or has_two_words):
        return CalibrationPrior(**stored)
    return CalibrationPrior()


@dataclass(frozen=True)
class CalibrationTable:
    """Calibrations for use without the study. The empty table gives the identity.

    `fitted` is keyed by strategy, then composite key. `pooled` is keyed by "triplet" or "phrase",
    then strategy, and holds the mean calibration of the run's composites.
    """

    fitted: dict[str, dict[str, Calibration]] = field(default_factory=dict)
    pooled: dict[str, dict[str, Calibration]] = field(default_factory=dict)

    @classmethod
    def from_run(
        cls, workspace: Workspace, run: Run, tasks: Sequence[Task], words: Sequence[Composite]
    ) -> CalibrationTable:
        """Collect the composites of `tasks`, of which at most one has no triplets, and `words`."""
        table = cls()
        if not run.is_calibrated:
            return table
        for task in tasks:
            for strategy, prior in run.record["calibration_priors"][task.name].items():
                stored = run.results(task.name).get_calibrations(strategy)
                table.fitted.setdefault(strategy, {}).update(stored)
                pooled = table.pooled.setdefault("triplet" if task.triplets else "phrase", {})
                pooled[strategy] = Calibration(*prior["mean"])
        task = next((task for task in tasks if not task.triplets), TASKS["object_attribute"])
        fitted = resolve_calibrations(workspace, run, task, words, "independent")
        table.fitted.setdefault("independent", {}).update({w.key: fitted[w] for w in words})
        return table

    def get_calibration(self, composite: Composite, strategy: str) -> Calibration:
        """Return the composite's own calibration, or else the pooled one."""
        pooled = self.pooled.get("triplet" if composite.is_triplet else "phrase", {})
        default = pooled.get(strategy, Calibration())
        return self.fitted.get(strategy, {}).get(composite.key, default)
