"""What a run is asked to do, and the work that this comes to."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from composite_core.composites import Composite
from composite_core.datasets.tables import Dataset
from composite_core.detectors import sampling, spatial, trainer
from composite_core.errors import InputError
from composite_core.features import extraction, proposals
from composite_core.localization.phrases import Vocabulary
from composite_core.storage.cache import digest
from composite_core.study.runs import Run
from composite_core.study.settings import TASKS, Settings, Task
from composite_core.study.workspace import Workspace

RESULTS_VERSION = 3
"""Raised whenever the same labels and settings would be measured differently."""


@dataclass(frozen=True)
class Request:
    """Left empty, it asks for every task, composite and strategy that is not yet measured.

    `only` holds phrases or composite keys, of which those not yet measured are measured.
    `stale` asks for just what edits have affected since it was measured, or have made a composite.
    """

    tasks: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    sample: int | None = None
    strategies: tuple[str, ...] = ()
    stale: bool = False


@dataclass(frozen=True)
class Work:
    """One task: all its composites, those to measure now, and the runs that it builds on.

    `earlier` gives for each of those runs the composites that edits have affected since.
    """

    task: Task
    composites: list[Composite]
    pending: list[Composite]
    strategies: list[str]
    earlier: dict[Run, set[str]]


def fingerprint(workspace: Workspace, labels: Dataset | None = None) -> str:
    """Of the settings and the workspace's labels, or these. Equal ones measure the same."""
    versions = [part.VERSION for part in (extraction, proposals, sampling, spatial, trainer)]
    # The score only chooses among measurements; every score is always measured.
    settings = replace(workspace.settings, score=Settings.score)
    return digest(RESULTS_VERSION, versions, settings, (labels or workspace.dataset).digest)


def resolve(
    workspace: Workspace, request: Request, earlier: Mapping[Run, Mapping[str, set[str]]]
) -> list[Work]:
    """`earlier` are the runs with this fingerprint, oldest first, with what is stale in each."""
    if request.sample is not None and request.sample < 0:
        raise InputError(f"The sample cannot be {request.sample}. Give a number of composites.")
    carried = [TASKS[name] for name in [*earlier][-1].tasks] if earlier else []
    asked = carried if request.stale and carried else _tasks(workspace, request.tasks)
    minimum = workspace.settings.min_images
    listed = {kind: workspace.labels.composites(kind, minimum) for kind in (False, True)}
    known = [one for task in asked for one in listed[task.triplets]]
    if not known:
        raise InputError(
            f"No phrase is in {minimum} training photos or more, so there is nothing to compare. "
            "The labels need objects together with attributes or relations."
        )
    only = {_composite(text, workspace, known) for text in request.only}
    if unknown := set(request.strategies) - {s for t in asked for s in workspace.strategies(t)}:
        raise InputError(f'These tasks have no strategy "{min(unknown)}".')
    work = []
    for task in TASKS.values():
        composites = listed[task.triplets]
        if not composites or task not in (*asked, *carried):
            continue
        wanted = {"independent", *(request.strategies or workspace.strategies(task))}
        strategies = [name for name in workspace.strategies(task) if name in wanted]
        runs = {run: stale[task.name] for run, stale in earlier.items() if task.name in run.tasks}
        if task not in asked:
            pending = []
        elif only:
            done = _measured(runs, task, strategies)
            pending = [one for one in composites if one in only and one.key not in done]
        elif request.stale and runs:
            latest = [*runs][-1].results(task.name)
            never = set(latest.composites.index) - _measured(dict.fromkeys(runs, frozenset()), task)
            skipped = never | _measured(runs, task)
            pending = [one for one in composites if one.key not in skipped]
        else:
            order = np.random.default_rng(workspace.settings.seed).permutation(len(composites))
            done = _measured(runs, task, strategies)
            sample = (composites[row] for row in sorted(order[: request.sample]))
            pending = [one for one in sample if one.key not in done]
        if pending or runs or not only:
            work.append(Work(task, composites, pending, strategies, runs))
    return work


def _tasks(workspace: Workspace, names: Sequence[str]) -> list[Task]:
    boxes = workspace.has_boxes
    for name in names:
        if name not in TASKS:
            raise InputError(f'There is no task "{name}". Choose from {", ".join(TASKS)}.')
        if not boxes and not TASKS[name].whole_photos:
            raise InputError(f"The task {name} needs boxes, and this study has none.")
    usual = [name for name in TASKS if TASKS[name].whole_photos != boxes]
    return [TASKS[name] for name in names or usual]


def _composite(text: str, workspace: Workspace, known: Sequence[Composite]) -> Composite:
    if (keyed := Composite.from_key(text)) in known:
        return keyed
    composite = Vocabulary.of(workspace.labels).parse(text).composite
    if composite is None or composite not in known:
        raise InputError(
            f'"{text}" is not a composite of these tasks. A composite is an attribute with an '
            f"object, or a triplet, that is in at least {workspace.settings.min_images} "
            "training photos."
        )
    return composite


def _measured(
    runs: Mapping[Run, Set[str]], task: Task, strategies: Sequence[str] = ("independent",)
) -> set[str]:
    valid = (run.results(task.name).measured(strategies) - stale for run, stale in runs.items())
    return set().union(*valid)
