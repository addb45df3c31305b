import numpy as np
import pytest

from composite_core.datasets.labels import NO, UNKNOWN, YES
from composite_core.evaluation.matching import Truth, match
from composite_core.evaluation.precision import average_precision
from tests.references import coco_ap


def coco_box(box):
    return [*box[:2], *(box[2:] - box[:2])]


@pytest.mark.parametrize("seed", range(12))
def test_detection_ap_with_unknown_instances_equals_pycocotools(seed):
    random = np.random.default_rng(seed)
    corners = 60 * random.random((30, 2))
    true = np.hstack([corners, corners + 30 + 30 * random.random((30, 2))])
    truth = Truth(
        np.arange(30), random.integers(8, size=30), true[:, None], random.random(30) < 0.8
    )
    source = random.integers(30, size=90)
    boxes, image = true[source] + random.uniform(-13, 13, (90, 4)), truth.image[source]
    scores = np.linspace(1, 0.1, 90)

    outcome, _ = match(image, boxes[:, None], truth)
    seen = outcome != UNKNOWN
    positives = np.array([truth.known.sum()], float)
    ours = average_precision(
        scores[seen], outcome[seen] == YES, image[seen], np.ones((8, 1)), positives, True
    )

    annotations = [
        {"id": n + 1, "image_id": int(truth.image[n]), "category_id": 1, "bbox": coco_box(true[n]),
         "area": 1, "iscrowd": int(not truth.known[n])}
        for n in range(30)
    ]  # fmt: skip
    dataset = {
        "images": [{"id": n} for n in range(8)],
        "categories": [{"id": 1}],
        "annotations": annotations,
    }
    results = [
        {"image_id": int(own), "category_id": 1, "bbox": coco_box(box), "score": score}
        for own, box, score in zip(image, boxes, scores, strict=True)
    ]
    assert ours[0] == pytest.approx(coco_ap(dataset, results), abs=2e-3)


def test_a_pair_is_right_once_and_only_with_both_boxes():
    left, right, elsewhere = [0, 0, 10, 10], [20, 0, 30, 10], [50, 50, 60, 60]
    truth = Truth(np.zeros(1), np.zeros(1, int), np.float32([[left, right]]), np.ones(1, bool))
    pairs = np.float32([[left, elsewhere], [right, left], [left, right], [left, right]])
    assert match(np.zeros(4, int), pairs, truth)[0].tolist() == [NO, NO, YES, NO]
