"""Analyses for the web server, which has them made in another process and remembers them."""

from functools import lru_cache
from typing import Any

import pandas as pd

from composite_core.composites import Composite
from composite_core.study.analysis.analysis import Contrast, Explanation
from composite_core.study.analysis.breakdown import Breakdown
from composite_core.study.analysis.view import View, offered
from composite_core.study.editing.log import EditLog
from composite_core.study.editing.marks import with_marks
from composite_core.study.runs import Run
from composite_core.study.study import Study
from composite_core.study.workers.background import call, opened

LANE = "errors"


class Asker:
    """The methods of `Analysis`, under today's labels. Rows come with their tags and notes."""

    def __init__(self, study: Study, view: View) -> None:
        self.study, self.view = study, view

    def breakdown(self) -> Breakdown:
        return _marked(self._ask("breakdown"), self.study.log, len(self.study.log.entries))

    def suspects(self) -> pd.DataFrame:
        """Without those that the user has confirmed."""
        rows = with_marks(self._ask("suspects"), self.study.log)
        return rows[~rows["confirmed"]]

    def map(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.merge(self._ask("map", _Rows(rows)), on="id")

    def explain(self, rows: pd.DataFrame) -> Explanation:
        return self._ask("explain", _Rows(rows))

    def compare(self, model: int | str, strategy: str) -> Contrast:
        return self._ask("compare", model, strategy)

    def _ask(self, method: str, *args: Any) -> Any:
        return _remembered(self.study, self.view, self.study.edits, method, *args)


def offered_now(study: Study, model: int | str, task: str) -> dict[str, list[Composite]]:
    return _offered(study, model, task, study.edits)


def composites_now(study: Study, model: int | str, task: str) -> dict[str, Composite]:
    """Those that any strategy offers, by key, in the order of their phrases."""
    return _composites(study, model, task, study.edits)


def stale_now(study: Study, run: Run) -> set[str]:
    """The keys of the run's measured composites that today's labels would change."""
    return _stale(study, run, study.edits)


@lru_cache(maxsize=16)
def _offered(
    study: Study, model: int | str, task: str, edits: tuple[int, ...]
) -> dict[str, list[Composite]]:
    return offered(study, model, task)


@lru_cache(maxsize=16)
def _composites(
    study: Study, model: int | str, task: str, edits: tuple[int, ...]
) -> dict[str, Composite]:
    every = {one for own in _offered(study, model, task, edits).values() for one in own}
    return {one.key: one for one in sorted(every, key=lambda one: one.phrase)}


@lru_cache(maxsize=16)
def _stale(study: Study, run: Run, edits: tuple[int, ...]) -> set[str]:
    stale = study.stale(run, edits).items()
    return {key for task, keys in stale if keys for key in keys & run.results(task).measured()}


@lru_cache(maxsize=8)
def _marked(found: Breakdown, log: EditLog, entries: int) -> Breakdown:
    return Breakdown(with_marks(found.rows, log), found.prices)


class _Rows:
    """Rows as an argument that can be remembered by their ids."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table, self._ids = table, tuple(table["id"])

    def __hash__(self) -> int:
        return hash(self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Rows) and self._ids == other._ids


@lru_cache(maxsize=24)
def _remembered(study: Study, view: View, edits: tuple[int, ...], method: str, *args: Any) -> Any:
    plain = [one.table if isinstance(one, _Rows) else one for one in args]
    return call(LANE, _answer, study.name, view, edits, method, plain)


def _answer(name: str, view: View, edits: tuple[int, ...], method: str, args: list[Any]) -> Any:
    return getattr(opened(name).analysis(view, edits), method)(*args)
