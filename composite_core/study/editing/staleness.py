"""Which composites would be measured differently under other labels."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from composite_core.arrays import Floats, Mask
from composite_core.composites import STRATEGIES, Composite, Concept, strategy_names
from composite_core.datasets.labels import NO, Labels
from composite_core.datasets.tables import TEST_FOLD
from composite_core.study.settings import Task

_EVERY_REGION = Concept()
_EVERY_RELATION = Concept(role="union")


def affected(before: Labels, after: Labels, task: Task, keys: Iterable[str]) -> set[str]:
    """The composites, by key, with a detector that learns otherwise, or with other instances."""

    @cache
    def differs(concept: Concept, with_test: bool = False) -> bool:
        images = (after.fold != TEST_FOLD) | with_test
        first, second = (_examples(labels, concept, images) for labels in (before, after))
        return not np.array_equal(first, second)

    # Every detector learns from every training box, and union detectors from every relation.
    if differs(_EVERY_REGION, task.true_boxes) or (task.triplets and differs(_EVERY_RELATION)):
        return set(keys)

    def is_affected(composite: Composite) -> bool:
        strategies = (STRATEGIES[name] for name in strategy_names(task.triplets))
        factors = (factor for one in strategies for factor in one.factors(composite))
        return differs(composite.whole, True) or any(differs(one.concept) for one in factors)

    return {key for key in keys if is_affected(Composite.from_key(key))}


def relabelled(before: Labels, after: Labels, composite: Composite, images: Mask) -> bool:
    """Whether what counts as right differs in these images."""
    first, second = (_examples(labels, composite.whole, images) for labels in (before, after))
    return not np.array_equal(first, second)


def _examples(labels: Labels, concept: Concept, images: Mask) -> Floats:
    """Photo, boxes and label of all that is not a negative. Positions shift with added boxes."""
    members = labels.members(concept)
    every = concept in (_EVERY_REGION, _EVERY_RELATION)
    status = np.zeros(len(members)) if every else labels.of(concept)
    members, status = members[status != NO], status[status != NO]
    image = labels.image[members[:, 0]]
    rows = np.column_stack([image, *labels.boxes[members.T], status])
    ignored_images, ignored_boxes = labels.get_ignored_boxes(concept)
    ignored_rows = np.column_stack([ignored_images, ignored_boxes])[images[ignored_images]]
    return np.concatenate([rows[images[image]].ravel(), ignored_rows.ravel()])
