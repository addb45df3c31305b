"""Boxes that may hold an object, for photos of a study and for any others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from composite_core.arrays import Arrays, Floats, Ints
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import TEST_FOLD
from composite_core.features import extraction
from composite_core.features.photos import Photo, PhotoCache, photos_of
from composite_core.features.precision import get_precision
from composite_core.features.pretrained import DETR_REPOSITORY, PINNED_REVISIONS
from composite_core.progress import Progress, silent, track
from composite_core.storage import cache

if TYPE_CHECKING:
    from composite_core.features.learnt import LearntProposer

VERSION = 1


def _start_detr() -> Callable[[Sequence[Photo]], list[Arrays]]:
    from composite_core.features import detr

    detr.load_detr()
    return detr.detect


def _start_selective_search() -> Callable[[Sequence[Photo]], list[Arrays]]:
    from composite_core.features.selective_search import search

    return lambda photos: [search(photo) for photo in photos]


def get_detr_boxes() -> PhotoCache:
    key = VERSION, PINNED_REVISIONS[DETR_REPOSITORY], get_precision()
    return PhotoCache("detr", key, "Finding common objects", _start_detr)


SEARCHED_BOXES = PhotoCache("search", VERSION, "Selective search", _start_selective_search)


@dataclass(frozen=True)
class Proposer:
    """`method` is "head", "mixed" (the head and DETR) or "selective_search".

    Only the boxes of `labels` in the training split are learnt from, never their words.
    """

    extractor: extraction.Extractor
    method: str
    count: int
    seed: int
    labels: Labels

    @cached_property
    def key(self) -> str:
        sources = [network.settings for network in self.networks]
        return cache.digest(VERSION, sources, self.method, self.count, self.seed, *self._training)

    @property
    def networks(self) -> list[PhotoCache]:
        """What has to be computed for each photo first."""
        if self.method == "selective_search":
            return [SEARCHED_BOXES]
        return [self.extractor.token_maps, *([get_detr_boxes()] if self.method == "mixed" else [])]

    def propose(
        self, photos: Sequence[Photo], fold: Ints, progress: Progress = silent
    ) -> tuple[Ints, Floats, Floats]:
        """Each box's photo, its corners in pixels and its log confidence; a photo's best first."""

        def compute() -> Arrays:
            for network in self.networks:
                network.fill(photos, progress)
            if self.method == "selective_search":
                found = [SEARCHED_BOXES[photo]["boxes"][: self.count] for photo in photos]
                lists = [(boxes, np.zeros(len(boxes), np.float32)) for boxes in found]
            else:
                results = self.learnt.propose(photos, fold, self.count, progress)
                lists = [
                    own
                    for own, _ in zip(
                        results, track(photos, "Proposing boxes", progress), strict=True
                    )
                ]
            boxes, priors = zip(*lists, strict=True)
            return {
                "image": np.repeat(np.arange(len(photos)), [len(own) for own in boxes]),
                "boxes": np.concatenate([b * p.scale for b, p in zip(boxes, photos, strict=True)]),
                "log_prior": np.concatenate(priors),
            }

        key = cache.digest(self.key, [photo.digest for photo in photos], fold)
        stored = cache.cached("proposals", key, compute)
        return stored["image"], stored["boxes"], stored["log_prior"]

    @cached_property
    def _training(self) -> tuple[list[str], Ints, Ints, Floats]:
        """The training photos' digests and folds; each box's position among them, and the box."""
        labels = self.labels
        training = labels.fold != TEST_FOLD
        regions = training[labels.image]
        digests = labels.dataset.images["digest"][training].tolist()
        position = np.cumsum(training) - 1
        return (
            digests,
            labels.fold[training],
            position[labels.image[regions]],
            labels.boxes[regions],
        )

    @cached_property
    def learnt(self) -> LearntProposer:
        from composite_core.features.learnt import LearntProposer

        _, fold, image, boxes = self._training
        photos = photos_of(self.labels.dataset.images[self.labels.fold != TEST_FOLD])
        sizes = np.bincount(image, minlength=len(photos))
        own = np.split(boxes[np.argsort(image, kind="stable")], np.cumsum(sizes)[:-1])
        fractions = [mine / photo.scale for mine, photo in zip(own, photos, strict=True)]
        return LearntProposer(self.networks, photos, fold, fractions, self.seed)
