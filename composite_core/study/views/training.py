"""Planning a run as a job, and looking back at runs."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import pandas as pd

from composite_core.composites import STRATEGIES, Composite
from composite_core.plots.wording import signed, span
from composite_core.study.runs import Results, Run
from composite_core.study.search.finding import LANE
from composite_core.study.settings import Settings
from composite_core.study.study import Study
from composite_core.study.workers.background import call, opened
from composite_core.study.workers.jobs import Job, start_job

SETTING_LABELS = {
    "backbone": "Backbone",
    "size": "Photo size",
    "crops": "One pass per box",
    "proposer": "Proposer",
    "proposals": "Proposals per photo",
    "cost": "SVM cost",
    "score": "Score",
    "min_images": "Fewest photos per phrase",
    "seed": "Seed",
}
SCORE_LABELS = {"ap": "AP", "mean_iou": "mean IoU"}


@dataclass(frozen=True)
class Plan:
    """The arguments of `Study.run`. `only` holds composite keys."""

    settings: Settings
    only: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    strategies: tuple[str, ...] = ()
    experiment: bool = True

    def start(self, study: Study) -> Job:
        title = f"Training {phrase_list(self.only) or 'every phrase'}"
        if changed := changes(self.settings, study.settings):
            title += f" ({changed})"
        return start_job("run", study.name, title, **asdict(self))

    def cost(self, study: Study) -> str:
        """A sentence on time and disk. Raises what the run would raise for a bad request."""
        return _get_cached_preview(study, self, study.edits, len(study.runs)).cost

    def find_completed_run(self, study: Study) -> int | None:
        """Return the number of a run that already holds all that this plan would measure."""
        return _get_cached_preview(study, self, study.edits, len(study.runs)).completed_run


class _Preview(NamedTuple):
    cost: str
    completed_run: int | None


@lru_cache(maxsize=32)
def _get_cached_preview(study: Study, plan: Plan, edits: tuple[int, ...], runs: int) -> _Preview:
    return call(LANE, _preview_plan, study.name, plan)


def _preview_plan(name: str, plan: Plan) -> _Preview:
    from composite_core.study.pipeline.requests import Request
    from composite_core.study.pipeline.running import Runner

    study = opened(name)
    request = Request(plan.tasks, plan.only, None, plan.strategies)
    runner = Runner(study, study.workspace(plan.settings), request)
    if run := runner.completed_run:
        message = (
            f"Run {run.number} has already trained this with the same labels and settings. "
            "To experiment, change a setting."
        )
        return _Preview(message, run.number)
    return _Preview(runner.estimate.sentence, None)


def phrase_list(keys: tuple[str, ...] | list[str]) -> str:
    if len(keys) > 3:
        return f"{len(keys):,} phrases"
    return ", ".join(f'"{Composite.from_key(key).phrase}"' for key in keys)


def changes(settings: Settings, usual: Settings) -> str:
    """How the settings differ from the usual ones. Empty if they do not."""
    return ", ".join(
        f"{SETTING_LABELS.get(name, name)}: {setting_text(value)}"
        for name, value in asdict(settings).items()
        if value != getattr(usual, name)
    )


def setting_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return SCORE_LABELS.get(value, value if "." in value else value.replace("_", " "))
    return f"{value:g}" if isinstance(value, float) else str(value)


def measured(run: Run) -> dict[str, list[str]]:
    """The keys of what the run itself measured, for each task in which it measured any."""
    return {task: keys for task, keys in run.record["measured"].items() if keys}


def list_validated(tables: Mapping[str, pd.DataFrame], run: Run) -> dict[str, list[str]]:
    """Return the validated composites' keys for each task of `tables` that has any.

    What `run` itself measured comes first, and then what has the most examples.
    """
    measured_keys, keys = measured(run), {}
    for task in sorted(tables, key=lambda task: task not in measured_keys):
        table = tables[task].dropna(subset="validated")
        table = table.assign(is_new=table.index.isin(measured_keys.get(task, [])))
        if len(table):
            keys[task] = list(table.sort_values(["is_new", "examples"], ascending=False).index)
    return keys


def run_table(study: Study) -> pd.DataFrame:
    """One row per run, the newest first."""
    usual = study.settings

    def row(run: Run) -> dict[str, object]:
        keys = sorted({key for own in measured(run).values() for key in own})
        changed = changes(run.settings, usual)
        return {
            "Run": run.number,
            "Finished": f"{datetime.fromisoformat(run.record['created']).astimezone():%d %b %H:%M}",
            "Trained": phrase_list(keys) or "Nothing new",
            "Settings": f"Experiment. {changed}" if changed else "The study's own",
            "Took": duration(run.record["seconds"]["total"]),
        }

    return pd.DataFrame(map(row, reversed(study.runs)))


def score_table(results: Results, composite: str, usual: Run | None) -> pd.DataFrame:
    """One phrase's scores as text, by strategy. An experiment is set beside the `usual` run."""
    score, task = results.summary["score"], results.task.name
    rows, label = results.margins.loc[composite].dropna(subset="run"), SCORE_LABELS[score]
    margins = [
        "" if name == "independent" or pd.isna(mid) else _with_interval(mid, low, high)
        for name, mid, low, high in rows[
            ["validated", "validated_low", "validated_high"]
        ].itertuples()
    ]
    validation_column = f"validation_{results.summary.get('validation_score', score)}"
    scores = {
        f"Validation {label}": rows[validation_column],
        f"Test {label}": rows[f"test_{score}"],
    }
    if usual and usual.settings != results.run.settings and task in usual.tasks:
        before = usual.results(task).margins.reindex(
            [(composite, name) for name in rows.index], columns=[validation_column]
        )
        scores[f"Validation {label}, own settings"] = before.iloc[:, 0].set_axis(rows.index)
    table = pd.DataFrame(scores).map(lambda value: "–" if pd.isna(value) else f"{value:.3f}")
    table.insert(1, "Margin over independent", margins)
    return table.rename(index=lambda name: STRATEGIES[name].label).rename_axis("Strategy")


def _with_interval(middle: float, low: float, high: float) -> str:
    return f"{signed(middle, 3)} ({span(low, high, 3)})"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
