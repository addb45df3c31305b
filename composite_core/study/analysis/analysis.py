"""One view of a model's errors. The model stays as it was trained; today's labels judge it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.composites import Composite, Concept
from composite_core.errors import InputError
from composite_core.evaluation.intervals import InstanceGroups, estimate_mean_difference
from composite_core.evaluation.outcomes import (
    Detections,
    Diagnosis,
    credit_other_classes,
    diagnose_boxes,
    diagnose_ranking,
)
from composite_core.evaluation.prices import resampled_ap
from composite_core.evaluation.resampling import image_weights
from composite_core.localization.phrases import Vocabulary
from composite_core.study.analysis import looks
from composite_core.study.analysis.breakdown import Breakdown, photo_changes
from composite_core.study.analysis.coverage import Coverage
from composite_core.study.analysis.models import ImportedModel, Model, OwnModel
from composite_core.study.analysis.predictions import prediction_records, read_coverage, read_scores
from composite_core.study.analysis.rows import listed, row_table
from composite_core.study.analysis.sentences import SPLIT_LABELS
from composite_core.study.analysis.slices import slice_members, slice_table
from composite_core.study.analysis.suspects import suspects
from composite_core.study.analysis.view import View, has_current_images, offered
from composite_core.study.editing.staleness import relabelled
from composite_core.study.pipeline.calibration import resolve_calibrations
from composite_core.study.search.evidence_maps import evidence_maps
from composite_core.study.search.finding import is_word, usual_task
from composite_core.study.settings import SPLITS, TASKS, Task
from composite_core.study.workspace import Workspace

if TYPE_CHECKING:
    from composite_core.study.study import Study


@dataclass(frozen=True)
class Explanation:
    """Why one crop scored as it did. `heat` is empty where a model has no maps to give."""

    factors: dict[str, float]
    heat: dict[Concept, Floats]
    neighbours: pd.DataFrame


@dataclass(frozen=True)
class Contrast:
    """Two models on the composites that they share, in the `image_count` images that both cover.

    `scores` has a row for today's labels, and one for the original labels if those differ here:
    the count of `composites`, the `first` and `second` mean AP, their `difference`, and its paired
    95% interval, `low` to `high`, which is NaN if the instances are in too few groups. `photos` is
    `photo_changes` of the two sets of `rows`.
    """

    scores: pd.DataFrame
    photos: pd.DataFrame
    rows: tuple[pd.DataFrame, pd.DataFrame]
    image_count: int


@dataclass(frozen=True)
class Analysis:
    """`edits` make the labels that judge. Only images that `compared_model` covers count."""

    study: Study
    view: View
    edits: tuple[int, ...]
    compared_model: int | str | None = None

    @classmethod
    def of(
        cls,
        study: Study,
        phrase: str,
        word: str,
        model: int | str | None,
        task: str | None,
        split: str,
        strategies: tuple[str, ...],
    ) -> Analysis:
        """See `Study.errors`."""
        if split not in SPLITS:
            raise InputError(f'There is no split "{split}". Choose {" or ".join(SPLITS)}.')
        model = study.find_run().number if model is None else model
        composite = None
        if phrase and not (
            composite := Vocabulary.of(study.workspace().labels).parse(phrase).composite
        ):
            raise InputError(f'"{phrase}" is a scene graph. Give one phrase.')
        if isinstance(model, str):
            task = task or prediction_records(study).get(model, {}).get("task", "")
        elif not task:
            tasks = study.find_run(model).tasks
            usual = composite and usual_task(composite, study.record["has_boxes"]).name
            task = usual if usual in tasks else tasks[0]
        known = offered(study, model, str(task))
        strategies = strategies or tuple(name for name in ("independent", "joint") if name in known)
        view = View(model, str(task), split, strategies, composite.key if composite else "", word)
        return cls(study, view, study.edits)

    def breakdown(self, everything: bool = False) -> Breakdown:
        """With `everything`, the rows hold every detection, however low it ranks."""
        diagnoses = (
            (name, one)
            for name in self.view.strategies
            for one in self._diagnoses(name, self._composites(name))
        )
        self._need_composites()
        return Breakdown.of(diagnoses, self._judged.labels, self._min_instances, everything)

    def slices(self) -> pd.DataFrame:
        """`slice_table` for the first strategy."""
        rows = (
            replace(self, view=replace(self.view, strategies=self.view.strategies[:1]))
            .breakdown()
            .rows
        )
        return slice_table(rows, slice_members(self.study, rows))

    def suspects(self) -> pd.DataFrame:
        """The labels most likely to be wrong, by this study's detectors."""
        return suspects(self._workspace, self._judged.labels, self.view)

    def map(self, rows: pd.DataFrame) -> pd.DataFrame:
        return looks.outcome_map(self._workspace, self._task, rows)

    def explain(self, rows: pd.DataFrame) -> Explanation:
        """Of the first of the rows."""
        if "outcome" not in rows and self._task.localize and isinstance(self.view.model, int):
            # Suspects come from the detectors that rank true boxes.
            return replace(self, view=replace(self.view, task="region_attribute")).explain(rows)
        row, boxes = rows.iloc[0], looks.boxes_of(rows)[0]
        composite, workspace = Composite.from_key(row["composite"]), self._workspace
        image = pd.Index(workspace.dataset.images["id"]).get_loc(row["image"])
        split = "test" if workspace.in_split("test")[image] else "validation"
        model = replace(self, view=replace(self.view, split=split))._model
        heat: dict[Concept, Floats] = {}
        if self._has_heat:
            strategies, photo = ["independent", row["strategy"]], workspace.photos[image]
            fold = int(workspace.labels.fold[image])
            found = evidence_maps(workspace, self._task, composite, strategies, photo, fold)
            for maps in found.values():
                heat |= maps
        return Explanation(
            model.factors(composite, row["strategy"], image, boxes, row["region"]),
            heat,
            looks.neighbours(workspace, self._judged.labels, self._task, rows.head(1)),
        )

    def compare(self, model: int | str, strategy: str | None = None) -> Contrast:
        """Another model or strategy, as the first, against this view's first strategy."""
        own = self.view.strategies[0]
        views = replace(self.view, model=model, strategies=(strategy or own,)), self.view
        sides = [
            replace(self, view=view, compared_model=other.model)
            for view, other in zip(views, views[::-1], strict=True)
        ]
        shared = sorted(
            set.intersection(*(set(one._composites(one.view.strategies[0])) for one in sides))
        )
        if not shared:
            raise InputError(
                "These two have no phrase in common here. Choose another strategy, phrase or task."
            )
        versions = {"edited" if self.edits else "original": self.edits}
        if self.edits and sides[0]._relabelled(shared):
            versions["original"] = ()
        scores, rows, is_validation = {}, {}, self.view.split == "validation"
        for name, edits in versions.items():
            scored = [replace(side, edits=edits)._scored(shared) for side in sides]
            (first, groups, first_rows), (second, _, second_rows) = scored
            rows[name] = first_rows, second_rows
            if len(first):
                change = estimate_mean_difference(second - first, groups, is_validation)
                estimate = change["difference"], change["low"], change["high"]
                scores[name] = len(first), first[:, 0].mean(), second[:, 0].mean(), *estimate
        columns = ["composites", "first", "second", "difference", "low", "high"]
        table = pd.DataFrame.from_dict(scores, orient="index", columns=columns)
        table = table.astype({"low": float, "high": float})
        today = next(iter(rows.values()))
        image_count = int(sides[0]._coverage.images.sum())
        return Contrast(table.rename_axis("labels"), photo_changes(*today), today, image_count)

    def _relabelled(self, composites: Sequence[Composite]) -> bool:
        """Whether the edits have changed what counts as right for these composites."""
        before, after = self.study.labels_after(()), self._judged.labels
        return any(relabelled(before, after, one, self._coverage.images) for one in composites)

    def _scored(
        self, composites: Sequence[Composite]
    ) -> tuple[Floats, InstanceGroups, pd.DataFrame]:
        """Return the resampled AP and groups of composites with enough instances, and all rows."""
        labels, strategy = self._judged.labels, self.view.strategies[0]
        groups = pd.factorize(labels.dataset.images["group"])[0]
        weights = image_weights(groups, labels.fold, self.study.settings.seed)
        aps, instance_groups, parts = {}, {}, []
        for one in self._diagnoses(strategy, composites):
            parts.append((one.composite, strategy, listed(one, labels)))
            if len(one.instances.kind) >= self._min_instances:
                aps[one.composite] = resampled_ap(one, labels.image, weights)
                instance_groups[one.composite] = groups[labels.image[one.instances.regions[:, 0]]]
        scored = sorted(aps)
        return (
            np.array([aps[composite] for composite in scored]),
            InstanceGroups([instance_groups[composite] for composite in scored]),
            row_table(parts, labels),
        )

    def _diagnoses(self, strategy: str, composites: Sequence[Composite]) -> Iterator[Diagnosis]:
        classes = [
            one for one in composites if self._task.localize and one == Composite(one.object)
        ]
        yield from self._each(strategy, [one for one in composites if one not in classes])
        if classes:
            every = [one for one in self._offered[strategy] if one == Composite(one.object)]
            together = credit_other_classes(
                [*self._each(strategy, every)], len(self._judged.labels.image)
            )
            yield from (one for one in together if one.composite in classes)

    def _each(self, strategy: str, composites: Sequence[Composite]) -> Iterator[Diagnosis]:
        labels, images = self._coverage.mask_labels(self._judged.labels), self._coverage.images
        for composite, detections in self._compute_detections(strategy, composites):
            found = self._coverage.filter_detections(detections)
            if self._task.localize:
                yield diagnose_boxes(composite, found, labels, images, self._model.proposed)
            else:
                yield diagnose_ranking(composite, found, labels, images)

    def _compute_detections(
        self, strategy: str, composites: Sequence[Composite]
    ) -> Iterator[tuple[Composite, Detections]]:
        """Yield a run's detections with calibrated scores, or imported predictions unchanged."""
        rankings = self._model.detections(composites, strategy)
        if isinstance(self.view.model, str):
            yield from rankings
            return
        run = self.study.find_run(self.view.model)
        calibrations = resolve_calibrations(self._workspace, run, self._task, composites, strategy)
        for composite, detections in rankings:
            with np.errstate(divide="ignore"):
                scores = calibrations[composite].compute_probabilities(np.log(detections.score))
            yield composite, replace(detections, score=scores)

    def _composites(self, strategy: str) -> list[Composite]:
        """Single words stay out of a mean over phrases."""
        taken = [one for one in self._offered.get(strategy, ()) if self.view.takes(one)]
        return [one for one in taken if not is_word(one)] or taken

    def _need_composites(self) -> None:
        if not any(map(self._composites, self.view.strategies)):
            raise InputError(
                "This model has no results for that phrase or word, with that task and strategy. "
                "Choose others, or train the phrase first."
            )

    @cached_property
    def _offered(self) -> dict[str, list[Composite]]:
        return offered(self.study, self.view.model, self.view.task)

    @cached_property
    def _coverage(self) -> Coverage:
        models = self.view.model, self.compared_model
        split_images = self._judged.in_split(self.view.split)
        return read_coverage(self.study, self._judged.labels, split_images, *models)

    @property
    def _has_heat(self) -> bool:
        pooled = not (self._workspace.settings.crops or self._workspace.dataset.vectors)
        return isinstance(self.view.model, int) and pooled

    @property
    def _task(self) -> Task:
        return TASKS[self.view.task]

    @property
    def _min_instances(self) -> int:
        return 1 if self.view.composite else self._task.min_instances

    @cached_property
    def _workspace(self) -> Workspace:
        """The run's own. Imported predictions borrow the features of the study's current run."""
        model = self.view.model
        run = self.study.find_run(model) if isinstance(model, int) else self.study.current_run
        if run and run.number == model and not has_current_images(self.study, run):
            raise InputError(
                f"Photos were added after run {model}, so its detections cannot be made again. "
                "Choose a later run, or run the study."
            )
        return (
            self.study.workspace(run.settings, edits=run.edits) if run else self.study.workspace()
        )

    @cached_property
    def _judged(self) -> Workspace:
        return self.study.workspace(self._workspace.settings, edits=self.edits)

    @cached_property
    def _model(self) -> Model:
        where = self._judged, self._task, self.view.split
        if isinstance(self.view.model, int):
            return OwnModel(self._workspace, *where)
        record = prediction_records(self.study)[self.view.model]
        if self.view.split not in record["splits"]:
            raise InputError(
                f'"{self.view.model}" has no predictions for the '
                f"{SPLIT_LABELS[self.view.split].lower()}. Switch to the other photos."
            )
        scores = read_scores(self.study, self.view.model)
        return ImportedModel(scores, *where, record.get("max_detections"))
