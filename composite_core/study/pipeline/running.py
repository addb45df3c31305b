"""A run, from features to the report."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from composite_core.evaluation.matching import coverage
from composite_core.storage.atomic import write_json, writing
from composite_core.study.editing.log import now
from composite_core.study.pipeline import reporting, shards
from composite_core.study.pipeline.calibration import fit_task_calibrations
from composite_core.study.pipeline.choosing import choose, find_instance_groups, find_peers
from composite_core.study.pipeline.describing import describe
from composite_core.study.pipeline.estimates import Estimate, estimate
from composite_core.study.pipeline.graph_scores import grounding_table
from composite_core.study.pipeline.measurements import Measurements
from composite_core.study.pipeline.measuring import measure
from composite_core.study.pipeline.outdated_runs import extend_request
from composite_core.study.pipeline.requests import Request, Work, fingerprint, resolve
from composite_core.study.runs import Run
from composite_core.study.search.strategies import Chooser
from composite_core.study.settings import SPLITS
from composite_core.study.store import Store
from composite_core.study.workspace import Workspace


class Runner:
    """All that is slow is cached as it is made, so a run that is stopped resumes when repeated."""

    def __init__(
        self,
        store: Store,
        workspace: Workspace,
        request: Request,
        edits: tuple[int, ...] | None = None,
        execute: shards.Executor = shards.here,
    ) -> None:
        """`edits` are those that the workspace's labels have: today's, if not given."""
        request = extend_request(store, workspace, request)
        self.edits = store.edits if edits is None else edits
        self.store, self.workspace, self.request = store, workspace, request
        self.execute = execute
        self.fingerprint = fingerprint(workspace, store.imported)
        self.earlier = [run for run in store.runs if run.record["fingerprint"] == self.fingerprint]
        self.edited = bool(self.earlier) and self.earlier[-1].edits != self.edits
        stale = {run: store.stale(run, self.edits) for run in self.earlier}
        self.work = resolve(workspace, request, stale)
        self.number = max((run.number for run in store.runs), default=0) + 1
        self.seconds: dict[str, float] = defaultdict(float)
        self._calibration_priors: dict[str, dict[str, Any]] = {}

    @property
    def estimate(self) -> Estimate:
        return estimate(self.workspace, self.work)

    @property
    def completed_run(self) -> Run | None:
        """The latest run with these labels and settings, if the request adds nothing to it."""
        settled = all(work.earlier and not work.pending for work in self.work)
        if settled and not self.edited and self.earlier[-1].settings == self.workspace.settings:
            return self.earlier[-1]
        return None

    def run(self) -> Run:
        """The new run, or the latest one if there is nothing to add to it."""
        if self.completed_run:
            return self.completed_run
        run = Run(self.store.folder / "runs" / str(self.number))
        with writing(run.folder) as folder:
            with self._timed("total"):
                self._look_at_photos()
                done = {w.task.name: self._task(w, folder / w.task.name) for w in self.work}
                grounding = self._grounding(done)
            record = {
                "created": now(),
                "settings": asdict(self.workspace.settings),
                "request": asdict(self.request),
                "imported": self.store.imported.digest,
                "edits": self.edits,
                "fingerprint": self.fingerprint,
                "measured": {w.task.name: [one.key for one in w.pending] for w in self.work},
                "seconds": {name: round(value, 2) for name, value in self.seconds.items()},
                "tasks": {name: summary for name, (summary, _) in done.items()},
                "grounding": grounding,
                "calibration_priors": self._calibration_priors,
            }
            write_json(folder / "run.json", record)
        return run

    def _look_at_photos(self) -> None:
        workspace = self.workspace
        tasks = {work.task.name for work in self.work if work.pending or not work.earlier}
        localized = [work.task for work in self.work if work.pending and work.task.localize]
        with self._timed("backbone"):
            shards.look_at_photos(self.execute, workspace, tasks, bool(localized))
        with self._timed("proposals"):
            for task in localized:
                workspace.candidates(task)

    def _task(self, work: Work, folder: Path) -> tuple[dict[str, Any], pd.DataFrame]:
        workspace, task, seed = self.workspace, work.task, self.workspace.settings.seed
        folder.mkdir(parents=True)
        workspace.unmap()
        with self._timed("statistics"):
            described, statistics = describe(workspace, task, work.composites)
        measured, sources = self._measurements(work, folder)
        score = workspace.settings.score if task.localize else "ap"
        with self._timed("selection"):
            workspace.progress("Weighing the evidence", 0, 1)
            calibrations, self._calibration_priors[task.name] = fit_task_calibrations(measured)
            groups = find_instance_groups(workspace, work.composites)
            peers = find_peers(self.store, self.fingerprint, task)
            choices = choose(
                described, statistics, measured, score, seed, groups["validation"], peers
            )
            margins = reporting.margin_table(measured, choices, score, groups).assign(run=sources)
            table = reporting.composite_table(described, margins, choices)
            compared = reporting.Comparison(
                task, score, table, statistics, measured, choices, seed, groups["test"]
            )
            summary = compared.summary()
            workspace.progress("Weighing the evidence", 1, 1)
        if task.localize and (work.pending or self.edited):
            summary["coverage"] = {
                split: coverage(
                    workspace.finder(task, split).candidates,
                    workspace.labels,
                    workspace.in_split(split),
                )
                for split in SPLITS
            }
        elif work.earlier and (
            before := [*work.earlier][-1].results(task.name).summary.get("coverage")
        ):
            summary["coverage"] = before
        tables = {
            "composites": table,
            "margins": margins.join(calibrations),
            "statistics": statistics,
        }
        tables |= {"terms": choices.terms, "policies": compared.policy_table()}
        for name, rows in tables.items():
            rows.to_parquet(folder / f"{name}.parquet")
        return summary, table

    def _measurements(self, work: Work, folder: Path) -> tuple[Measurements, pd.Series]:
        """This run's measurements over the earlier ones, and the run that each comes from."""
        workspace, task = self.workspace, work.task
        layers = [
            (run.number, _without(Measurements.load(run.folder / task.name), stale))
            for run, stale in work.earlier.items()
            if run.record["measured"][task.name]
        ]
        if work.pending:
            with self._timed("training"):
                shards.train_detectors(self.execute, workspace, task, work.pending, work.strategies)
            with self._timed("scoring"):
                fresh = measure(workspace, task, work.pending, work.strategies, folder)
                fresh.save(folder)
            layers.append((self.number, fresh))
        merged = Measurements([one.key for one in work.composites], workspace.strategies(task))
        sources = pd.Series(pd.NA, merged.index, "Int64")
        for number, layer in layers:
            merged.absorb(layer)
            sources[sources.index.isin(layer.index)] = number
        return merged, sources

    def _grounding(self, done: dict[str, tuple[dict[str, Any], pd.DataFrame]]) -> Any:
        """Only a run over all of the triplets grounds the test photos' graphs."""
        triplets: Sequence[Work] = [work for work in self.work if work.task.triplets]
        before = self.earlier[-1].record["grounding"] if self.earlier else None
        asked = triplets and triplets[0].pending and not self.request.only
        # Graphs use the recommended strategies, which follow the labels and the score.
        changed = before and (self.edited or self.earlier[-1].settings != self.workspace.settings)
        if not (asked or changed):
            return before
        if not triplets:
            return None
        with self._timed("grounding"):
            return grounding_table(self.workspace, Chooser(done), "test")

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start


def _without(measured: Measurements, stale: set[str]) -> Measurements:
    kept = Measurements(
        [key for key in measured.composites if key not in stale], measured.strategies
    )
    kept.absorb(measured)
    return kept
