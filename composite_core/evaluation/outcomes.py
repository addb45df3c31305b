"""One outcome for every detection and every true instance of a composite.

Detections are matched in order of score. One that takes no instance, and lies on nothing unknown,
meets TIDE's tests in TIDE's order: loose box, wrong words, duplicate, background, and else both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Composite, Concept
from composite_core.datasets.boxes import iou
from composite_core.datasets.labels import NO, UNKNOWN, YES, Labels
from composite_core.detectors.examples import same_image
from composite_core.evaluation.kinds import CODES, GROUPS
from composite_core.evaluation.matching import MATCH_IOU, Truth, match

BACKGROUND_IOU = 0.1


@dataclass(frozen=True)
class Detections:
    """Best first. `boxes` is (n, slots, 4). Where true regions are ranked, `region` has them."""

    image: Ints
    boxes: Floats
    score: Floats
    region: Ints | None = None


@dataclass(frozen=True)
class Instances:
    """`regions` is (instances, slots). `detection` found it, or would if it were fixed, or is -1.

    `score` is that of the detection which would find it, even if that is another class's.
    """

    regions: Ints
    kind: Ints
    detection: Ints
    score: Floats


@dataclass(frozen=True)
class Diagnosis:
    """`kind` holds `CODES`. `regions` (n, slots) are the true regions under the boxes, or -1."""

    composite: Composite
    detections: Detections
    kind: Ints
    regions: Ints
    instances: Instances
    localized: bool

    @property
    def right(self) -> Mask:
        return np.isin(self.kind, [CODES["right"], CODES["late"]])


def places(kind: Ints) -> Ints:
    """Each detection's place, from 0, among those that count."""
    counted = kind != CODES["unknown"]
    return np.asarray(np.cumsum(counted) - counted)


def diagnose_boxes(
    composite: Composite, found: Detections, labels: Labels, images: Mask, proposed: Mask
) -> Diagnosis:
    """`images` marks the split, and `proposed` the regions that some proposal fits."""
    truth = Truth.of(composite, labels, images)
    outcome, taken = match(found.image, found.boxes, truth)
    outcome = labels.mask_ignored_boxes(composite.whole, outcome, found.image, found.boxes[:, 0])
    members = labels.members(composite.whole)[truth.position]
    detection, instance = same_image(found.image, truth.image)
    fits = iou(found.boxes[detection], truth.boxes[instance]).min(axis=1) * truth.known[instance]
    aimed, fit = _best(len(found.image), detection, instance, fits)
    regions, touch, words = _under(composite, found, labels)
    on_instance = fit >= MATCH_IOU
    # One of several objects under a box may be another thing. A pair has no such second reading.
    on_other = (regions >= 0).all(axis=1) & ~(on_instance & composite.is_triplet)
    tests = {
        "right": outcome == YES,
        "unknown": outcome == UNKNOWN,
        "loose": (fit >= BACKGROUND_IOU) & ~on_instance,
        "words": on_other,
        "duplicate": on_instance,
        "background": touch <= BACKGROUND_IOU,
    }
    choices = [words if name == "words" else CODES[name] for name in tests]
    kind = np.select(list(tests.values()), choices, CODES["both"])
    aimed = np.where(taken >= 0, taken, aimed)
    own = np.isin(kind, [CODES["right"], CODES["duplicate"]])
    regions[own] = members[aimed[own]]
    if not composite.is_triplet:
        regions[kind == CODES["loose"]] = -1
    finder = np.full(len(members), -1)
    for name in ("loose", "right"):
        rows = np.flatnonzero(kind == CODES[name])
        reached, first = np.unique(aimed[rows], return_index=True)
        finder[reached] = rows[first]
    members, finder = members[truth.known], finder[truth.known]
    missing = np.where(proposed[members].all(axis=1), CODES["missed"], CODES["unproposed"])
    return _diagnosis(composite, found, kind, regions, members, finder, missing, localized=True)


def diagnose_ranking(
    composite: Composite, found: Detections, labels: Labels, images: Mask
) -> Diagnosis:
    """For true regions or whole photos. A photo is judged by its region that fits best."""
    status = labels.of(composite.whole)
    words, fitness = _words(composite, labels)
    ranked: Ints = np.flatnonzero(images[labels.image])
    region = found.region
    if region is None:
        best, _ = _best(
            len(images), labels.image[ranked], ranked, (4 * status + fitness + 5)[ranked]
        )
        ranked, region = best[best >= 0], best[found.image]
    kinds = np.select([status == YES, status == UNKNOWN], [CODES["right"], CODES["unknown"]], words)
    kind = np.append(kinds, CODES["background"])[region]
    outcome = labels.mask_ignored_boxes(
        composite.whole, np.append(status, NO)[region], found.image, found.boxes[:, 0]
    )
    kind[outcome == UNKNOWN] = CODES["unknown"]
    members = ranked[status[ranked] == YES]
    finder = np.full(len(status) + 1, -1)
    finder[region] = np.arange(len(region))
    missing = np.full(len(members), CODES["missed"])
    return _diagnosis(
        composite, found, kind, region[:, None], members[:, None], finder[members], missing, False
    )


