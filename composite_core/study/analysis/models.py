"""Full rankings, from one of our runs or from imported predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import STRATEGIES, Composite, Concept
from composite_core.datasets.boxes import iou
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.detectors.examples import same_image
from composite_core.evaluation.matching import MATCH_IOU
from composite_core.evaluation.outcomes import Detections
from composite_core.features.candidates import row_order
from composite_core.localization.finder import Finder, concepts_of
from composite_core.study.analysis.view import word_keys
from composite_core.study.pipeline.measuring import TARGET_COLUMNS
from composite_core.study.settings import Task
from composite_core.study.workspace import Workspace

_CONCEPTS = 72
"""Scored at once. Each batch reads every candidate's features, and keeps a score per concept."""


@dataclass(frozen=True)
class OwnModel:
    """`workspace` has the labels that the run learnt from, and `judged` those that score it."""

    workspace: Workspace
    judged: Workspace
    task: Task
    split: str

    def detections(
        self, composites: Sequence[Composite], strategy: str
    ) -> Iterator[tuple[Composite, Detections]]:
        finder, regions = self._finder, self._regions
        candidates = finder.candidates
        for batch in _batches(composites, strategy):
            for found in finder.find(batch, [strategy]):
                rows, score = found.detections.ranked()
                region = None if regions is None else regions[rows[:, 0]]
                image, boxes = candidates.image[rows[:, 0]], candidates.boxes[rows]
                yield found.composite, Detections(image, boxes, np.exp(score, dtype=float), region)

    @cached_property
    def proposed(self) -> Mask:
        candidates = self._finder.candidates
        return _fitted(self.judged.labels, candidates.image, candidates.boxes)

    def factors(
        self, composite: Composite, strategy: str, image: int, boxes: Floats, region: str
    ) -> dict[str, float]:
        """Each factor's probability for the candidates that fit these boxes best."""
        finder = self._finder.within(image)
        candidates = finder.candidates
        rows = iou(boxes[:, None], candidates.boxes).argmax(axis=1)
        if self._regions is not None:
            ranked = self._regions[self._finder.candidates.image_rows[image]]
            rows = np.flatnonzero(self.judged.dataset.regions["id"].iloc[ranked] == region)
        strategies = ["independent", strategy]
        scores = finder.concept_scores(concepts_of([composite], strategies, "first", "second"))
        found = {}
        for factor in (one for name in strategies for one in STRATEGIES[name].factors(composite)):
            if factor.slot in ("first", "second"):
                role = composite.is_triplet * (
                    " (subject)" if factor.slot == "first" else " (object)"
                )
                found[factor.concept.phrase + role] = scores[factor.concept][
                    rows[int(factor.slot == "second")]
                ]
        if composite.is_triplet:
            parts, pair = STRATEGIES["independent"].factors(composite), candidates.boxes[rows, None]
            position = finder.spatial.log_probability(parts, pair[0], pair[1], candidates.fold[:1])
            found[f"{composite.predicate} (position)"] = position[0]
        if self.task.localize:
            found["a tight box"] = candidates.log_prior[rows].sum()
        return {name: float(np.exp(value)) for name, value in found.items()}

    @cached_property
    def _regions(self) -> Ints | None:
        """The region of each candidate, where those are what is ranked."""
        if not ranks_regions(self.judged, self.task):
            return None
        labels = self.judged.labels
        order = row_order(labels.image, labels.fold)
        return order[self.judged.in_split(self.split)[labels.image[order]]]

    @cached_property
    def _finder(self) -> Finder:
        finder = self.workspace.finder(self.task, self.split)
        if not self.task.true_boxes:
            return finder
        # Boxes may have been added since the run, and its detectors must rank those too.
        return replace(finder, candidates=self.judged.finder(self.task, self.split).candidates)


