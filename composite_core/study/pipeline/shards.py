"""The two kinds of work that can be split up: looking at photos, and training detectors.

A shard returns nothing. It leaves its results in the cache, where the rest of the run finds them.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, Protocol

from composite_core.composites import Composite, Concept, Slot
from composite_core.detectors.trainer import TRAINING, Trainer
from composite_core.features.photos import Photo
from composite_core.localization.finder import concepts_of
from composite_core.parallel import chunks
from composite_core.study.settings import Task
from composite_core.study.workspace import Workspace

PHOTOS_PER_SHARD = 32
type Shard = Callable[[Workspace, Sequence[Any]], None]


class Executor(Protocol):
    def __call__(
        self, workspace: Workspace, shard: Shard, batches: Sequence[Sequence[Any]], stage: str
    ) -> None:
        """Return once `shard` has had the items of all batches."""


def here(workspace: Workspace, shard: Shard, batches: Sequence[Sequence[Any]], stage: str) -> None:
    """The executor of one machine. A shard that is given everything uses all cores."""
    shard(workspace, [item for batch in batches for item in batch])


def look_at_photos(
    execute: Executor, workspace: Workspace, tasks: Collection[str], localize: bool
) -> None:
    for number, network in enumerate(workspace.networks(tasks, localize)):
        batches = chunks(network.missing(workspace.photos), PHOTOS_PER_SHARD)
        execute(workspace, partial(_look, tasks, localize, number), batches, network.stage)


def train_detectors(
    execute: Executor,
    workspace: Workspace,
    task: Task,
    composites: Sequence[Composite],
    strategies: Sequence[str],
) -> None:
    for union in (False, True) if task.triplets else (False,):
        workspace.unmap()
        slots: tuple[Slot, ...] = ("union",) if union else ("first", "second")
        batches = _trainer(task, union, workspace).untrained(
            concepts_of(composites, strategies, *slots)
        )
        execute(workspace, partial(_train, task, union), batches, TRAINING)
    workspace.unmap()
    workspace.finder(task, "validation").train(composites, strategies, workspace.progress)


def _look(
    tasks: Collection[str],
    localize: bool,
    number: int,
    workspace: Workspace,
    photos: Sequence[Photo],
) -> None:
    workspace.networks(tasks, localize)[number].fill(photos, workspace.progress)


def _train(task: Task, union: bool, workspace: Workspace, concepts: Sequence[Concept]) -> None:
    _trainer(task, union, workspace).train(concepts, workspace.progress)


def _trainer(task: Task, union: bool, workspace: Workspace) -> Trainer:
    return workspace.union_trainer if union else workspace.trainer(task)
