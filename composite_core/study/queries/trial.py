"""Sampled queries, with every combination of each scored on the test split."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from composite_core.arrays import Floats
from composite_core.detectors.calibration import log_probability
from composite_core.detectors.solver import solve
from composite_core.evaluation.evidence import differences, under
from composite_core.evaluation.intervals import InstanceGroups
from composite_core.evaluation.resampling import WHOLE
from composite_core.parallel import chunks, in_threads
from composite_core.progress import Progress, track
from composite_core.selection.merging import Component, Partition, partitions
from composite_core.study.queries.options import RULES
from composite_core.study.queries.ranking import Ranker, components_of, train
from composite_core.study.queries.rules import Rules
from composite_core.study.queries.words import concept_of
from composite_core.study.workspace import Workspace

_ONE_HOT = np.eye(5)
_BATCH = 32


@dataclass(frozen=True)
class Trial:
    """Each array begins (queries, 5), in the order of `partitions`: all-independent first.

    A policy is (queries, 5) too: how often it takes each combination.
    """

    queries: Sequence[Component]
    test_groups: InstanceGroups
    validated: Floats
    aps: Floats
    """Under each resampling of the test photos."""
    recalls: Floats
    uncalibrated: Floats
    best_first: Floats

    @classmethod
    def run(cls, workspace: Workspace, queries: Sequence[Component]) -> Trial:
        everything = [one for query in queries for one in partitions(query)]
        train(workspace, everything)
        validation, test = Ranker.of(workspace, "validation"), Ranker.of(workspace, "test")
        raw = _raw_scorer(test, components_of(everything), workspace.progress)
        word_ap = cache(lambda word: validation.aps((word,), [((word,),)])[0])

        def score(query: Component) -> tuple[Any, ...]:
            own, truth = partitions(query), test.truth(query)
            scores, raw_scores = test.scores(own), {one: raw(one) for one in components_of(own)}
            ranked = [test.rank(truth, one, scores) for one in own]
            best = (max(query, key=word_ap),)
            return (
                validation.aps(query, own),
                [one.resampled_ap(test.weights) for one in ranked],
                [one.recalls() for one in ranked],
                [test.ap(test.rank(truth, one, raw_scores)) for one in own],
                [len(one) == 2 and best in one for one in own],
            )

        scored = map(score, track(queries, "Scoring every combination", workspace.progress))
        columns = [np.array(column, float) for column in zip(*scored, strict=True)]
        concepts = (concept_of(workspace.labels, query) for query in queries)
        groups = InstanceGroups.from_labels(workspace.labels, concepts, workspace.in_split("test"))
        return cls(queries, groups, *columns)

    def policy(self, choose: Callable[[Component], Partition]) -> Floats:
        return _ONE_HOT[[partitions(query).index(choose(query)) for query in self.queries]]

    def rule(self, rules: Rules, name: str) -> Floats:
        return self.policy(lambda query: rules.choose(name, query).components)

    def mean_ap(self, policy: Floats) -> float:
        return float(under(policy, self.aps)[:, WHOLE].mean())

    def policies(self, rules: Rules) -> dict[str, Floats]:
        return {
            "independent": self.policy(lambda query: partitions(query)[0]),
            "merged": self.policy(lambda query: (query,)),
            "random": np.full(self.validated.shape, 1 / 5),
            "best_attribute_first": self.best_first,
            **{name: self.rule(rules, name) for name in RULES},
            "cross_validation": _ONE_HOT[self.validated.argmax(axis=1)],
            "upper_bound": _ONE_HOT[self.aps[..., WHOLE].argmax(axis=1)],
        }

    def summary(self, policies: Mapping[str, Floats]) -> dict[str, dict[str, Any]]:
        """Means over the queries. The difference is from all-independent, with a 95% interval."""
        aps = {name: under(policy, self.aps) for name, policy in policies.items()}
        against = differences(aps, "independent", self.test_groups, "upper_bound")
        return {
            name: {
                "ap": self.mean_ap(policy),
                **against[name],
                "share_merged": float(1 - policy[:, 0].mean()),
                "uncalibrated_ap": float((policy * self.uncalibrated).sum(axis=1).mean()),
                "recalls": under(policy, self.recalls).mean(axis=0).tolist(),
            }
            for name, policy in policies.items()
        }


def _raw_scorer(
    test: Ranker, components: Sequence[Component], progress: Progress
) -> Callable[[Component], Floats]:
    """Log probabilities from the same SVMs, through one fixed sigmoid in place of Platt's.

    The trainer keeps only calibrated weights, so these are solved again.
    """
    trainer, examples = test.trainer, test.trainer.examples[0]

    def fit(batch: Sequence[Component]) -> Floats:
        truths = (trainer.labels.of(concept_of(trainer.labels, one)) for one in batch)
        labels = np.stack([examples.labels(truth) for truth in truths])
        return solve(examples.candidates.features, labels, trainer.cost)

    batches = chunks(components, _BATCH)
    weights: dict[Component, Floats] = {}
    steps = track(batches, "Training without calibration", progress)
    for batch, solved in zip(steps, in_threads(fit, batches), strict=True):
        weights.update(zip(batch, solved, strict=True))
    features = test.examples.candidates.features
    return lambda one: log_probability(features @ weights[one][:-1] + weights[one][-1])
