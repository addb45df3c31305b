"""The selector's prediction for one phrase, had its statistics been different."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats
from composite_core.composites import Composite
from composite_core.errors import InputError
from composite_core.selection.selector import MIN_COMPOSITES, cross_fit
from composite_core.study.teaching.course import Course


@dataclass(frozen=True)
class WhatIf:
    """One entry per statistic, and the `start` that an average phrase would get."""

    values: Floats
    terms: Floats
    slopes: Floats
    start: Floats

    @classmethod
    def of(cls, course: Course, composite: Composite) -> WhatIf:
        results = course.results
        margins = results.margins["validated"].unstack().reindex(results.statistics.index)
        complete = margins.notna().all(axis=1).to_numpy()
        if complete.sum() < MIN_COMPOSITES:
            raise InputError(
                f"The selector learns from at least {MIN_COMPOSITES} validated phrases, and this "
                f"run has {complete.sum()}. Train more of them."
            )
        own, statistics = margins.index == composite.key, results.statistics.to_numpy()
        joint, seed = margins[["joint"]].to_numpy(float), course.run.settings.seed
        predicted, terms = cross_fit(statistics, joint, complete, seed)
        # A phrase's selector never saw it, and so stays the same when its statistics are moved.
        _, moved = cross_fit(statistics + own[:, None], joint, complete, seed)
        start = predicted[own][0] - terms[own].sum()
        return cls(statistics[own][0], terms[own].ravel(), (moved - terms)[own].ravel(), start)

    def terms_at(self, changes: Mapping[int, float]) -> Floats:
        """`changes` gives new values, by the statistic's position."""
        values = self.values.copy()
        values[list(changes)] = list(changes.values())
        return np.asarray(self.terms + self.slopes * (values - self.values))

    def weightiest(self, count: int) -> list[int]:
        return list(np.argsort(-np.abs(self.terms))[:count].tolist())
