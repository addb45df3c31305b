"""Rows labelled for one phrase, on which both strategies can be trained again and again."""

from dataclasses import dataclass, replace

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.composites import Composite, Concept
from composite_core.datasets.labels import UNKNOWN, YES
from composite_core.datasets.tables import FOLDS
from composite_core.detectors import trainer
from composite_core.detectors.calibration import log_probability
from composite_core.errors import InputError
from composite_core.evaluation.precision import average_precision
from composite_core.features.candidates import Candidates
from composite_core.study.queries.ranking import Ranker
from composite_core.study.workspace import Workspace

OBJECT, ATTRIBUTE, JOINT = range(3)
MOST_ROWS = 4_000
"""A larger training split is sampled, so that a step is ready in seconds."""
FEWEST_EXAMPLES = 2 * FOLDS


def words_of(composite: Composite) -> list[Concept]:
    """The object, the attribute and the phrase.

    A triplet is learnt in halves, and the first stands for it: in "person riding", the predicate
    is the subject's attribute.
    """
    if not composite.is_triplet:
        return [*composite.parts.values()]
    acting = Concept(predicate=composite.predicate, role="subject")
    return [composite.parts["subject"], acting, composite.parts["joint_subject"]]


@dataclass(frozen=True)
class Rows:
    """`labels` is (3, rows): YES, NO or UNKNOWN for the object, the attribute and the phrase."""

    candidates: Candidates
    labels: Ints
    cost: float

    @classmethod
    def of(cls, workspace: Workspace, composite: Composite) -> Rows:
        """The true regions, or whole photos, of the training split."""
        examples = Ranker.of(workspace, "validation").examples
        labels = [examples.labels(workspace.labels.of(part)) for part in words_of(composite)]
        rows = cls(examples.candidates, np.stack(labels), workspace.settings.cost)
        if len(rows.examples) < FEWEST_EXAMPLES:
            raise InputError(
                f'This step needs {FEWEST_EXAMPLES} training examples, and "{composite.phrase}" '
                f"has {len(rows.examples)}. Choose a commoner phrase."
            )
        random = np.random.default_rng(0)
        priority = random.random(len(rows.candidates))
        priority[random.permutation(rows.examples)[: MOST_ROWS // 2]] = -1
        return rows[np.sort(np.argsort(priority)[:MOST_ROWS])]

    def __getitem__(self, rows: Ints) -> Rows:
        # `take` keeps each detector's labels contiguous, as the kernels are compiled for.
        return Rows(self.candidates[rows], self.labels.take(rows, axis=1), self.cost)

    @property
    def examples(self) -> Ints:
        return np.flatnonzero(self.labels[JOINT] == YES)

    def shuffled_examples(self, seed: int) -> Ints:
        """The folds take turns, so that any first few can still be validated."""
        shuffled = np.random.default_rng(seed).permutation(self.examples)
        own = self.candidates.fold[shuffled, None] == np.arange(FOLDS)
        return shuffled[np.argsort(own.cumsum(axis=0)[own], kind="stable")]

    def with_examples(self, examples: Ints) -> Rows:
        """The phrase's examples give way to these, which may repeat. A copy stays in its fold."""
        return self[np.sort(np.r_[np.flatnonzero(self.labels[JOINT] != YES), examples])]

    def in_folds(self, fold: Ints) -> Rows:
        moved = replace(self, candidates=replace(self.candidates, fold=fold))
        return moved[np.argsort(fold, kind="stable")]

    def train(self, calibrated: bool = True) -> Floats:
        """Three detectors as the trainer makes them: (3, FOLDS + 1, dimensions + 1)."""
        weights = trainer.fit_folds(self.candidates, self.labels, self.cost)
        return trainer.calibrated(weights, self.candidates, self.labels) if calibrated else weights

    def log_probabilities(self, detectors: Floats) -> Floats:
        """(3, rows), each from the detector that did not see the row's fold."""
        return log_probability(trainer.held_out_scores(detectors, self.candidates))

    def aps(self, detectors: Floats) -> Floats:
        """The AP of independent, and of joint."""
        known = self.labels[JOINT] != UNKNOWN
        right = self.labels[JOINT, known] == YES
        scores = by_strategy(self.log_probabilities(detectors))[:, known]
        return np.array([_ap(score, right) for score in scores])


def by_strategy(log_probabilities: Floats) -> Floats:
    """From the three detectors' scores to those of independent and joint."""
    return np.stack([log_probabilities[[OBJECT, ATTRIBUTE]].sum(axis=0), log_probabilities[JOINT]])


def _ap(score: Floats, right: np.ndarray) -> float:
    order, one_image = np.argsort(-score), np.zeros(len(score), np.int64)
    weights, positives = np.ones((1, 1)), np.array([right.sum()], float)
    ap = average_precision(score[order], right[order], one_image, weights, positives, False)
    return float(ap[0])
