"""Three-attribute queries drawn evenly from all that the training split has."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from composite_core.arrays import Ints
from composite_core.selection.merging import Component
from composite_core.study.queries.training_set import TrainingSet

BANDS = {"many": (100, np.inf), "some": (51, 99), "few": (5, 50)}
"""The least and the most training photos of each kind of query."""


class Sampler:
    def __init__(self, training: TrainingSet) -> None:
        self.training, self.settings = training, training.workspace.settings

    def queries(self, band: str) -> Iterator[Component]:
        """The band's queries in an order that depends only on the training labels and the seed."""
        least, most = BANDS[band]
        least = max(least, self.settings.min_images)
        for triple in self._triples[self._triples[:, 3] >= least, :3]:
            query = tuple(self.training.attributes[column] for column in triple)
            if least <= self.training.photos(self.training.rows(query)) <= most:
                yield query

    @cached_property
    def _triples(self) -> Ints:
        """(n, 4), shuffled: three columns of the table, and the number of rows that have all."""
        table, random = self.training.table, np.random.default_rng(self.settings.seed)
        found = [np.empty((0, 4), np.int32)]
        for first, word in enumerate(self.training.attributes):
            later = table[self.training.rows((word,))][:, first + 1 :]
            pairs = sparse.triu(later.T @ later, 1, "coo")
            second, third = (columns + first + 1 for columns in pairs.coords)
            triples = np.column_stack([np.full_like(second, first), second, third, pairs.data])
            found.append(triples[pairs.data >= BANDS["few"][0]])
        return random.permutation(np.concatenate(found))
