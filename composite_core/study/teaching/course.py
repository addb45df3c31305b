"""A study as the lesson sees it, and the exhibits that its steps show."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import safetensors.numpy

from composite_core.composites import Composite
from composite_core.selection.verdicts import INDEPENDENT, JOINT
from composite_core.storage import cache
from composite_core.study.pipeline.requests import fingerprint
from composite_core.study.runs import Results, Run
from composite_core.study.study import Study
from composite_core.study.teaching.rows import FEWEST_EXAMPLES, MOST_ROWS
from composite_core.study.views.exploring import Examples
from composite_core.study.views.findings import by_promise
from composite_core.study.workers import background
from composite_core.study.workspace import Workspace

VERSION = 2
"""Raised whenever an exhibit would come out differently."""
LANE = "lesson"
ROUNDS = 3
_TASKS = ("region_attribute", "image_attribute", "object_attribute", "triplet")


@dataclass(frozen=True)
class Course:
    """An exhibit is a dataclass of arrays, which `Kind.of(course, composite)` computes. It holds
    every position of its step's control, so that moving the control computes nothing.
    """

    study: Study
    run: Run

    @classmethod
    def of(cls, study: Study, run: int | None = None) -> Course:
        return cls(study, study.find_run(run))

    @cached_property
    def results(self) -> Results:
        """Of a task that ranks, if there is one: that is what the steps train again."""
        return self.run.results(next(task for task in _TASKS if task in self.run.tasks))

    @property
    def workspace(self) -> Workspace:
        return self.study.workspace(self.run.settings, edits=self.run.edits)

    @cached_property
    def phrases(self) -> dict[str, str]:
        """Those with examples to take away, by key. Joint's most promising comes first."""
        table = by_promise(self.results.composites)
        return dict(table.loc[table["images"] >= FEWEST_EXAMPLES, "phrase"])

    @property
    def close_call(self) -> str | None:
        """The named joint winner with the narrowest lead, which few examples may undo."""
        table = self.results.composites
        leads = table.loc[table["verdict"] == JOINT, "validated"]
        return str(leads.idxmin()) if len(leads) else None

    @cached_property
    def sampled(self) -> bool:
        """Whether `Rows` holds only a sample of the training split."""
        workspace = self.workspace
        training = workspace.in_split("validation")
        rows = training[workspace.labels.image] if workspace.has_boxes else training
        return bool(rows.sum() > MOST_ROWS)

    def examples(self, composite: Composite) -> Examples:
        return Examples(self.workspace, self.results.task, composite)

    @cached_property
    def rounds(self) -> list[tuple[pd.Series, pd.Series]]:
        """Pairs of a named joint winner and a named loser, in alphabetical order.

        They differ in object if they can, and little in count, so that counting is no help.
        """
        table = by_promise(self.results.composites)
        winners, losers = (table[table["verdict"] == name] for name in (JOINT, INDEPENDENT))
        pairs = []
        for _, winner in winners.head(min(ROUNDS, len(losers))).iterrows():
            clear = losers.nsmallest(max(1, len(losers) // 2), "validated_high")
            gap = (clear["examples"] - winner["examples"]).abs()
            key = (gap + gap.max() * (clear["object"] == winner["object"])).idxmin()
            first, second = sorted([winner, losers.loc[key]], key=lambda row: row["phrase"])
            pairs.append((first, second))
            losers = losers.drop(key)
        return pairs

    def exhibit[T](self, kind: Callable[..., T], composite: Composite) -> T:
        """From the ready-made demo, from the cache, or else computed by another process."""
        if file := self.ready_made(exhibit_file(kind, composite)):
            return kind(**safetensors.numpy.load_file(file))
        key = self._key(kind, composite)
        what = self.study.name, self.run.number, kind, composite, key
        return kind(**(cache.load("lessons", key) or background.call(LANE, _make, *what)))

    def ready_made(self, name: str) -> Path | None:
        """The file of that name, if the demo came with it and this is the run that it came with."""
        pack = self.study.packed
        if pack and pack.manifest["run"] == self.run.number and pack.lesson(name).exists():
            return pack.lesson(name)
        return None

    @cached_property
    def _contents(self) -> str:
        validated = self.results.margins["validated"].to_numpy(float)
        features = self.workspace.extractor.key
        return cache.digest(fingerprint(self.workspace), features, self.results.task, validated)

    def _key(self, kind: Callable[..., Any], composite: Composite) -> str:
        """An exhibit of no phrase is the same for every study."""
        about = (self._contents, composite) if composite.key else ()
        return cache.digest(VERSION, kind.__name__, about)


def exhibit_file(kind: Callable[..., Any], composite: Composite) -> str:
    return f"{cache.digest(VERSION, kind.__name__, composite.key)}.safetensors"


def _make(study: str, run: int, kind: Any, composite: Composite, key: str) -> Any:
    course = Course.of(background.opened(study), run)
    return cache.cached("lessons", key, lambda: vars(kind.of(course, composite)))
