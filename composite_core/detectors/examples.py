"""Which candidate rows are positives and negatives of a concept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.composites import Concept
from composite_core.datasets.boxes import iou
from composite_core.datasets.labels import NO, UNKNOWN, YES, Labels
from composite_core.features.candidates import Candidates
from composite_core.parallel import in_threads

POSITIVE_IOU = 0.6
NEGATIVE_IOU = 0.4
_LINKED_ROWS = 50_000


@dataclass(frozen=True)
class Examples:
    """Candidates, with links from a `row` to each `truth` (a region or relation) that it covers."""

    candidates: Candidates
    row: Ints
    truth: Ints
    overlap: Floats

    @classmethod
    def by_overlap(cls, candidates: Candidates, image: Ints, boxes: Floats) -> Examples:
        """Link rows to the true boxes, in those images, that they overlap."""

        def links(start: int) -> tuple[Ints, Ints, Floats]:
            row, truth = same_image(candidates.image[start : start + _LINKED_ROWS], image)
            overlap = iou(candidates.boxes[start + row], boxes[truth])
            near = overlap >= NEGATIVE_IOU
            return start + row[near], truth[near], overlap[near]

        parts = [*in_threads(links, range(0, max(len(candidates), 1), _LINKED_ROWS))]
        return cls(candidates, *map(np.concatenate, zip(*parts, strict=True)))

    def labels(self, truth_labels: Ints, scope: Ints | None = None) -> Ints:
        """A label per row. With a `scope`, only rows that are positive in it have one."""
        linked = truth_labels[self.truth]
        labels = np.full(len(self.candidates), NO, np.int8)
        labels[self.row[linked != NO]] = UNKNOWN
        labels[self.row[(linked == YES) & (self.overlap >= POSITIVE_IOU)]] = YES
        if scope is not None:
            labels[self.labels(scope) != YES] = UNKNOWN
        return labels

    def get_concept_labels(self, labels: Labels, concept: Concept) -> Ints:
        """Return a label per row. Crops that `concept` ignores are UNKNOWN."""
        row_labels = self.labels(labels.of(concept), labels.scope(concept))
        image, boxes = self.candidates.image, self.candidates.boxes
        return labels.mask_ignored_boxes(concept, row_labels, image, boxes)

    def labelled(self, labels: Labels, concepts: Sequence[Concept]) -> tuple[Candidates, Ints]:
        """Candidates and their labels (concepts, rows). If few rows have any, only those."""
        row_labels = np.stack([self.get_concept_labels(labels, concept) for concept in concepts])
        used = np.flatnonzero(row_labels.any(axis=0))
        if 0 < len(used) < len(self.candidates) / 4:
            return self.candidates[used], np.ascontiguousarray(row_labels[:, used])
        return self.candidates, row_labels


def same_image(image_a: Ints, image_b: Ints) -> tuple[Ints, Ints]:
    """All pairs of positions in the two arrays that hold the same image, in order of the first."""
    order = np.argsort(image_b, kind="stable")
    sizes = np.bincount(image_b, minlength=image_a.max(initial=0) + 1)
    shared = np.flatnonzero(sizes[image_a])
    count = sizes[image_a[shared]]
    a = np.repeat(shared, count)
    within = np.arange(len(a)) - np.repeat(np.cumsum(count) - count, count)
    return a, order[(np.cumsum(sizes) - sizes)[image_a[a]] + within]
