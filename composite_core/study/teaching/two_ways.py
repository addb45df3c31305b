"""What each of a phrase's three detectors says of one photo's boxes, or of a few whole photos."""

from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Composite
from composite_core.datasets.boxes import area, pairwise_iou
from composite_core.datasets.labels import YES
from composite_core.study.queries.ranking import Ranker
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.rows import ATTRIBUTE, JOINT, OBJECT, Rows, words_of

BOXES = 4
_CONSIDERED = 50
_SAME_BOX = 0.8


@dataclass(frozen=True)
class TwoWays:
    """`labels` and `probabilities` are (3, boxes), as in `Rows`. Boxes run left to right."""

    image: Ints
    boxes: Floats
    labels: Ints
    probabilities: Floats

    @classmethod
    def of(cls, course: Course, composite: Composite) -> TwoWays:
        """The photos are chosen by labels alone: the phrase, near misses, and no tiny box."""
        rows = Rows.of(course.workspace, composite)
        thing, word, phrase = rows.labels == YES
        kinds = [phrase, thing & ~phrase, word & ~phrase, ~thing & ~word]
        if course.workspace.has_boxes:
            within = _richest_photo(rows, kinds)
            kinds = [kind & within for kind in kinds]
        there = [np.flatnonzero(kind) for kind in kinds]
        one_each_first = np.concatenate([own[:1] for own in there] + [own[1:] for own in there])
        chosen = _apart(rows, one_each_first[:_CONSIDERED])[:BOXES]
        # The trainer takes rows in the order of their folds.
        order = np.lexsort([rows.candidates.boxes[chosen, 0], rows.candidates.fold[chosen]])
        shown = rows[chosen[order]]
        trainer = Ranker.of(course.workspace, "validation").trainer
        scores = trainer.log_probabilities(words_of(composite), shown.candidates)
        return cls(shown.candidates.image, shown.candidates.boxes, shown.labels, np.exp(scores))

    def factors(self, strategy: str) -> Floats:
        """The probabilities that a strategy multiplies: (factors, boxes)."""
        return self.probabilities[[JOINT] if strategy == "joint" else [OBJECT, ATTRIBUTE]]


def _richest_photo(rows: Rows, kinds: list[Mask]) -> Mask:
    """The rows of the photo that holds the most of these kinds, the first counting most."""
    image = rows.candidates.image
    held = [np.bincount(image, kind) > 0 for kind in kinds]
    smallest = np.full(len(held[0]), np.inf)
    np.minimum.at(smallest, image, area(rows.candidates.boxes))
    return np.asarray(image == np.lexsort([smallest, *reversed(held)])[-1])


def _apart(rows: Rows, wanted: Ints) -> Ints:
    """Without those that would be drawn over an earlier one: an object can be labelled twice."""
    boxes, image = rows.candidates.boxes[wanted], rows.candidates.image[wanted]
    covers = (pairwise_iou(boxes, boxes) > _SAME_BOX) & (image[:, None] == image)
    return np.asarray(wanted[~np.tril(covers, -1).any(axis=1)])
