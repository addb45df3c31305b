"""Candidates from the user's own feature vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from composite_core.arrays import Floats
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import Dataset
from composite_core.errors import InputError
from composite_core.features.candidates import BLOCK_ROWS, Candidates, row_order
from composite_core.features.extraction import Extractor
from composite_core.storage.cache import cached_matrix, digest


@dataclass(frozen=True)
class NoNetwork(Extractor):
    """Stands for the vectors in cache keys, and refuses whatever would need pixels."""

    @classmethod
    def of(cls, dataset: Dataset) -> NoNetwork:
        assert dataset.vectors
        described = getattr(dataset, dataset.vectors.describe)["id"].to_numpy(object)
        return cls(digest(dataset.vectors.digest, described, dataset.images["fold"].to_numpy()), 0)

    @property
    def key(self) -> tuple[object, ...]:
        return (self.backbone,)

    def _network(self) -> NoReturn:
        raise InputError(
            "This study uses your own feature vectors, so it cannot look at a new photo or "
            "inside one. For that, import the photos without the features."
        )


def describe_supplied(labels: Labels) -> Candidates:
    """Each image or each region as a candidate, whichever the vectors describe."""
    dataset, vectors = labels.dataset, labels.dataset.vectors
    assert vectors
    if vectors.describe == "regions":
        ids, image, boxes = dataset.regions["id"], labels.image, labels.boxes
    else:
        ids, image = dataset.images["id"], np.arange(len(dataset.images))
        boxes = np.pad(dataset.images[["width", "height"]].to_numpy(np.float32), ((0, 0), (2, 0)))
    order = row_order(image, labels.fold)
    image, prior, ids = image[order], np.zeros(len(order), np.float32), ids.iloc[order]

    def blocks() -> Iterator[Floats]:
        return (vectors[ids.iloc[start : start + BLOCK_ROWS]] for start in starts)

    starts, key = range(0, len(ids), BLOCK_ROWS), digest(vectors.digest, ids.to_numpy(object))
    features = cached_matrix("regions", key, len(ids), blocks)
    return Candidates(image, labels.fold[image], boxes[order], prior, features)
