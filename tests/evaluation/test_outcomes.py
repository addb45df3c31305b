import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from composite_core.composites import Composite
from composite_core.datasets.labels import YES, Labels
from composite_core.datasets.tables import BOX_COLUMNS, Dataset
from composite_core.evaluation.kinds import CODES, ERRORS, GROUPS, KINDS
from composite_core.evaluation.outcomes import (
    Detections,
    credit_other_classes,
    diagnose_boxes,
    diagnose_ranking,
)
from composite_core.evaluation.prices import fixed_ap, prices
from composite_core.study.analysis.breakdown import Breakdown

WOOD_CHAIR = Composite("chair", ("wood",))
RIDING = Composite("person", predicate="on", target="horse")
NAMES = ["chair", "person", "horse"]


def labels_of(regions, attributes=(), relations=(), images=1):
    """`regions` are (image, object, box). Attributes and relations give regions by position."""
    table = pd.DataFrame(
        [(str(n), str(image), name, *box, False) for n, (image, name, box) in enumerate(regions)],
        columns=["id", "image", "object", *BOX_COLUMNS, "ignore"],
    )
    return Labels(
        Dataset(
            pd.DataFrame({"id": map(str, range(images)), "fold": 0}),
            table,
            pd.DataFrame(attributes, columns=["region", "attribute", "label"]).astype("str"),
            pd.DataFrame(relations, columns=["subject", "predicate", "object"]).astype("str"),
        )
    )


def at(place, shift=0):
    return (100 * place + shift, 0, 100 * place + 50 + shift, 50)


def diagnose(composite, boxes, labels, proposed=None):
    boxes = np.array(boxes, np.float32).reshape(-1, 1 + composite.is_triplet, 4)
    found = Detections(np.zeros(len(boxes), int), boxes, -np.arange(len(boxes), dtype=float))
    proposed = np.ones(len(labels.image), bool) if proposed is None else proposed
    return diagnose_boxes(composite, found, labels, np.ones(1, bool), proposed)


def names(codes):
    return [list(KINDS)[code] for code in codes]


def test_each_box_gets_the_outcome_that_names_its_fault():
    objects = ["chair", "chair", "table", "table", "chair", "chair", "chair", "chair", "chair"]
    wood = [(n, "wood", "yes") for n in (0, 2, 5, 6, 7, 8)] + [(4, "wood", "unknown")]
    labels = labels_of([(0, name, at(n)) for n, name in enumerate(objects)], wood)
    expected = [
        (at(0), "right"),
        (at(0, 2), "duplicate"),
        (at(1), "wrong_attribute"),
        (at(2), "wrong_object"),
        (at(3), "wrong_words"),
        (at(4), "unknown"),
        (at(5, 30), "loose"),
        (at(3, 30), "both"),
        (at(20), "background"),
        (at(8), "late"),
    ]
    found = diagnose(WOOD_CHAIR, [box for box, _ in expected], labels, np.arange(9) != 7)
    assert names(found.kind) == [name for _, name in expected]
    assert names(found.instances.kind) == ["right", "loose", "missed", "unproposed", "late"]


def test_each_pair_gets_the_outcome_that_names_its_fault():
    objects = ["person", "horse", "person", "dog", "cow"]
    labels = labels_of([(0, name, at(n)) for n, name in enumerate(objects)], [], [(0, "on", 1)])
    expected = [
        (at(0), at(1), "right"),
        (at(0, 2), at(1), "duplicate"),
        (at(0), at(1, 30), "loose"),
        (at(2), at(1), "wrong_relation"),
        (at(3), at(1), "wrong_subject"),
        (at(0), at(4), "wrong_object"),
        (at(3), at(4), "wrong_words"),
        (at(2), at(4, 30), "both"),
        (at(0), at(9), "background"),
    ]
    found = diagnose(RIDING, [pair for *pair, _ in expected], labels)
    assert names(found.kind) == [name for *_, name in expected]


def test_a_photo_is_judged_by_its_best_region():
    regions = [(0, "table"), (0, "chair"), (1, "table"), (1, "chair"), (2, "table"), (4, "chair")]
    wood = [(n, "wood", "yes") for n in (1, 2, 4, 5)]
    labels = labels_of([(*one, at(0)) for one in regions], wood, images=5)
    found = Detections(np.arange(4), np.zeros((4, 1, 4)), -np.arange(4.0))
    own = diagnose_ranking(WOOD_CHAIR, found, labels, np.ones(5, bool))
    assert names(own.kind) == ["right", "wrong_attribute", "wrong_object", "background"]
    assert names(own.instances.kind) == ["right", "missed"]


