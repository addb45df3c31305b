"""Choosing a query's combination, without training any of its detectors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from composite_core.arrays import Floats, Mask
from composite_core.errors import InputError
from composite_core.selection.merging import (
    Component,
    Merge,
    Partition,
    Step,
    Summaries,
    join,
    learnability,
    merge_greedily,
    partitions,
    rank_combinations,
    singles,
    weigh_merge,
)
from composite_core.study.queries.options import RULES
from composite_core.study.queries.precedents import FEWEST, Precedents
from composite_core.study.queries.regression import Regression, describe
from composite_core.study.queries.training_set import TrainingSet

_QUANTILES = np.linspace(0, 1, 21)
_PROHIBITIVE = 1e9
"""A threshold, or a reward per component, at which nothing is merged."""


@dataclass(frozen=True)
class Choice:
    """A greedy rule gives its `steps`, and the `threshold` that a gain had to pass."""

    components: Partition
    steps: tuple[Step, ...] = ()
    threshold: float | None = None


class Rules:
    """Distances are between features, or between their binary `codes`.

    Whatever a rule learns, it learns without the query that it is asked about.
    """

    def __init__(self, training: TrainingSet, codes: Mask | None = None) -> None:
        self.training, self.codes = training, codes
        self.min_images = training.workspace.settings.min_images

    @cached_property
    def summaries(self) -> Summaries:
        return self.training.summaries(self.codes)

    @cached_property
    def precedents(self) -> Precedents:
        return Precedents.of(self.training)

    def can_use(self, rule: str) -> bool:
        return rule == "published" or len(self.precedents.queries) >= FEWEST

    def choose(self, rule: str, query: Component) -> Choice:
        if rule not in RULES:
            raise InputError(f'There is no rule "{rule}". Choose one of {", ".join(RULES)}.')
        if not self.can_use(rule):
            return Choice(singles(query))
        if rule == "published":
            return self._by_gain(query, 0.0)
        if rule == "threshold":
            return self._by_gain(query, self._best(*self._thresholds, query))
        if rule == "exact":
            return self._by_learnability(query, self._best(*self._penalties, query))
        return self._by_prediction(query)

    def _greedy(
        self, query: Component, weigh: Callable[[Component, Component], Merge], threshold: float
    ) -> Choice:
        steps = merge_greedily(query, weigh, threshold, self.min_images)
        reachable = threshold if threshold < _PROHIBITIVE else None
        return Choice(steps[-1].components, tuple(steps), reachable)

    def _by_gain(self, query: Component, threshold: float) -> Choice:
        return self._greedy(query, partial(weigh_merge, self.summaries), threshold)

    def _by_learnability(self, query: Component, penalty: float) -> Choice:
        ranked = rank_combinations(query, self.summaries, penalty, self.min_images)
        return Choice(ranked[0].components)

    def _by_prediction(self, query: Component) -> Choice:
        seen = query in self.precedents.queries
        regression = self._fit(self.precedents.others(query)) if seen else self._regression
        rows = cache(self.training.rows)

        @cache
        def worth(component: Component) -> float:
            if len(component) == 1:
                return 0.0
            inputs = describe(component, query, lambda one: len(rows(one)))
            return regression.cautious_margin(inputs)

        def weigh(first: Component, second: Component) -> Merge:
            merged = join(first, second)
            photos = self.training.photos(rows(merged))
            gain = worth(merged) - worth(first) - worth(second) if photos else 0.0
            return Merge(first, second, photos, gain)

        return self._greedy(query, weigh, 0.0)

    @cached_property
    def _regression(self) -> Regression:
        return self._fit(self.precedents.others(()))

    def _fit(self, kept: Mask) -> Regression:
        """The AP of a query with few examples is noisy, so it counts for less."""
        inputs, counts = self._inputs
        return Regression.fit(
            inputs[kept], self.precedents.margins[kept, 1:], np.sqrt(counts[kept])
        )

    @cached_property
    def _inputs(self) -> tuple[Floats, Floats]:
        """Any combination of three words but all-independent has exactly one merged component."""
        count = cache(lambda component: len(self.training.rows(component)))
        inputs = [
            [describe(max(one, key=len), query, count) for one in partitions(query)[1:]]
            for query in self.precedents.queries
        ]
        return np.array(inputs), np.array(
            [count(query) for query in self.precedents.queries], float
        )

    @cached_property
    def _thresholds(self) -> tuple[Floats, Floats]:
        firsts = (self._by_gain(query, 0.0).steps[0] for query in self.precedents.queries)
        gains = [step.candidates[0].gain for step in firsts]
        return self._try([_PROHIBITIVE, *np.quantile(gains, _QUANTILES)[::-1], 0], self._by_gain)

    @cached_property
    def _penalties(self) -> tuple[Floats, Floats]:
        """The penalties that matter are those at which a merge draws level with no merge."""
        level = []
        for query in self.precedents.queries:
            apart, *merged = partitions(query)
            base = learnability(apart, self.summaries)
            lost = [base - learnability(one, self.summaries) for one in merged]
            level += [
                loss / (len(apart) - len(one)) for loss, one in zip(lost, merged, strict=True)
            ]
        return self._try([-_PROHIBITIVE, *np.quantile(level, _QUANTILES)], self._by_learnability)

    def _try(
        self, values: list[float], choose: Callable[[Component, float], Choice]
    ) -> tuple[Floats, Floats]:
        """A rule's settings, the most cautious first, and each query's margin under each."""
        margins = []
        for query, own in zip(self.precedents.queries, self.precedents.margins, strict=True):
            margin = dict(zip(partitions(query), own, strict=True))
            margins.append([margin[choose(query, value).components] for value in values])
        return np.array(values), np.array(margins)

    def _best(self, values: Floats, margins: Floats, query: Component) -> float:
        return float(values[margins[self.precedents.others(query)].sum(axis=0).argmax()])