@dataclass(frozen=True)
class ImportedModel:
    """`scores` is the table that `import_predictions` keeps. `max_detections` is per image."""

    scores: pd.DataFrame
    judged: Workspace
    task: Task
    split: str
    max_detections: int | None

    def detections(
        self, composites: Sequence[Composite], strategy: str
    ) -> Iterator[tuple[Composite, Detections]]:
        """Independent multiplies the words' scores, wherever one box has all of them."""
        for composite in composites:
            keys = word_keys(composite) if strategy == "independent" else [composite.key]
            rows = reduce(_multiplied, map(self._of, keys))
            rows = rows.sort_values("score", ascending=False, kind="stable")
            if self.task.localize and self.max_detections:
                rows = rows.groupby("image").head(self.max_detections)
            region = rows["region"].to_numpy() if self._scores_regions else None
            image, score = (
                rows["image"].to_numpy(np.int64),
                rows["score"].to_numpy(float, copy=True),
            )
            yield composite, Detections(image, self._boxes(rows), score, region)

    @cached_property
    def proposed(self) -> Mask:
        """Another model's proposals are not known, so all its boxes stand for them."""
        places = self._rows.drop_duplicates("place")
        boxes = self._boxes(places)
        image = np.repeat(places["image"].to_numpy(), boxes.shape[1])
        return _fitted(self.judged.labels, image, boxes.reshape(-1, 4))

    def factors(
        self, composite: Composite, strategy: str, image: int, boxes: Floats, region: str
    ) -> dict[str, float]:
        found = {}
        for key in dict.fromkeys([*word_keys(composite), composite.key]):
            rows = self._of(key)
            rows = rows[rows["image"] == image]
            if self._scores_regions:
                ids = self.judged.dataset.regions["id"].to_numpy(object)
                rows = rows[ids[rows["region"]] == region]
            fit = iou(self._boxes(rows), boxes).min(axis=1)
            if fit.max(initial=0) >= MATCH_IOU:
                found[Composite.from_key(key).phrase] = float(rows["score"].iloc[fit.argmax()])
        return found

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """Those of the split, with positions for ids, and one `place` number per distinct box."""
        dataset, scores = self.judged.dataset, self.scores
        rows = scores.assign(
            image=pd.Index(dataset.images["id"]).get_indexer(scores["image"]),
            region=pd.Index(dataset.regions["id"]).get_indexer(scores["region"]),
        )
        present = (rows["region"] >= 0) | (not self._scores_regions)
        rows = rows[self.judged.in_split(self.split)[rows["image"]] & present]
        return rows.assign(place=rows.groupby(["image", "region", *self._corners]).ngroup())

    @cached_property
    def _scores_regions(self) -> bool:
        return bool((self.scores["region"] != "").any())

    @cached_property
    def _by_concept(self) -> dict[str, Ints]:
        return dict(self._rows.groupby("concept").indices)

    @cached_property
    def _corners(self) -> list[str]:
        return [name for name in BOX_COLUMNS + TARGET_COLUMNS if name in self.scores]

    def _of(self, key: str) -> pd.DataFrame:
        return self._rows.iloc[self._by_concept.get(key, [])]

    def _boxes(self, rows: pd.DataFrame) -> Floats:
        if self._corners:
            return rows[self._corners].to_numpy(np.float32).reshape(-1, len(self._corners) // 4, 4)
        if self._scores_regions:
            return self.judged.labels.boxes[rows["region"].to_numpy(), None]
        sizes = self.judged.dataset.images[["width", "height"]].to_numpy(np.float32)[rows["image"]]
        return np.hstack([np.zeros_like(sizes), sizes])[:, None]


Model = OwnModel | ImportedModel


def ranks_regions(workspace: Workspace, task: Task) -> bool:
    vectors = workspace.dataset.vectors
    return vectors.describe == "regions" if vectors else task.true_boxes


def _batches(composites: Sequence[Composite], strategy: str) -> Iterator[list[Composite]]:
    batch: list[Composite] = []
    concepts: set[Concept] = set()
    for composite in composites:
        batch.append(composite)
        concepts.update(concepts_of([composite], [strategy], "first", "second", "union"))
        if len(concepts) >= _CONCEPTS:
            yield batch
            batch, concepts = [], set()
    if batch:
        yield batch


def _multiplied(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    other = first["place"].map(second.groupby("place")["score"].max())
    return first.assign(score=first["score"] * other).dropna(subset="score")


def _fitted(labels: Labels, image: Ints, boxes: Floats) -> Mask:
    """The regions that one of these boxes fits."""
    row, region = same_image(image, labels.image)
    fitted = np.zeros(len(labels.image), bool)
    fitted[region[iou(boxes[row], labels.boxes[region]) >= MATCH_IOU]] = True
    return fitted
