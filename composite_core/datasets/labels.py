"""A data set as arrays, and which of its regions or relations are examples of a concept."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from composite_core.arrays import Floats, Ints
from composite_core.composites import Composite, Concept
from composite_core.datasets.boxes import iou
from composite_core.datasets.tables import BOX_COLUMNS, TEST_FOLD, Dataset
from composite_core.datasets.wildcards import ANY_ATTRIBUTE

YES, UNKNOWN, NO = 1, 0, -1
"""Ordered so that the minimum of two labels is their logical "and"."""

SAME_CROP_IOU = 0.5
"""A box with at least this IoU with an ignored box is ignored too."""

_NONE = np.empty(0, np.intp)


def _grouped(names: pd.Series, positions: Ints) -> dict[str, Ints]:
    return {str(name): positions[rows] for name, rows in names.groupby(names).indices.items()}


class Labels:
    """Images, regions and relations are known here by their positions in the tables."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        regions, attributes, relations = dataset.regions, dataset.attributes, dataset.relations
        region_ids = pd.Index(regions["id"])
        self.fold: Ints = dataset.images["fold"].to_numpy(np.int64)
        self.image: Ints = pd.Index(dataset.images["id"]).get_indexer(regions["image"])
        self.boxes: Floats = dataset.boxes
        self.pairs: Ints = np.column_stack(
            [region_ids.get_indexer(relations[end]) for end in ("subject", "object")]
        )
        self._names = regions[["object"]].assign(region=np.arange(len(regions)))
        self._broader: dict[str, Ints] = {}
        if dataset.parents is not None:
            self._add_parents(dataset.parents)
        self.objects = _grouped(self._names["object"], self._names["region"].to_numpy())
        self.predicates = _grouped(relations["predicate"], np.arange(len(relations)))
        self.attributes, self._unknown, self._negative = (
            _grouped(rows["attribute"], region_ids.get_indexer(rows["region"]))
            for label in ("yes", "unknown", "no")
            for rows in [attributes[attributes["label"] == label]]
        )
        self.ignored = regions["ignore"].to_numpy(bool)
        self._ignored_regions: dict[Concept, Ints] = {}
        self._ignored_boxes: dict[Concept, tuple[Ints, Floats]] = {}
        if dataset.ignored_crops is not None:
            self._add_ignored_crops(dataset.ignored_crops, region_ids)

    def of(self, concept: Concept) -> Ints:
        """YES, NO or UNKNOWN for each region; for the roles union and spatial, each relation."""
        if concept.role in ("union", "spatial"):
            labels = np.full(len(self.pairs), NO, np.int8)
            labels[self.predicates.get(concept.predicate, _NONE)] = YES
            for end, name in enumerate((concept.object, concept.target)):
                labels = np.minimum(labels, self.of(Concept(name))[self.pairs[:, end]])
            return labels
        labels = np.where(self.ignored, UNKNOWN, YES).astype(np.int8)
        if concept.object:
            marked = self._marked(self.objects.get(concept.object, _NONE))
            marked[self._broader.get(concept.object, _NONE)] = UNKNOWN
            marked[self._ignored_regions.get(Concept(concept.object), _NONE)] = UNKNOWN
            labels = np.minimum(labels, marked)
        for word in concept.attributes:
            marked = np.full(len(self.image), NO, np.int8)
            marked[self._unknown.get(ANY_ATTRIBUTE, _NONE)] = UNKNOWN
            marked[self._negative.get(word, _NONE)] = NO
            marked[self.attributes.get(word, _NONE)] = YES
            marked[self._unknown.get(word, _NONE)] = UNKNOWN
            marked[self.ignored] = UNKNOWN
            labels = np.minimum(labels, marked)
        if concept.predicate:
            ends = self.pairs[self.predicates.get(concept.predicate, _NONE)]
            labels = np.minimum(labels, self._marked(ends[:, int(concept.role == "target")]))
        labels[self._ignored_regions.get(replace(concept, conditional=False), _NONE)] = UNKNOWN
        return labels

    def get_ignored_boxes(self, concept: Concept) -> tuple[Ints, Floats]:
        """Return the image indices and the boxes (n, 4) of the crops that `concept` ignores."""
        default = _NONE, np.empty((0, 4), np.float32)
        return self._ignored_boxes.get(replace(concept, conditional=False), default)

    def mask_ignored_boxes(
        self, concept: Concept, labels: Ints, image: Ints, boxes: Floats
    ) -> Ints:
        """Return `labels` with UNKNOWN for each negative whose box (n, 4) `concept` ignores."""
        ignored_images, ignored_boxes = self.get_ignored_boxes(concept)
        if not len(ignored_images):
            return labels
        labels = labels.copy()
        candidates = np.flatnonzero((labels == NO) & np.isin(image, ignored_images))
        for image_index, box in zip(ignored_images, ignored_boxes, strict=True):
            rows = candidates[image[candidates] == image_index]
            labels[rows[iou(boxes[rows], box) >= SAME_CROP_IOU]] = UNKNOWN
        return labels

    def scope(self, concept: Concept) -> Ints | None:
        """For a conditional concept, the labels of the object that it is learnt within."""
        return self.of(Concept(concept.object)) if concept.conditional else None

    def members(self, concept: Concept) -> Ints:
        """The regions that an example is made of: (examples, 1), or (relations, 2)."""
        paired = concept.role in ("union", "spatial")
        return self.pairs if paired else self._single

    def training_examples(self, concept: Concept) -> Ints:
        """Positions of the positive regions (or relations) in the training split."""
        positives = np.flatnonzero(self.of(replace(concept, conditional=False)) == YES)
        return positives[self.fold[self.image[self.members(concept)[positives, 0]]] != TEST_FOLD]

    def composites(self, triplets: bool, minimum_images: int) -> list[Composite]:
        """Every two-word composite or triplet that is in enough training images."""
        photos = self.composite_photos(triplets)
        found = photos.index[photos >= minimum_images]
        if triplets:
            return [Composite(first, predicate=word, target=last) for first, word, last in found]
        return [Composite(name, (word,)) for name, word in sorted(row[1::-1] for row in found)]

    def composite_photos(self, triplets: bool) -> pd.Series:
        """The number of training images, by a phrase's three words. A pair's last is blank."""
        if triplets:
            regions = self.pairs
            second = self.dataset.relations["predicate"].to_numpy(object)
        else:
            regions = np.concatenate([_NONE, *self.attributes.values()])[:, None]
            sizes = [len(positions) for positions in self.attributes.values()]
            second = np.repeat(np.array([*self.attributes], object), sizes)
        image = self.image[regions[:, 0]]
        seen = pd.DataFrame({"s": regions[:, 0], "b": second, "t": regions[:, -1], "image": image})
        seen = seen[(self.fold[image] != TEST_FOLD) & ~self.ignored[regions].any(axis=1)]
        names = self._names.set_index("region")["object"]
        seen = seen.join(names.rename("a"), on="s")
        seen = seen.join(names.rename("c"), on="t") if triplets else seen.assign(c="")
        return seen.groupby(["a", "b", "c"] if triplets else ["b", "a", "c"])["image"].nunique()

    def _add_ignored_crops(self, crops: pd.DataFrame, region_ids: pd.Index) -> None:
        image_ids = pd.Index(self.dataset.images["id"])
        for key, rows in crops.groupby("composite"):
            concept = Composite.from_key(str(key)).whole
            regions, boxes = rows[rows["region"] != ""], rows[rows["region"] == ""]
            self._ignored_regions[concept] = region_ids.get_indexer(regions["region"])
            self._ignored_boxes[concept] = (
                image_ids.get_indexer(boxes["image"]),
                boxes[BOX_COLUMNS].to_numpy(np.float32),
            )

    def _add_parents(self, parents: pd.DataFrame) -> None:
        """A man is a person too. One who is only called a person may or may not be a man."""
        own = self._names
        wider = own.merge(parents, left_on="object", right_on="parent")
        self._broader = _grouped(wider["word"], wider["region"].to_numpy())
        more = own.merge(parents, left_on="object", right_on="word")
        more = more.assign(object=more["parent"])[own.columns]
        self._names = pd.concat([own, more]).sort_values("region", kind="stable")

    @cached_property
    def _single(self) -> Ints:
        return np.arange(len(self.image))[:, None]

    def _marked(self, regions: Ints) -> Ints:
        labels = np.full(len(self.image), NO, np.int8)
        labels[regions] = YES
        return labels
