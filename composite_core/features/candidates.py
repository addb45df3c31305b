"""Boxes with feature vectors: what detectors are trained on, and what they rank."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.datasets.tables import TEST_FOLD
from composite_core.features.extraction import Extractor
from composite_core.features.photos import Photo
from composite_core.parallel import in_threads
from composite_core.progress import Progress, silent, track
from composite_core.storage import cache

BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Candidates:
    """One row per box, ordered by fold and then by image.

    `image` is a position in the list of photos. `log_prior` is the proposer's confidence that the
    box is tight around some object; it is zero for true regions and whole photos.
    """

    image: Ints
    fold: Ints
    boxes: Floats
    log_prior: Floats
    features: Floats

    def __len__(self) -> int:
        return len(self.image)

    @cached_property
    def fold_rows(self) -> list[slice]:
        edges = np.searchsorted(self.fold, np.arange(TEST_FOLD + 2))
        return [slice(edges[fold], edges[fold + 1]) for fold in range(TEST_FOLD + 1)]

    @cached_property
    def image_rows(self) -> dict[int, slice]:
        starts = [*np.flatnonzero(np.diff(self.image, prepend=-1)).tolist(), len(self)]
        return {int(self.image[start]): slice(start, stop) for start, stop in pairwise(starts)}

    def spans(self, images: Iterable[int]) -> Ints:
        """The start and stop of the rows of those of the images that have any: (n, 2)."""
        rows = [self.image_rows[image] for image in images if image in self.image_rows]
        return np.array([(span.start, span.stop) for span in rows], np.int64).reshape(-1, 2)

    @property
    def training(self) -> Candidates:
        return self[: self.fold_rows[TEST_FOLD].start]

    @property
    def test(self) -> Candidates:
        return self[self.fold_rows[TEST_FOLD]]

    def __getitem__(self, rows: slice | Ints) -> Candidates:
        columns = self.boxes[rows], self.log_prior[rows], self.features[rows]
        return Candidates(self.image[rows], self.fold[rows], *columns)


def row_order(image: Ints, image_fold: Ints) -> Ints:
    """The order in which rows of these images stand among candidates."""
    return np.lexsort((image, image_fold[image]))


def gather(key: str, *chosen: tuple[Candidates, Ints]) -> Candidates:
    """Some rows of several sets of candidates, as one set whose features are mapped from disk."""
    image, fold, boxes, prior = (
        np.concatenate([getattr(part, name)[rows] for part, rows in chosen])
        for name in ("image", "fold", "boxes", "log_prior")
    )
    order = np.lexsort((image, fold))
    source = np.repeat(np.arange(len(chosen)), [len(rows) for _, rows in chosen])
    row = np.concatenate([rows for _, rows in chosen])

    def blocks() -> Iterator[Floats]:
        for own in np.split(order, range(BLOCK_ROWS, len(order), BLOCK_ROWS)):
            block = np.empty((len(own), chosen[0][0].features.shape[1]), np.float32)
            for number, (part, _) in enumerate(chosen):
                block[source[own] == number] = part.features[row[own[source[own] == number]]]
            yield block

    features = cache.cached_matrix("regions", cache.digest(key, source, row), len(order), blocks)
    return Candidates(image[order], fold[order], boxes[order], prior[order], features)


def describe_boxes(
    extractor: Extractor,
    photos: Sequence[Photo],
    image_fold: Ints,
    image: Ints,
    boxes: Floats,
    log_prior: Floats | None = None,
    progress: Progress = silent,
) -> Candidates:
    """Candidates from boxes in any order. Their features are cached, and mapped from disk."""
    order = row_order(image, image_fold)
    image, boxes = image[order], boxes[order].astype(np.float32)
    starts = np.flatnonzero(np.diff(image, prepend=-1))
    used = [photos[position] for position in image[starts]]

    def blocks() -> Iterator[Floats]:
        if not extractor.crops:
            extractor.token_maps.fill(used, progress)
        work = list(zip(used, np.split(boxes, starts[1:]), strict=True))
        results = in_threads(lambda item: extractor.regions(*item), work, extractor.crops or None)
        for _, block in zip(track(work, "Describing boxes", progress), results, strict=True):
            yield block

    key = cache.digest(extractor.key, [photo.digest for photo in used], starts, boxes)
    features = cache.cached_matrix("regions", key, len(image), blocks)
    prior = np.zeros(len(image)) if log_prior is None else log_prior[order]
    return Candidates(image, image_fold[image], boxes, prior.astype(np.float32), features)


def describe_photos(
    extractor: Extractor, photos: Sequence[Photo], image_fold: Ints, progress: Progress = silent
) -> Candidates:
    """Each whole photo as one candidate."""
    image = row_order(np.arange(len(photos)), image_fold)
    used = [photos[position] for position in image]

    def blocks() -> Iterator[Floats]:
        whole = extractor.whole_photos
        whole.fill(used, progress)
        return (whole[photo]["vector"][None] for photo in used)

    key = cache.digest(extractor.whole_photos.settings, [photo.digest for photo in used])
    features = cache.cached_matrix("regions", key, len(used), blocks)
    boxes = np.array([(0, 0, photo.width, photo.height) for photo in used], np.float32)
    return Candidates(image, image_fold[image], boxes, np.zeros(len(used), np.float32), features)
