"""A data set under some settings: its features, proposals and detectors, each made on first use."""

from collections.abc import Collection
from functools import cache, cached_property

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Ints, Mask
from composite_core.composites import Concept, strategy_names
from composite_core.datasets.boxes import union
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import TEST_FOLD, Dataset
from composite_core.detectors import sampling
from composite_core.detectors.examples import Examples
from composite_core.detectors.spatial import SpatialTerms
from composite_core.detectors.trainer import Trainer
from composite_core.evaluation.judge import Judge
from composite_core.evaluation.resampling import image_weights
from composite_core.features import extraction
from composite_core.features.candidates import (
    Candidates,
    describe_boxes,
    describe_photos,
    gather,
    row_order,
)
from composite_core.features.photos import Photo, PhotoCache, photos_of
from composite_core.features.proposals import Proposer
from composite_core.features.supplied import NoNetwork, describe_supplied
from composite_core.localization.finder import Finder
from composite_core.progress import Progress, silent
from composite_core.storage.cache import digest
from composite_core.study.settings import Settings, Task


class Workspace:
    """Whatever has to be computed is reported to `progress`.

    Proposals are learnt from the `pinned` labels, so that an edit recomputes no feature.
    """

    def __init__(
        self,
        dataset: Dataset,
        settings: Settings,
        progress: Progress = silent,
        pinned: Dataset | None = None,
    ) -> None:
        self._pinned = dataset if pinned is None else pinned
        self.dataset, self.settings, self.progress = dataset, settings, progress
        self.labels = Labels(dataset)
        self.photos = photos_of(dataset.images)
        self.extractor = (
            NoNetwork.of(dataset)
            if dataset.vectors
            else extraction.Extractor(settings.backbone, settings.size, settings.crops)
        )
        self.spatial = SpatialTerms(self.labels)
        self.has_boxes = dataset.has_boxes
        self.has_examples = cache(self._has_examples)
        self._trainers: dict[str, Trainer] = {}

    def networks(self, tasks: Collection[str], localize: bool) -> list[PhotoCache]:
        """What must be computed per photo to describe these tasks, and perhaps to find boxes."""
        if self.dataset.vectors:
            return []
        needed = [self.extractor.whole_photos] if "image_attribute" in tasks else []
        if set(tasks) - {"image_attribute"} and not self.settings.crops:
            needed.append(self.extractor.token_maps)
        needed += self.proposer.networks if localize else []
        return list({network.kind: network for network in needed}.values())

    def strategies(self, task: Task) -> list[str]:
        """Union boxes are pooled from token maps. As crops they would cost hours."""
        names = strategy_names(task.triplets)
        return [name for name in names if name != "union_box" or not self.settings.crops]

    def in_split(self, split: str) -> Mask:
        """The test images, or for "validation" the training images."""
        return np.asarray((self.labels.fold == TEST_FOLD) == (split == "test"))

    def candidates(self, task: Task) -> Candidates:
        """What a task ranks, in all images."""
        if task.localize:
            return self._proposals
        return self._whole_photos if self._ranks_photos(task) else self._regions

    def truth_features(self, task: Task, concept: Concept, positions: Ints) -> Floats:
        """The feature vectors of true regions, or of relations for a concept of the union role."""
        if concept.role == "union":
            return self._relations.features[self._relation_rows[positions]]
        if self._ranks_photos(task):
            return self._whole_photos.features[self._photo_rows[self.labels.image[positions]]]
        return self._regions.features[self._region_rows[positions]]

    def trainer(self, task: Task) -> Trainer:
        """Triplets and localized attributes share one, and with it their objects' detectors."""
        kind = "proposals" if task.localize else task.name
        if kind not in self._trainers:
            key = digest(kind, self._training_key, task.localize and self.proposer.key)
            self._trainers[kind] = Trainer(
                self.labels, lambda: self._training_examples(task, key), key, self.settings.cost
            )
        return self._trainers[kind]

    def finder(self, task: Task, split: str) -> Finder:
        candidates = self.candidates(task)
        return self._finder(task, candidates.test if split == "test" else candidates.training)

    def finder_for(self, task: Task, photos: list[Photo]) -> Finder:
        """A finder in photos from outside the study."""
        fold = np.full(len(photos), TEST_FOLD)
        if task.localize:
            return self._finder(task, self._propose(photos, fold), photos)
        return self._finder(task, describe_photos(self.extractor, photos, fold), photos)

    def judge(self, task: Task, split: str) -> Judge:
        finder = self.finder(task, split)
        examples = None if task.localize else self._own_examples(task, split)
        return Judge(finder, self.labels, self.in_split(split), self._weights(split), examples)

    def unmap(self) -> None:
        """Let go of the feature matrices, so that only those used next take up memory."""
        for name in ("_proposals", "_regions", "_relations", "_whole_photos"):
            vars(self).pop(name, None)
        for trainer in self._trainers.values():
            vars(trainer).pop("examples", None)

    @cached_property
    def proposer(self) -> Proposer:
        settings = self.settings
        labels = self.labels if self._pinned is self.dataset else Labels(self._pinned)
        return Proposer(
            self.extractor, settings.proposer, settings.proposals, settings.seed, labels
        )

    def _ranks_photos(self, task: Task) -> bool:
        """The user's own vectors leave no choice: what they describe is ranked."""
        vectors = self.dataset.vectors
        return vectors.describe == "images" if vectors else task.whole_photos

    def _has_examples(self, concept: Concept) -> bool:
        """Whether a concept is worth a detector. A single word always is: nothing can stand in."""
        if bool(concept.object) + len(concept.attributes) + bool(concept.predicate) == 1:
            return True
        regions = self.labels.members(concept)[self.labels.training_examples(concept), 0]
        return len(np.unique(self.labels.image[regions])) >= self.settings.min_images

    def _finder(
        self, task: Task, candidates: Candidates, photos: list[Photo] | None = None
    ) -> Finder:
        trainers = self.trainer(task), self.union_trainer if task.triplets else None
        return Finder(
            candidates,
            task.localize,
            *trainers,
            self.spatial,
            self.extractor,
            photos or self.photos,
        )

    def _weights(self, split: str) -> Floats:
        images = self.in_split(split)
        group = np.zeros(len(images), int)
        group[images] = pd.factorize(self.dataset.images["group"][images])[0]
        return image_weights(group, self.labels.fold, self.settings.seed)

    def _training_examples(self, task: Task, key: str) -> tuple[Examples, Examples]:
        if not task.localize:
            examples = self._own_examples(task, "validation")
            return examples, examples
        proposals = self._proposals.training
        regions = self._regions.training
        chosen = (proposals, sampling.training_rows(proposals)), (regions, np.arange(len(regions)))
        rows = gather(key, *chosen)
        truth = self.labels.image, self.labels.boxes
        return Examples.by_overlap(rows, *truth), Examples.by_overlap(proposals, *truth)

    def _own_examples(self, task: Task, split: str) -> Examples:
        """Each true region linked to its own row, or to its photo's."""
        whole = self._ranks_photos(task)
        rows = self._photo_rows[self.labels.image] if whole else self._region_rows
        candidates = self.finder(task, split).candidates
        regions = np.flatnonzero(self.in_split(split)[self.labels.image])
        first = len(self.candidates(task).training) if split == "test" else 0
        return Examples(candidates, rows[regions] - first, regions, np.ones(len(regions)))

    @property
    def union_trainer(self) -> Trainer:
        if "unions" not in self._trainers:
            self._trainers["unions"] = self._new_union_trainer()
        return self._trainers["unions"]

    def _new_union_trainer(self) -> Trainer:
        def examples() -> tuple[Examples, Examples]:
            boxes = sampling.training_unions(self._proposals.training, self.labels)
            linked = Examples.by_overlap(self._describe(*boxes), *self._unions)
            return linked, linked

        pairs = self.labels.pairs[self.in_split("validation")[self._unions[0]]]
        key = digest("unions", self._training_key, self.proposer.key, self.labels.boxes[pairs])
        return Trainer(self.labels, examples, key, self.settings.cost)

    @cached_property
    def _training_key(self) -> str:
        labels, training = self.labels, self.in_split("validation")
        regions = training[labels.image]
        photos = self.dataset.images["digest"].to_numpy(object)
        images = photos[training], labels.fold[training]
        boxes = photos[labels.image[regions]], labels.boxes[regions]
        return digest(sampling.VERSION, self.extractor.key, images, boxes)

    def _describe(self, image: Ints, boxes: Floats) -> Candidates:
        return describe_boxes(
            self.extractor, self.photos, self.labels.fold, image, boxes, progress=self.progress
        )

    def _propose(self, photos: list[Photo], fold: Ints) -> Candidates:
        proposals = self.proposer.propose(photos, fold, self.progress)
        return describe_boxes(self.extractor, photos, fold, *proposals, self.progress)

    @cached_property
    def _proposals(self) -> Candidates:
        return self._propose(self.photos, self.labels.fold)

    @cached_property
    def _whole_photos(self) -> Candidates:
        if self.dataset.vectors:
            return describe_supplied(self.labels)
        return describe_photos(self.extractor, self.photos, self.labels.fold, self.progress)

    @cached_property
    def _regions(self) -> Candidates:
        if self.dataset.vectors:
            return describe_supplied(self.labels)
        return self._describe(self.labels.image, self.labels.boxes)

    @cached_property
    def _unions(self) -> tuple[Ints, Floats]:
        boxes = self.labels.boxes[self.labels.pairs]
        return self.labels.image[self.labels.pairs[:, 0]], union(boxes[:, 0], boxes[:, 1])

    @cached_property
    def _relations(self) -> Candidates:
        return self._describe(*self._unions)

    @cached_property
    def _photo_rows(self) -> Ints:
        return self._rows_of(np.arange(len(self.photos)))

    @cached_property
    def _region_rows(self) -> Ints:
        return self._rows_of(self.labels.image)

    @cached_property
    def _relation_rows(self) -> Ints:
        return self._rows_of(self._unions[0])

    def _rows_of(self, image: Ints) -> Ints:
        return np.argsort(row_order(image, self.labels.fold))
