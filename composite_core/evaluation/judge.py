"""Scoring what a finder found in one split against the labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Composite
from composite_core.datasets.labels import UNKNOWN, YES, Labels
from composite_core.datasets.tables import TEST_FOLD
from composite_core.detectors.examples import Examples
from composite_core.evaluation.matching import Truth, best_overlap, match
from composite_core.evaluation.precision import average_precision, precision_of_head
from composite_core.localization.finder import LEADERS, Finder, Found
from composite_core.localization.shortlists import Shortlists


@dataclass(frozen=True)
class Ranking:
    """Detections, best first. `rows` is (n, slots), and `outcome` is YES, NO or UNKNOWN."""

    rows: Ints
    image: Ints
    score: Floats
    outcome: Ints


@dataclass(frozen=True)
class Measurement:
    """`resampled` scores have one value per column of the weights; `plain` ones have one."""

    composite: Composite
    strategy: str
    instances: int
    truth: Truth
    ranking: Ranking
    resampled: dict[str, Floats]
    plain: dict[str, float]


@dataclass(frozen=True)
class Judge:
    """`images` marks the split. `examples` label the candidates where no box has to be found."""

    finder: Finder
    labels: Labels
    images: Mask
    weights: Floats
    examples: Examples | None

    def measure(
        self, composites: Sequence[Composite], strategies: Sequence[str]
    ) -> Iterator[Measurement]:
        truths = {one: Truth.of(one, self.labels, self.images) for one in composites}
        focus = {one: np.unique(truth.image[truth.known]) for one, truth in truths.items()}
        for found in self.finder.find(composites, strategies, focus):
            yield self._measure(found, truths[found.composite], focus[found.composite])

    def _measure(self, found: Found, truth: Truth, holding: Ints) -> Measurement:
        candidates = self.finder.candidates
        rows, score = found.detections.ranked()
        image = candidates.image[rows[:, 0]]
        if self.examples:
            outcome = self.examples.labels(self.labels.of(found.composite.whole))[rows[:, 0]]
            instances = image[outcome == YES]
        else:
            outcome, _ = match(image, candidates.boxes[rows], truth)
            instances = truth.image[truth.known]
        first_boxes = candidates.boxes.take(rows[:, 0], axis=0)
        outcome = self.labels.mask_ignored_boxes(found.composite.whole, outcome, image, first_boxes)
        ranking = Ranking(rows, image, score, outcome)
        resampled = {"ap": self._ap(ranking, outcome != UNKNOWN, instances)}
        if (self.labels.fold[instances] != TEST_FOLD).any():
            resampled["fold_ap"] = self._ap_within_folds(ranking, instances)
        plain = {}
        if self.finder.localize:
            overlaps = self._leader_overlaps(found.leaders, truth)
            with np.errstate(invalid="ignore"):
                means = overlaps[:, holding] @ self.weights[holding] / self.weights[holding].sum(0)
            resampled["mean_iou"], plain["top1_iou"] = means[0], float(means[1, 0])
        else:
            right = outcome[outcome != UNKNOWN] == YES
            plain["ap_at_100"] = precision_of_head(right, len(instances))
        return Measurement(
            found.composite, found.strategy, len(instances), truth, ranking, resampled, plain
        )

    def _ap(self, ranking: Ranking, counted: Mask, instances: Ints) -> Floats:
        """`instances` are the images of the true instances, one entry for each."""
        right, positives = ranking.outcome[counted] == YES, self.weights[instances].sum(axis=0)
        score, image = ranking.score[counted], ranking.image[counted]
        return average_precision(score, right, image, self.weights, positives, self.finder.localize)

    def _ap_within_folds(self, ranking: Ranking, instances: Ints) -> Floats:
        """The folds' own APs, weighted by their instances.

        A fold that holds many of a rare concept's examples leaves few to train and calibrate its
        detector, which then scores low. Pooling the folds punishes that; a new photo would not.
        """
        fold, known = self.labels.fold, ranking.outcome != UNKNOWN
        total = np.zeros(self.weights.shape[1])
        for number in np.unique(fold[instances]):
            own = instances[fold[instances] == number]
            within = self._ap(ranking, known & (fold[ranking.image] == number), own)
            total += np.nan_to_num(within) * self.weights[own].sum(axis=0)
        with np.errstate(invalid="ignore"):
            return total / self.weights[instances].sum(axis=0)

    def _leader_overlaps(self, leaders: Shortlists, truth: Truth) -> Floats:
        """(2, images): the mean IoU of an image's leaders, and the IoU of its first.

        Pairs are weighted by their probabilities. An image without any leader scores zero.
        """
        leaders = leaders.best(LEADERS)
        led = np.isfinite(leaders.score[:, 0])
        rows, score = leaders.rows[led], leaders.score[led]
        filled = np.isfinite(score)
        image = self.finder.candidates.image[rows[..., 0]]
        overlap = np.zeros(filled.shape)
        boxes = self.finder.candidates.boxes[rows[filled]]
        overlap[filled] = best_overlap(image[filled], boxes, truth)
        weight = np.exp(score - score[:, :1]) if rows.shape[2] == 2 else filled
        result = np.zeros((2, len(self.images)))
        result[:, image[:, 0]] = (overlap * weight).sum(axis=1) / weight.sum(axis=1), overlap[:, 0]
        return result
