"""What crops look like to the backbone: their map, and the training examples nearest to one."""

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.composites import Composite, Concept
from composite_core.datasets.boxes import union
from composite_core.datasets.labels import UNKNOWN, YES, Labels
from composite_core.datasets.tables import BOX_COLUMNS, TEST_FOLD
from composite_core.embedding import MapSettings, embed
from composite_core.study.pipeline.measuring import TARGET_COLUMNS
from composite_core.study.settings import TASKS, Task
from composite_core.study.workspace import Workspace

MAPPED = 600
NEIGHBOURS = 10


def boxes_of(rows: pd.DataFrame) -> Floats:
    """(rows, slots, 4)"""
    corners = rows.filter(BOX_COLUMNS + TARGET_COLUMNS)
    return corners.to_numpy(np.float32).reshape(len(rows), corners.shape[1] // 4, 4)


def around(rows: pd.DataFrame) -> Floats:
    """Each row's box, or the box around its pair."""
    boxes = boxes_of(rows)
    return union(boxes[:, 0], boxes[:, -1])


def outcome_map(workspace: Workspace, task: Task, rows: pd.DataFrame) -> pd.DataFrame:
    """id, x and y for the rows, or for a sample of MAPPED."""
    if rows.empty:
        return rows[["id"]].assign(x=0.0, y=0.0)
    rows = rows.sort_values("id").head(MAPPED)
    x, y = embed(_features(workspace, task, rows, around(rows)), MapSettings("tsne")).T
    return rows[["id"]].assign(x=x, y=y)


def neighbours(workspace: Workspace, labels: Labels, task: Task, row: pd.DataFrame) -> pd.DataFrame:
    """For each box of one row, the most similar regions, each from another training photo.

    `seen_as` gives today's `labels` for the composite's words, and `labelled` whether they hold.
    """
    composite, boxes = Composite.from_key(row["composite"].item()), boxes_of(row)[0]
    known, regions = workspace.labels, workspace.dataset.regions
    at = pd.Index(labels.dataset.regions["id"]).get_indexer(regions["id"])
    elsewhere = (known.fold[known.image] != TEST_FOLD) & (regions["image"] != row["image"].item())
    others = np.flatnonzero(elsewhere & (at >= 0))
    plain = TASKS["region_attribute"] if task.localize else task
    own = _features(workspace, task, pd.concat([row] * len(boxes)), boxes)
    likeness = own @ workspace.truth_features(plain, Concept(), others).T
    ranked = others[np.argsort(-likeness, axis=1)]
    firsts = [own[~pd.Index(known.image[own]).duplicated()] for own in ranked]
    nearest = at[np.array(firsts)[:, : NEIGHBOURS // len(boxes)]]
    rows = labels.dataset.regions.iloc[nearest.ravel()]
    ends = zip((composite.object, composite.target), nearest, strict=False)
    agrees = np.concatenate([labels.of(Concept(name))[near] == YES for name, near in ends])
    text = rows["object"].to_numpy(object)
    for word in composite.attributes:
        status = labels.of(Concept(attributes=(word,)))[nearest.ravel()]
        cases = [status == YES, status == UNKNOWN]
        text = text + np.select(cases, [f", {word}", f", {word} unknown"], f", not {word}")
        agrees &= status == YES
    return rows[["id", "image", *BOX_COLUMNS]].assign(seen_as=text, labelled=agrees)


def _features(workspace: Workspace, task: Task, rows: pd.DataFrame, boxes: Floats) -> Floats:
    if vectors := workspace.dataset.vectors:
        return vectors[rows["region" if vectors.describe == "regions" else "image"]]
    positions = pd.Index(workspace.dataset.images["id"]).get_indexer(rows["image"])
    if task.whole_photos:
        candidates = workspace.candidates(task)
        return candidates.features[np.argsort(candidates.image)[positions]]
    at = pd.Index(workspace.dataset.regions["id"]).get_indexer(rows["region"])
    if not task.localize and (at >= 0).all():
        return workspace.truth_features(task, Concept(), at)
    groups = pd.Series(positions).groupby(positions).indices
    parts = [
        workspace.extractor.regions(workspace.photos[at], boxes[own]) for at, own in groups.items()
    ]
    return np.concatenate(parts)[np.argsort(np.concatenate([*groups.values()]))]
