"""The validated queries that rules are learnt on."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from composite_core.arrays import Arrays, Floats, Mask
from composite_core.progress import track
from composite_core.selection.merging import Component, partitions
from composite_core.storage.cache import cached, digest
from composite_core.study.pipeline.requests import fingerprint
from composite_core.study.queries.ranking import Ranker, train
from composite_core.study.queries.sampling import Sampler
from composite_core.study.queries.training_set import TrainingSet

VERSION = 1
"""Raised whenever the queries would be sampled or validated differently."""
SIZES = {"many": 75, "some": 30, "few": 75}
FEWEST = 10
"""From fewer validated queries nothing is learnt, and the rules that learn merge nothing."""


@dataclass(frozen=True)
class Precedents:
    """`aps` is (queries, 5): the validated AP of each of `partitions`, all-independent first."""

    queries: list[Component]
    aps: Floats

    @classmethod
    def of(cls, training: TrainingSet) -> Precedents:
        key = digest(VERSION, fingerprint(training.workspace))
        stored = cached("merge_lessons", key, lambda: _validate(training))
        queries = [tuple(training.attributes[word] for word in row) for row in stored["words"]]
        return cls(queries, stored["aps"])

    @property
    def margins(self) -> Floats:
        return np.asarray(self.aps - self.aps[:, :1])

    def others(self, query: Component) -> Mask:
        """The queries that a rule may learn from if it is to answer this one."""
        return np.array([own != query for own in self.queries], bool)


def _validate(training: TrainingSet) -> Arrays:
    workspace, sampler = training.workspace, Sampler(training)
    queries = [one for band, size in SIZES.items() for one in islice(sampler.queries(band), size)]
    train(workspace, (one for query in queries for one in partitions(query)))
    ranker = Ranker.of(workspace, "validation")
    steps = track(queries, "Learning when to merge", workspace.progress)
    aps = [ranker.aps(query, partitions(query)) for query in steps]
    words = [[training.attributes.index(word) for word in query] for query in queries]
    return {"words": np.array(words, np.int64).reshape(-1, 3), "aps": np.reshape(aps, (-1, 5))}
