"""Ranking the pairs of boxes in each image for a triplet."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.localization.limits import MAX_DETECTIONS, compute_pair_floor, mark_top_images
from composite_core.localization.shortlists import Shortlists
from composite_core.localization.suppression import NO_SUPPRESSION, SUPPRESSION_IOU, best_per_image

MIN_BOXES, MIN_PAIRS = 2, 1
TOP_IMAGE_MIN_BOXES, TOP_IMAGE_MIN_PAIRS = 6, 20
UNSUPPRESSED_BOXES = 16
_BATCH_PAIRS = 2**18


@dataclass(frozen=True)
class PairRanker:
    """A pair's log score is its subject's, plus its object's, plus that of their layout.

    `corners` is (4, candidates), and the scores are (candidates,). `score_layout` maps the rows
    of subjects and objects to log scores, which are never positive.
    """

    corners: Floats
    subject_scores: Floats
    object_scores: Floats
    score_layout: Callable[[Ints, Ints], Floats]

    def detect_pairs(self, spans: Ints) -> Shortlists:
        """Return up to MAX_DETECTIONS pairs per image. `spans` (images, 2) cover all candidates.

        Each image's first few boxes are paired, and so are any two whose scores sum to the floor.
        """
        best_subject = np.maximum.reduceat(self.subject_scores, spans[:, 0])
        best_object = np.maximum.reduceat(self.object_scores, spans[:, 0])
        is_top = mark_top_images(best_subject + best_object)
        floor = compute_pair_floor(best_subject + best_object)
        min_boxes = np.where(is_top, TOP_IMAGE_MIN_BOXES, MIN_BOXES)
        subjects = self._select_boxes(spans, self.subject_scores, best_object, min_boxes, floor)
        objects = self._select_boxes(spans, self.object_scores, best_subject, min_boxes, floor)
        pairs = self._rank_pairs(subjects, objects, min_boxes, floor, MAX_DETECTIONS)
        return pairs.prune_pairs(np.where(is_top, TOP_IMAGE_MIN_PAIRS, MIN_PAIRS))

    def rank_unsuppressed_pairs(self, spans: Ints, count: int) -> Shortlists:
        """Return the `count` best pairs in each of `spans`, without suppressing overlaps."""
        subjects, objects = (
            best_per_image(spans, self.corners, scores, UNSUPPRESSED_BOXES, NO_SUPPRESSION, -np.inf)
            for scores in (self.subject_scores, self.object_scores)
        )
        min_boxes = np.full(len(spans), UNSUPPRESSED_BOXES)
        return self._rank_pairs(subjects, objects, min_boxes, np.inf, count)

    def _select_boxes(
        self, spans: Ints, scores: Floats, best_partner: Floats, min_boxes: Ints, floor: float
    ) -> Ints:
        """Return the rows (images, MAX_DETECTIONS), padded with -1, that could reach `floor`."""
        upper_bounds = scores + np.repeat(best_partner, spans[:, 1] - spans[:, 0])
        corners = self.corners
        rows = best_per_image(spans, corners, upper_bounds, MAX_DETECTIONS, SUPPRESSION_IOU, floor)
        for count in np.unique(min_boxes).tolist():
            is_short = (min_boxes == count) & (rows[:, count - 1] < 0)
            rows[is_short, :count] = best_per_image(
                spans[is_short], corners, scores, count, SUPPRESSION_IOU, -np.inf
            )
        return rows

    def _rank_pairs(
        self, subjects: Ints, objects: Ints, min_boxes: Ints, floor: float, count: int
    ) -> Shortlists:
        """Return each image's `count` best pairs of the rows `subjects` and `objects`."""
        object_counts = (objects >= 0).sum(axis=1)
        pair_counts = (subjects >= 0).sum(axis=1) * object_counts
        shape = len(subjects), min(count, int(pair_counts.max(initial=1)))
        pairs = Shortlists(np.zeros((*shape, 2), np.int32), np.full(shape, -np.inf, np.float32))
        batch_of_image = np.cumsum(pair_counts) // _BATCH_PAIRS
        for batch in np.unique(batch_of_image):
            images = np.flatnonzero(batch_of_image == batch)
            image = np.repeat(images, pair_counts[images])
            offset = np.arange(len(image)) - np.searchsorted(image, images).repeat(
                pair_counts[images]
            )
            subject_rank, object_rank = np.divmod(offset, object_counts[image])
            first, second = subjects[image, subject_rank], objects[image, object_rank]
            scores = self.subject_scores[first] + self.object_scores[second]
            is_within_minimum = np.maximum(subject_rank, object_rank) < min_boxes[image]
            is_scored = (first != second) & (is_within_minimum | (scores >= floor))
            image, first, second, scores = (a[is_scored] for a in (image, first, second, scores))
            scores += self.score_layout(first, second)
            spans = np.column_stack([np.searchsorted(image, images + end) for end in (0, 1)])
            no_corners = np.zeros((4, len(scores)), np.float32)
            best = best_per_image(spans, no_corners, scores, shape[1], NO_SUPPRESSION, -np.inf)
            image_index, rank = np.nonzero(best >= 0)
            selected, cells = best[image_index, rank], (images[image_index], rank)
            pairs.rows[cells] = np.column_stack([first[selected], second[selected]])
            pairs.score[cells] = scores[selected]
        return pairs
