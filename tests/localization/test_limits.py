"""Crowded images keep their detections, up to COCO's 100."""

from types import SimpleNamespace

import numpy as np
import pytest

from composite_core.composites import Composite
from composite_core.datasets.labels import YES
from composite_core.evaluation.matching import Truth, match
from composite_core.evaluation.precision import average_precision
from composite_core.features.candidates import Candidates
from composite_core.localization.finder import Finder
from tests.references import coco_ap

TRIPLET = Composite("person", predicate="on", target="horse")


def create_candidates(image_count, box_count):
    """Return disjoint unit boxes in a row. The left edge of a box is its index in the image."""
    image = np.repeat(np.arange(image_count), box_count)
    left = np.tile(np.arange(box_count, dtype=np.float32), image_count)
    boxes = np.column_stack([left, 0 * left, left + 1, 0 * left + 1])
    return Candidates(image, 0 * image, boxes, 0 * left, boxes)


def detect(candidates, composite, scores, score_layout=None, strategy="independent"):
    """Return the ranked rows and log scores, given each object's log `scores`."""
    trainer = SimpleNamespace(
        log_probabilities=lambda concepts, _: [
            scores[concept.object].astype(np.float32) for concept in concepts
        ],
        detectors=lambda concepts: np.ones((len(concepts), 4, 2), np.float32),
    )
    spatial = SimpleNamespace(
        log_probability=lambda _, subjects, objects, fold: score_layout(subjects, objects)
    )
    extractor = SimpleNamespace(regions=lambda _, boxes: boxes[:, :1] - boxes[:, 2:3])
    images = [None] * len(candidates.image_rows)
    finder = Finder(candidates, True, trainer, trainer, spatial, extractor, images)
    (prediction,) = finder.find([composite], [strategy])
    return prediction.detections.ranked()


def compute_ap(candidates, rows, scores, true_rows):
    true_image, image = candidates.image[true_rows[:, 0]], candidates.image[rows[:, 0]]
    is_known = np.ones(len(true_rows), bool)
    truth = Truth(true_rows[:, 0], true_image, candidates.boxes[true_rows], is_known)
    outcome, _ = match(image, candidates.boxes[rows], truth)
    weights, positives = np.ones((len(candidates.image_rows), 1)), np.array([is_known.sum()], float)
    return average_precision(scores, outcome == YES, image, weights, positives, True)[0]


@pytest.mark.parametrize(("instance_count", "noise"), [(40, 0.01), (40, 3.0), (130, 0.01)])
def test_ap_equals_pycocotools_on_all_candidates(instance_count, noise):
    candidates = create_candidates(3, 150)
    is_true = candidates.boxes[:, 0] < instance_count
    scores = np.where(is_true, 0, -1) - noise * np.random.default_rng(0).random(len(candidates))
    rows, ranked_scores = detect(candidates, Composite("person"), {"person": scores})

    results = [
        {"image_id": int(image), "category_id": 1, "bbox": [float(left), 0, 1, 1], "score": score}
        for image, left, score in zip(candidates.image, candidates.boxes[:, 0], scores, strict=True)
    ]
    dataset = {
        "images": [{"id": image} for image in range(3)],
        "categories": [{"id": 1}],
        "annotations": [
            results[row] | {"id": int(row) + 1, "area": 1, "iscrowd": 0}
            for row in np.flatnonzero(is_true)
        ],
    }
    actual = compute_ap(candidates, rows, ranked_scores, np.flatnonzero(is_true)[:, None])
    assert actual == pytest.approx(coco_ap(dataset, results), abs=1e-4)


def test_confident_boxes_are_kept_when_they_exceed_a_tenth_of_all_candidates():
    candidates = create_candidates(2000, 40)
    is_true = candidates.boxes[:, 0] < 15
    scores = np.where(is_true, 0, -20) - np.random.default_rng(0).random(len(candidates))
    rows, ranked_scores = detect(candidates, Composite("person"), {"person": scores})
    assert len(rows) == is_true.sum()
    assert compute_ap(candidates, rows, ranked_scores, np.argwhere(is_true)) == pytest.approx(1)


@pytest.mark.parametrize("strategy", ["independent", "union_box"])
@pytest.mark.parametrize(
    ("image_count", "crowded_image_count", "instance_count", "score_offset"),
    [
        pytest.param(1, 1, 40, -10, id="one crowded image"),
        pytest.param(900, 900, 3, 0, id="several pairs in every image"),
        pytest.param(900, 900, 20, 0, id="several batches of pairs", marks=pytest.mark.slow),
        pytest.param(100, 2, 40, -10, id="rare triplet with low scores"),
    ],
)
def test_perfect_pairs_have_an_ap_of_one(
    image_count, crowded_image_count, instance_count, score_offset, strategy
):
    candidates = create_candidates(image_count, 2 * instance_count)
    is_crowded, is_even = candidates.image < crowded_image_count, candidates.boxes[:, 0] % 2 == 0
    offset = score_offset - np.random.default_rng(0).random(len(candidates))
    scores = {
        "person": np.where(is_crowded & is_even, 0, -20) + offset,
        "horse": np.where(is_crowded & ~is_even, 0, -20) + offset,
    }

    def score_layout(subjects, objects):
        return np.where(objects[..., 0] == subjects[..., 0] + 1, 0, -10).astype(np.float32)

    rows, ranked_scores = detect(candidates, TRIPLET, scores, score_layout, strategy)
    true_rows = np.argwhere(is_crowded & is_even) + np.array([0, 1])
    assert np.bincount(candidates.image[rows[:, 0]]).max() <= 100
    assert {*map(tuple, true_rows)} <= {*map(tuple, rows)}
    if strategy == "independent":
        assert compute_ap(candidates, rows, ranked_scores, true_rows) == pytest.approx(1)


def test_an_image_with_one_box_has_no_pairs():
    scores = {"person": np.zeros(1), "horse": np.zeros(1)}
    rows, _ = detect(create_candidates(1, 1), TRIPLET, scores, lambda *_: 0)
    assert len(rows) == 0
