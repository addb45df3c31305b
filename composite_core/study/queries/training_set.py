"""The training regions as the rules see them: which words they have, and how they look."""

from functools import cache, cached_property

import numpy as np
from scipy import sparse

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Concept
from composite_core.datasets.labels import YES
from composite_core.selection.merging import Component, Summaries, Summary, summarize
from composite_core.study.queries.ranking import query_task
from composite_core.study.queries.words import concept_of
from composite_core.study.workspace import Workspace


class TrainingSet:
    """Rows are the regions of the training split. Nothing here knows of the test split."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.labels = workspace, workspace.labels
        self.regions = self.labels.training_examples(Concept())
        self.image = self.labels.image[self.regions]
        self.attributes = sorted(self.labels.attributes)
        self._having = cache(self._mark)

    @cached_property
    def features(self) -> Floats:
        return self.workspace.truth_features(query_task(self.workspace), Concept(), self.regions)

    @cached_property
    def table(self) -> sparse.csr_array:
        """(rows, attributes): 1 where the row has the attribute."""
        columns = [np.flatnonzero(self._mark(word)) for word in self.attributes]
        rows = np.concatenate([np.empty(0, int), *columns])
        starts = np.cumsum([0, *map(len, columns)])
        shape = len(self.regions), len(columns)
        return sparse.csc_array((np.ones(len(rows), np.int32), rows, starts), shape).tocsr()

    def rows(self, component: Component) -> Ints:
        return np.flatnonzero(np.logical_and.reduce([self._having(word) for word in component]))

    def photos(self, rows: Ints) -> int:
        return int(np.count_nonzero(np.bincount(self.image[rows])))

    def summaries(self, codes: Mask | None = None) -> Summaries:
        """Of the features, or of their binary `codes`. Each is computed when first asked for."""
        vectors = self.features if codes is None else codes

        @cache
        def summary(component: Component) -> Summary:
            rows = self.rows(component)
            return summarize(vectors[rows], self.photos(rows))

        return summary

    def _mark(self, word: str) -> Mask:
        return np.asarray(self.labels.of(concept_of(self.labels, (word,)))[self.regions] == YES)