def random_scene(seed, images=6, regions=23, detections=60):
    random = np.random.default_rng(seed)
    corner = random.uniform(0, 150, (regions, 2))
    boxes = np.hstack([corner, corner + random.uniform(30, 70, (regions, 2))]).astype(np.float32)
    image = random.integers(images, size=regions)
    objects = [NAMES[n % 3] for n in range(regions)]
    attributes = [(n, "wood", random.choice(["yes", "unknown"])) for n in range(0, regions, 2)]
    pairs = [
        (a, b) for a in range(regions) for b in range(regions) if a != b and image[a] == image[b]
    ]
    related = [(a, "on", b) for a, b in pairs if random.random() < 0.5]
    labels = labels_of(zip(image, objects, boxes, strict=True), attributes, related, images)

    def found(slots):
        near = np.array(pairs)[random.integers(len(pairs), size=detections), :slots]
        shift = random.normal(size=(*near.shape, 2)) * random.choice([3, 25], (*near.shape, 1))
        moved = (boxes[near] + np.tile(shift, 2)).astype(np.float32)
        return Detections(image[near[:, 0]], moved, np.sort(random.random(detections))[::-1])

    return labels, found


@pytest.mark.slow
@given(st.integers(0, 10**6), st.sampled_from([WOOD_CHAIR, RIDING]), st.integers(0, 80))
def test_the_outcomes_add_up(seed, composite, detections):
    labels, make = random_scene(seed, detections=detections)
    found = make(1 + composite.is_triplet)
    own = diagnose_boxes(composite, found, labels, np.ones(6, bool), np.arange(23) % 4 > 0)
    whole = Breakdown.of([("joint", own)], labels, 1, everything=True)
    rows, instances = whole.rows, (labels.of(composite.whole) == YES).sum()
    counts = rows["outcome"].value_counts().reindex(list(KINDS), fill_value=0)
    assert counts.drop(GROUPS["Miss"]).sum() == detections
    reached = ((rows["outcome"] == "loose") & (rows["instance"] != "")).sum()
    assert counts[["right", "late", *GROUPS["Miss"]]].sum() + reached == instances
    assert (rows["instance"] != "").sum() == instances
    assert whole.summary["count"].sum() == len(rows) == rows["id"].nunique()
    if counts[["right", "late"]].sum() + reached:
        assert fixed_ap(own, ERRORS) == pytest.approx(1)
    short = Breakdown.of([("joint", own)], labels, 1, everything=False).rows
    assert (short["instance"] != "").sum() == instances
    assert short["mistake"].sum() == rows["mistake"].sum()


@pytest.mark.parametrize("seed", range(8))
def test_tidecv_agrees_on_one_word_classes(seed):
    # It is installed apart from the requirements, since its own would replace our OpenCV.
    tidecv = pytest.importorskip("tidecv", reason="pip install --no-deps tidecv")
    labels, make = random_scene(seed, regions=39, detections=25)
    found = {name: make(1) for name in NAMES}
    truth, predicted = tidecv.Data("truth"), tidecv.Data("predicted")

    def sized(box):
        return [*map(float, box[:2]), *map(float, box[2:] - box[:2])]

    for name, regions in labels.objects.items():
        for region in regions:
            truth.add_ground_truth(
                labels.image[region], NAMES.index(name), sized(labels.boxes[region])
            )
        for image, (box,), score in zip(*list(vars(found[name]).values())[:3], strict=True):
            predicted.add_detection(image, NAMES.index(name), score, sized(box))
    run = tidecv.TIDE().evaluate(truth, predicted, mode=tidecv.TIDE.BOX)

    everywhere = np.ones(6, bool), np.ones(39, bool)
    own = [diagnose_boxes(Composite(name), found[name], labels, *everywhere) for name in NAMES]
    own = credit_other_classes(own, 39)
    counts = {kind.short_name: count for kind, count in run.count_errors().items()}
    for group, kinds in GROUPS.items():
        codes = [one.instances.kind if group == "Miss" else one.kind for one in own]
        assert np.isin(np.concatenate(codes), [CODES[k] for k in kinds]).sum() == counts[group]
    assert 100 * np.mean([fixed_ap(one) for one in own]) == pytest.approx(run.ap)
    ours = pd.DataFrame([prices(one, GROUPS) for one in own]).mean().clip(lower=0) * 100
    theirs = {kind.short_name: price for kind, price in run.fix_main_errors().items()}
    assert ours.to_dict() == pytest.approx(theirs, abs=1e-6)
    assert min(theirs["Cls"], theirs["Loc"], theirs["Miss"]) > 0