def credit_other_classes(diagnoses: Sequence[Diagnosis], regions: int) -> list[Diagnosis]:
    """For one-word classes, which exclude each other: as in TIDE, an instance that was found under
    the wrong name is not missed. Phrases overlap, so they take no part in this.
    """
    best = np.full(regions, -np.inf)
    for one in diagnoses:
        misnamed = np.isin(one.kind, [CODES[name] for name in GROUPS["Cls"]])
        np.maximum.at(best, one.regions[misnamed, 0], one.detections.score[misnamed])

    def credited(own: Instances) -> Instances:
        offer = best[own.regions[:, 0]]
        better = (offer > own.score) & ~np.isin(own.kind, [CODES["right"], CODES["late"]])
        return Instances(
            own.regions,
            np.where(better, CODES["wrong_object"], own.kind),
            np.where(better, -1, own.detection),
            np.where(better, offer, own.score),
        )

    return [replace(one, instances=credited(one.instances)) for one in diagnoses]


def _diagnosis(
    composite: Composite,
    found: Detections,
    kind: Ints,
    regions: Ints,
    members: Ints,
    finder: Ints,
    missing: Ints,
    localized: bool,
) -> Diagnosis:
    """A perfect ranking has its N instances in the first N places. One further down is late."""
    kind = np.where((kind == CODES["right"]) & (places(kind) >= len(members)), CODES["late"], kind)
    own = np.where(finder >= 0, np.append(kind, 0)[finder], missing)
    instances = Instances(members, own, finder, np.append(found.score, -np.inf)[finder])
    return Diagnosis(composite, found, kind, regions, instances, localized)


def _words(composite: Composite, labels: Labels) -> tuple[Ints, Ints]:
    """For each region: the error of taking it for the composite, and how near it comes, 0 to 2."""
    named = labels.of(Concept(composite.object)) != NO
    marked = labels.of(Concept(attributes=composite.attributes)) == YES
    fitness = np.where(named, 2, marked)
    codes = np.array([CODES["wrong_words"], CODES["wrong_object"], CODES["wrong_attribute"]])
    return codes[fitness], fitness


def _under(composite: Composite, found: Detections, labels: Labels) -> tuple[Ints, Floats, Ints]:
    """The regions that the boxes fit, how much the worse box touches any, and the wrong word."""
    count = len(found.image)
    usable = np.flatnonzero(~labels.ignored)
    detection, region = same_image(found.image, labels.image[usable])
    region = usable[region]
    true = labels.boxes.take(region, axis=0)
    overlaps = [iou(boxes.take(detection, axis=0), true) for boxes in found.boxes.swapaxes(0, 1)]
    touch = np.zeros((len(overlaps), count), overlaps[0].dtype)
    for own, overlap in zip(touch, overlaps, strict=True):
        np.maximum.at(own, detection, overlap)

    def fitted(slot: int, preference: Ints, allowed: Mask | bool = True) -> Ints:
        near = np.flatnonzero((overlaps[slot] >= MATCH_IOU) & allowed)
        value = preference[region[near]] + overlaps[slot][near]
        return _best(count, detection[near], region[near], value)[0]

    if composite.is_triplet:
        named = [labels.of(Concept(name)) == YES for name in (composite.object, composite.target)]
        regions = np.column_stack([fitted(slot, named[slot].astype(int)) for slot in (0, 1)])
        names = ("wrong_words", "wrong_subject", "wrong_object", "wrong_relation")
        words = np.array([CODES[name] for name in names])
        words = words[2 * named[0][regions[:, 0]] + named[1][regions[:, 1]]]
    else:
        errors, fitness = _words(composite, labels)
        regions = fitted(0, fitness, labels.of(composite.whole)[region] != YES)[:, None]
        words = errors[regions[:, 0]]
    return regions, touch.min(axis=0).astype(float), words


def _best(count: int, owner: Ints, choice: Ints, value: Floats | Ints) -> tuple[Ints, Floats]:
    """For each of `count` owners, its choice of highest positive value or -1, and that value."""
    best, chosen = np.zeros(count), np.full(count, -1)
    np.maximum.at(best, owner, value.astype(float))
    winners = (value == best[owner]) & (value > 0)
    chosen[owner[winners]] = choice[winners]
    return chosen, best
