"""The time to choose a combination, against the time to train and validate them all."""

import timeit
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from composite_core.composites import Concept
from composite_core.detectors.trainer import Trainer
from composite_core.parallel import chunks, in_threads
from composite_core.progress import Progress, silent, track
from composite_core.selection.merging import Component, partitions
from composite_core.study.queries.ranking import Ranker
from composite_core.study.queries.rules import Rules
from composite_core.study.queries.training_set import TrainingSet
from composite_core.study.queries.words import MAX_ATTRIBUTES

TIMED_RULES = ("learnt", "published", "exact")
LONGEST_TRAINED = 6
"""Each further word doubles the number of detectors."""


class _ColdTrainer(Trainer):
    """Neither reads nor fills the cache."""

    def train(self, concepts: Iterable[Concept], progress: Progress = silent) -> None:
        batches = chunks(sorted(set(concepts) - self._detectors.keys()), 64)
        for batch, detectors in zip(batches, in_threads(self._fit, batches), strict=True):
            self._detectors.update(zip(batch, detectors, strict=True))


def seconds_to_choose(rules: Rules, rule: str, query: Component, repeats: int = 3) -> float:
    """The best of some timings. The rule is already learnt, but has measured no component."""

    def choose() -> None:
        rules.summaries = rules.training.summaries(rules.codes)
        rules.choose(rule, query)

    rules.choose(rule, query)
    return min(timeit.repeat(choose, number=1, repeat=repeats))


def seconds_to_validate(validation: Ranker, query: Component, repeats: int = 1) -> float:
    """The best of some timings of training every component and scoring every combination."""
    warm = validation.trainer

    def validate() -> None:
        cold = _ColdTrainer(warm.labels, lambda: warm.examples, "", warm.cost)
        replace(validation, trainer=cold).aps(query, partitions(query))

    return min(timeit.repeat(validate, number=1, repeat=repeats))


def by_length(rules: Rules, validation: Ranker, progress: Progress) -> list[dict[str, float]]:
    """Seconds for ever longer queries, each the last with the word that keeps most examples."""
    rows = []
    for query in track(_growing(rules.training, rules.min_images), "Timing the rules", progress):
        choosing = partial(seconds_to_choose, rules, query=query)
        row = {"length": len(query)} | {rule: choosing(rule) for rule in TIMED_RULES}
        if len(query) <= LONGEST_TRAINED:
            row["cross_validation"] = seconds_to_validate(validation, query)
        rows.append(row)
    return rows


def _growing(training: TrainingSet, min_images: int) -> list[Component]:
    columns: list[int] = []
    queries, rows = [], np.arange(len(training.regions))
    for _ in range(min(MAX_ATTRIBUTES, len(training.attributes))):
        counts = training.table[rows].sum(axis=0)
        counts[columns] = -1
        columns.append(int(counts.argmax()))
        query = tuple(training.attributes[column] for column in sorted(columns))
        rows = np.asarray(training.rows(query), rows.dtype)
        if training.photos(rows) < min_images:
            break
        queries.append(query)
    return queries[1:]
