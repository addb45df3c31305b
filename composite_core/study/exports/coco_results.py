"""A run's truth and detections in COCO's format."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Composite
from composite_core.evaluation.matching import Truth, match
from composite_core.localization.finder import Finder
from composite_core.parallel import chunks
from composite_core.progress import track
from composite_core.study.exports.image_names import compute_image_names
from composite_core.study.pipeline.calibration import resolve_calibrations
from composite_core.study.runs import Results
from composite_core.study.workspace import Workspace

COCO_POLICIES = (
    "independent",
    "joint",
    "published_selector",
    "recommended",
    "cross_validation",
    "oracle",
)
DETECTIONS_PER_INSTANCE = 30
MIN_DETECTIONS = 500


def coco_boxes(boxes: Floats) -> list[list[float]]:
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return list(sized.astype(float).round(2).tolist())


def coco_files(workspace: Workspace, results: Results) -> Iterator[tuple[str, Any]]:
    """The categories are the composites that count in the mean, so the means agree."""
    choices = results.policies
    category = {Composite.from_key(key): number for number, key in enumerate(choices.index, 1)}
    test = workspace.in_split("test")
    images = workspace.dataset.images.assign(file_name=compute_image_names(workspace.dataset))[test]
    annotations: list[dict[str, Any]] = []
    for composite, number in category.items():
        truth = Truth.of(composite, workspace.labels, test)
        for image, box, known in zip(
            truth.image, coco_boxes(truth.boxes[:, 0]), truth.known, strict=True
        ):
            ids = {"id": len(annotations) + 1, "image_id": int(image) + 1, "category_id": number}
            annotations.append(
                ids | {"bbox": box, "area": box[2] * box[3], "iscrowd": int(not known)}
            )
    yield "truth", {
        "info": {"description": "Test photos, with a category per composite"},
        "images": [
            {"id": row.Index + 1, "source_id": row.id, "file_name": row.file_name,
             "width": row.width, "height": row.height}
            for row in images.itertuples()
        ],
        "categories": [{"id": number, "name": one.phrase} for one, number in category.items()],
        "annotations": annotations,
    }  # fmt: skip

    policies = [name for name in COCO_POLICIES if name in choices]
    files: dict[str, list[dict[str, Any]]] = {name: [] for name in policies}
    finder, strategies = workspace.finder(results.task, "test"), results.summary["strategies"]
    finder.train(list(category), strategies, workspace.progress)
    calibrations = {
        name: resolve_calibrations(workspace, results.run, results.task, list(category), name)
        for name in strategies
    }
    for batch in track(chunks(list(category), 32), "Exporting detections", workspace.progress):
        for found in finder.find(batch, strategies):
            key = found.composite.key
            instances = results.composites.loc[key, "test_instances"]
            length = max(MIN_DETECTIONS, DETECTIONS_PER_INSTANCE * instances)
            rows, scores = found.detections.ranked()
            rows, scores = rows[:length], scores[:length]
            is_counted = ~_mark_ignored_crops(workspace, finder, found.composite, rows)
            rows, scores = rows[is_counted], scores[is_counted]
            own = finder.candidates.image[rows[:, 0]] + 1, finder.candidates.boxes[rows[:, 0]]
            calibration = calibrations[found.strategy][found.composite]
            probabilities = calibration.compute_probabilities(scores).tolist()
            entries = [
                {
                    "image_id": image,
                    "category_id": category[found.composite],
                    "bbox": box,
                    "score": p,
                }
                for image, box, p in zip(
                    own[0].tolist(), coco_boxes(own[1]), probabilities, strict=True
                )
            ]
            for name in policies:
                if choices.loc[key, name] == found.strategy:
                    files[name] += entries
    yield from files.items()


def _mark_ignored_crops(
    workspace: Workspace, finder: Finder, composite: Composite, rows: Ints
) -> Mask:
    """Mark the ranked candidate `rows` that an edit made `composite` ignore.

    COCO cannot state this: a crowd box would also absorb every other detection inside it.
    """
    labels, candidates = workspace.labels, finder.candidates
    image, boxes = candidates.image[rows[:, 0]], candidates.boxes[rows]
    outcome, _ = match(image, boxes, Truth.of(composite, labels, workspace.in_split("test")))
    return np.asarray(
        outcome != labels.mask_ignored_boxes(composite.whole, outcome, image, boxes[:, 0])
    )
