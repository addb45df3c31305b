"""Which detections are right, by COCO's rules."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Composite
from composite_core.datasets.boxes import area, iou
from composite_core.datasets.labels import NO, UNKNOWN, YES, Labels
from composite_core.detectors.examples import Examples, same_image
from composite_core.features.candidates import Candidates

MATCH_IOU = 0.5


@dataclass(frozen=True)
class Truth:
    """A composite's instances in some images: `boxes` is (instances, slots, 4).

    An instance that is not `known` may or may not be one. `position` is its region or relation.
    """

    position: Ints
    image: Ints
    boxes: Floats
    known: Mask

    @classmethod
    def of(cls, composite: Composite, labels: Labels, images: Mask) -> Truth:
        status, members = labels.of(composite.whole), labels.members(composite.whole)
        position = np.flatnonzero(status != NO)
        position = position[images[labels.image[members[position, 0]]]]
        regions = members[position]
        image = labels.image[regions[:, 0]]
        return cls(position, image, labels.boxes[regions], status[position] == YES)


def match(image: Ints, boxes: Floats, truth: Truth) -> tuple[Ints, Ints]:
    """For detections (n, slots, 4), best first: YES, NO or UNKNOWN, and the instance taken or -1.

    A detection takes the free instance that it fits best, if all its boxes reach MATCH_IOU.
    Failing that, it is UNKNOWN if it lies mostly within an instance that is not known.
    """
    detection, instance = same_image(image, truth.image)
    found, true = boxes[detection], truth.boxes[instance]
    overlap = iou(found, true)
    known = truth.known[instance]
    fit = overlap.min(axis=1, initial=1)
    near = known & (fit >= MATCH_IOU)
    taken = _take(detection[near], instance[near], fit[near], len(image), len(truth.image))
    inside = overlap * (area(found) + area(true)) / (1 + overlap) / area(found)
    outcome = np.full(len(image), NO, np.int8)
    outcome[detection[~known & (inside >= MATCH_IOU).all(axis=1)]] = UNKNOWN
    outcome[taken >= 0] = YES
    return outcome, taken


@njit(cache=True, nogil=True)
def _take(detection: Ints, instance: Ints, fit: Floats, detections: int, instances: int) -> Ints:
    taken, free = np.full(detections, -1), np.ones(instances, np.bool_)
    best = 0.0
    for n in range(len(detection)):
        mine = detection[n]
        if free[instance[n]] and (taken[mine] < 0 or fit[n] > best):
            taken[mine], best = instance[n], fit[n]
        if taken[mine] >= 0 and (n + 1 == len(detection) or detection[n + 1] != mine):
            free[taken[mine]] = False
    return taken


def coverage(proposals: Candidates, labels: Labels, images: Mask) -> float | None:
    """The share of the objects in these images that some proposal fits."""
    objects = images[labels.image] & ~labels.ignored
    links = Examples.by_overlap(proposals, labels.image[objects], labels.boxes[objects])
    covered = np.unique(links.truth[links.overlap >= MATCH_IOU])
    return len(covered) / int(objects.sum()) if objects.any() else None


def best_overlap(image: Ints, boxes: Floats, truth: Truth) -> Floats:
    """Each detection's IoU, averaged over its boxes, with the known instance that it fits best."""
    detection, instance = same_image(image, truth.image)
    overlap = iou(boxes[detection], truth.boxes[instance]).mean(axis=1) * truth.known[instance]
    best = np.zeros(len(image), overlap.dtype)
    np.maximum.at(best, detection, overlap)
    return best
