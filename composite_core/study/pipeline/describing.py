"""What the training examples alone say of each composite: counts, statistics, learnability."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from composite_core.composites import Composite, Concept
from composite_core.datasets.boxes import area, union
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.parallel import in_threads
from composite_core.progress import track
from composite_core.selection import merging
from composite_core.selection.statistics import STATISTICS, set_statistics
from composite_core.study.settings import Task
from composite_core.study.workspace import Workspace


def describe(
    workspace: Workspace, task: Task, composites: Sequence[Composite]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables by composite key: its words, counts and a typical example, and its statistics."""
    labels = workspace.labels
    image_ids = workspace.dataset.images["id"].to_numpy(object)

    def one_set(concept: Concept) -> tuple[Any, merging.Summary, dict[str, Any]]:
        positions = labels.training_examples(concept)
        features = workspace.truth_features(task, concept, positions)
        summary = merging.summarize(features)
        regions = labels.members(concept)[positions]
        images = labels.image[regions[:, 0]]
        boxes = union(labels.boxes[regions[:, 0]], labels.boxes[regions[:, -1]])
        # The example nearest the mean, among those large enough to make a good thumbnail.
        typical = np.argmax(features @ summary.mean - (area(boxes) < np.median(area(boxes))))
        facts = {
            "examples": len(positions),
            "images": len(np.unique(images)),
            "example_image": image_ids[images[typical]],
        } | dict(zip(BOX_COLUMNS, boxes[typical], strict=True))
        return set_statistics(features), summary, facts

    concepts = sorted({part for composite in composites for part in composite.parts.values()})
    for concept in composites[0].parts.values():  # Features are made once, before the threads.
        workspace.truth_features(task, concept, np.empty(0, int))
    steps = track(concepts, "Measuring the examples", workspace.progress)
    sets = dict(zip(steps, in_threads(one_set, concepts), strict=True))

    def row(composite: Composite) -> dict[str, Any]:
        words = {"phrase": composite.phrase, "object": composite.object}
        if composite.is_triplet:
            words |= {"predicate": composite.predicate, "target": composite.target}
            return words | sets[composite.whole][2]
        first, second, joint = (sets[part][1] for part in composite.parts.values())
        return {
            **words,
            "attribute": composite.attributes[0],
            **sets[composite.whole][2],
            "separation_object": merging.separation(joint, first),
            "separation_attribute": merging.separation(joint, second),
            "spread": merging.spread(joint),
            "merge_gain": merging.merge_gain(first, second, joint),
        }

    index = pd.Index([composite.key for composite in composites], name="composite")
    columns = [f"{part}.{name}" for part in composites[0].parts for name in STATISTICS]
    values = [np.concatenate([sets[part][0] for part in one.parts.values()]) for one in composites]
    return pd.DataFrame(map(row, composites), index), pd.DataFrame(values, index, columns)
