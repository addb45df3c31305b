"""A photo on disk, known by its contents."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from composite_core.arrays import Arrays, Floats
from composite_core.datasets.images import file_digest, read_image
from composite_core.errors import InputError
from composite_core.parallel import chunks
from composite_core.progress import Progress, finish, silent
from composite_core.storage import cache

GPU_BATCH = 16
_starting = threading.Lock()


@dataclass(frozen=True)
class Photo:
    path: str
    digest: str
    width: int
    height: int

    @classmethod
    def from_file(cls, path: Path) -> Photo:
        size = read_image(path).size
        return cls(str(path), file_digest(path), *size)

    @property
    def scale(self) -> Floats:
        """Turns a box in fractions into pixels."""
        return np.array([self.width, self.height] * 2, np.float32)

    def open(self, at_least: int | None = None) -> Image.Image:
        """The picture, if the file is still the one that was imported."""
        if not Path(self.path).exists():
            raise InputError(
                f"{self.path} is missing. If the photos were moved, find them again on the Data "
                "page, or with: composites relink NAME FOLDER"
            )
        picture = read_image(self.path, at_least=at_least)
        if file_digest(Path(self.path)) != self.digest:
            raise InputError(
                f"{self.path} has changed since it was imported. Put that right on the Data page, "
                "or with: composites relink NAME"
            )
        return picture


def photos_of(images: pd.DataFrame) -> list[Photo]:
    columns = images[["path", "digest", "width", "height"]]
    return [Photo(*row) for row in columns.itertuples(index=False)]


@dataclass(frozen=True)
class PhotoCache:
    """What a network makes of each photo, computed once and kept under the photo's digest.

    `start` loads the network, only if some photo needs it, and returns the function that computes
    a batch of photos of one shape.
    """

    kind: str
    settings: Any
    stage: str
    start: Callable[[], Callable[[Sequence[Photo]], list[Arrays]]]
    cpu_batch: int = 1
    any_shape: bool = False

    def missing(self, photos: Sequence[Photo]) -> list[Photo]:
        return [photo for photo in photos if not cache.entry(self.kind, self._key(photo)).exists()]

    def fill(self, photos: Sequence[Photo], progress: Progress = silent) -> None:
        missing = sorted(self.missing(photos), key=self._shape)
        if not missing:
            return
        progress("Loading the model (downloaded the first time)", 0, 1)
        from composite_core.features.hardware import device, on_device

        compute = self._started()
        size = self.cpu_batch if device().type == "cpu" else GPU_BATCH
        batches = [b for _, same in groupby(missing, self._shape) for b in chunks([*same], size)]

        def keep(batch: Sequence[Photo]) -> None:
            for photo, arrays in zip(batch, compute(batch), strict=True):
                cache.save(self.kind, self._key(photo), arrays)

        finish(batches, on_device(keep, batches), self.stage, progress)

    def __getitem__(self, photo: Photo) -> Arrays:
        return cache.cached(self.kind, self._key(photo), lambda: self._started()([photo])[0])

    def _started(self) -> Callable[[Sequence[Photo]], list[Arrays]]:
        # The lazy imports of transformers fail when two threads make them at once.
        with _starting:
            return self.start()

    def _key(self, photo: Photo) -> str:
        return cache.digest(self.settings, photo.digest)

    def _shape(self, photo: Photo) -> tuple[int, int]:
        return (0, 0) if self.any_shape else (photo.width, photo.height)
