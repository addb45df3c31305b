"""A finished run on disk. It is written once and never changed.

runs/NUMBER/run.json                     settings, request, edits, timings and each task's summary
runs/NUMBER/TASK/composites.parquet      every composite: counts, joint margins, verdict
runs/NUMBER/TASK/margins.parquet         every composite and strategy: margins, scores, calibration
runs/NUMBER/TASK/statistics.parquet      the statistics, and terms.parquet their shares
runs/NUMBER/TASK/policies.parquet        each policy's choices
runs/NUMBER/TASK/measurements.*          the resampled scores of what this run measured
runs/NUMBER/TASK/detections.parquet      its detections, with uncalibrated log scores

A run's tables also cover what earlier runs measured with the same settings, unless an edit has
affected it since. The column `run` of the margins says which run holds a strategy's detections.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from composite_core.errors import InputError
from composite_core.storage.atomic import read_json
from composite_core.storage.failures import explaining_damage
from composite_core.study.settings import TASKS, Settings, Task

if TYPE_CHECKING:
    import pandas as pd

    from composite_core.detectors.phrase_calibration import Calibration

CALIBRATION_COLUMNS = ["calibration_slope", "calibration_intercept"]


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @cached_property
    def record(self) -> dict[str, Any]:
        with explaining_damage(path := self.folder / "run.json"):
            return dict(read_json(path))

    @property
    def settings(self) -> Settings:
        return Settings(**self.record["settings"])

    @property
    def edits(self) -> tuple[int, ...]:
        """The edits that its labels had."""
        return tuple(self.record.get("edits", ()))

    @property
    def tasks(self) -> list[str]:
        return list(self.record["tasks"])

    @property
    def is_calibrated(self) -> bool:
        """False for a run of an earlier release, whose probabilities are its raw scores."""
        return "calibration_priors" in self.record

    def results(self, task: str | None = None) -> Results:
        """The results of a task; by default, of the first."""
        if (name := task or self.tasks[0]) not in self.tasks:
            raise InputError(f'Run {self.number} has no task "{name}": {", ".join(self.tasks)}.')
        return Results(self, TASKS[name])

    def sibling(self, number: int) -> Run:
        return Run(self.folder.with_name(str(number)))


@dataclass(frozen=True)
class Results:
    """One task's tables, indexed by `Composite.key`. A value that was not measured is missing."""

    run: Run
    task: Task

    @property
    def folder(self) -> Path:
        return self.run.folder / self.task.name

    @property
    def summary(self) -> dict[str, Any]:
        return dict(self.run.record["tasks"][self.task.name])

    @cached_property
    def composites(self) -> pd.DataFrame:
        return self._table("composites")

    @cached_property
    def margins(self) -> pd.DataFrame:
        """Indexed by composite and strategy."""
        return self._table("margins")

    @cached_property
    def statistics(self) -> pd.DataFrame:
        return self._table("statistics")

    @cached_property
    def terms(self) -> pd.DataFrame:
        """Each statistic's share of the predicted joint margin, beside the selector's intercept."""
        return self._table("terms")

    @cached_property
    def policies(self) -> pd.DataFrame:
        """The strategy that each policy chose, for the composites that count in the test means."""
        return self._table("policies")

    def measured(self, strategies: Sequence[str] = ("independent",)) -> set[str]:
        """The composites for which all of these strategies are measured."""
        return set(self.margins["run"].unstack()[list(strategies)].dropna().index)

    def get_calibrations(self, strategy: str) -> dict[str, Calibration]:
        """Return the calibration of each measured composite, by key. The run must have them."""
        from composite_core.detectors.phrase_calibration import Calibration

        is_strategy = self.margins.index.get_level_values("strategy") == strategy
        rows = self.margins.loc[is_strategy, CALIBRATION_COLUMNS].dropna()
        return {key: Calibration(*parameters) for (key, _), *parameters in rows.itertuples()}

    def detections(self, composite: str, strategy: str, split: str) -> pd.DataFrame | None:
        """The kept detections, best first; None if that was not measured."""
        import pandas as pd

        from composite_core.detectors.phrase_calibration import Calibration

        number = self.margins["run"].get((composite, strategy))
        if pd.isna(number):
            return None
        path = self.run.sibling(number).folder / self.task.name / "detections.parquet"
        wanted = {"composite": composite, "strategy": strategy, "split": split}
        filters = [(name, "==", own) for name, own in wanted.items()]
        with explaining_damage(path):
            table = pd.read_parquet(path, filters=filters).drop(columns=list(wanted))
        if not self.run.is_calibrated:
            return table
        parameters = self.margins.loc[(composite, strategy), CALIBRATION_COLUMNS]
        return calibrate_detections(table, Calibration(*parameters))

    def _table(self, name: str) -> pd.DataFrame:
        import pandas as pd

        with explaining_damage(path := self.folder / f"{name}.parquet"):
            return pd.read_parquet(path)


def calibrate_detections(table: pd.DataFrame, calibration: Calibration) -> pd.DataFrame:
    """Return `table` with a `probability` column in place of `log_score`."""
    probabilities = calibration.compute_probabilities(table["log_score"].to_numpy())
    return table.assign(log_score=probabilities).rename(columns={"log_score": "probability"})
