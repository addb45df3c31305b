"""Ranking one split's true regions, or whole photos, by a product of components' detectors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints, Mask
from composite_core.datasets.labels import UNKNOWN, YES
from composite_core.detectors.examples import Examples
from composite_core.detectors.phrase_calibration import (
    Calibration,
    CalibrationPrior,
    bin_ranking,
    fit_calibration,
)
from composite_core.detectors.trainer import Trainer
from composite_core.evaluation.precision import average_precision
from composite_core.evaluation.resampling import WHOLE
from composite_core.selection.merging import Component, Partition
from composite_core.study.queries.words import concept_of
from composite_core.study.settings import TASKS, Task
from composite_core.study.workspace import Workspace

PRECISIONS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def query_task(workspace: Workspace) -> Task:
    return TASKS["region_attribute" if workspace.has_boxes else "image_attribute"]


@dataclass(frozen=True)
class Ranked:
    """Candidates whose label is known, best first."""

    score: Floats
    right: Mask
    image: Ints

    def resampled_ap(self, weights: Floats) -> Floats:
        """One AP per column of `weights` (images, columns); NaN without positives."""
        positives = weights[self.image[self.right]].sum(axis=0)
        return average_precision(self.score, self.right, self.image, weights, positives, False)

    def recalls(self) -> Floats:
        """The most recall that any threshold gives at each of `PRECISIONS` or above."""
        from sklearn.metrics import precision_recall_curve

        precision, recall, _ = precision_recall_curve(self.right, self.score)
        return np.array([recall[precision >= least].max() for least in PRECISIONS])


@dataclass(frozen=True)
class Ranker:
    """Every score comes from a detector that did not see the candidate's photo."""

    trainer: Trainer
    examples: Examples
    weights: Floats

    @classmethod
    def of(cls, workspace: Workspace, split: str) -> Ranker:
        task = query_task(workspace)
        judge = workspace.judge(task, split)
        assert judge.examples is not None
        return cls(workspace.trainer(task), judge.examples, judge.weights)

    def truth(self, query: Component) -> Ints:
        """YES, NO or UNKNOWN for each candidate."""
        labels = self.trainer.labels
        return self.examples.get_concept_labels(labels, concept_of(labels, query))

    def instances(self, query: Component) -> int:
        return int((self.truth(query) == YES).sum())

    def scores(self, combinations: Iterable[Partition]) -> dict[Component, Floats]:
        """The log probabilities of each component of the combinations."""
        components = components_of(combinations)
        concepts = [concept_of(self.trainer.labels, component) for component in components]
        scores = self.trainer.log_probabilities(concepts, self.examples.candidates)
        return dict(zip(components, scores, strict=True))

    def rank(
        self, truth: Ints, combination: Partition, scores: Mapping[Component, Floats]
    ) -> Ranked:
        score = product(combination, scores)
        order = np.argsort(-score)
        order = order[truth[order] != UNKNOWN]
        return Ranked(score[order], truth[order] == YES, self.examples.candidates.image[order])

    def fit_calibration(self, query: Component, combination: Partition) -> Calibration:
        """Fit the calibration of the combination's product on this split's labels."""
        ranked = self.rank(self.truth(query), combination, self.scores([combination]))
        bins = bin_ranking(ranked.score, ranked.right, int(ranked.right.sum()))
        return fit_calibration(bins, CalibrationPrior())

    def ap(self, ranked: Ranked) -> float:
        return float(ranked.resampled_ap(self.weights[:, [WHOLE]])[0])

    def aps(self, query: Component, combinations: Sequence[Partition]) -> Floats:
        truth, scores = self.truth(query), self.scores(combinations)
        return np.array([self.ap(self.rank(truth, one, scores)) for one in combinations])


def components_of(combinations: Iterable[Partition]) -> list[Component]:
    return sorted({component for combination in combinations for component in combination})


def product(combination: Partition, scores: Mapping[Component, Floats]) -> Floats:
    """The logarithm of the product of the components' probabilities."""
    return np.asarray(np.sum([scores[component] for component in combination], axis=0))


def train(workspace: Workspace, combinations: Iterable[Partition]) -> None:
    """Train in bulk and with progress what a `Ranker` would otherwise train piecemeal."""
    concepts = [concept_of(workspace.labels, one) for one in components_of(combinations)]
    workspace.trainer(query_task(workspace)).train(concepts, workspace.progress)
