"""Feature vectors that the user supplies, in place of a backbone's."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.errors import InputError
from composite_core.storage.atomic import read_json, write_json
from composite_core.storage.cache import digest


@dataclass(frozen=True)
class Vectors:
    """A unit vector for each id of the table `describe`, which is "images" or "regions".

    `source` is the matrix or its file, which is mapped on first use, and never read whole.
    """

    describe: str
    ids: pd.Index
    digest: str
    source: Floats | Path

    @classmethod
    def of(cls, describe: str, ids: pd.Series | pd.Index, matrix: Floats) -> Vectors:
        return cls(describe, pd.Index(ids), digest(describe, ids.tolist(), matrix), matrix)

    @cached_property
    def matrix(self) -> Floats:
        if isinstance(self.source, Path):
            return np.asarray(np.load(self.source, mmap_mode="r"))
        return self.source

    def __getitem__(self, ids: pd.Series) -> Floats:
        rows = self.ids.get_indexer(ids)
        if (rows < 0).any():
            raise InputError(
                f'This study uses your own feature vectors, and "{ids[rows < 0].iloc[0]}" has '
                "none. Undo the edit that added it, or import again with its vector."
            )
        return self.matrix[rows]

    def save(self, folder: Path) -> None:
        np.save(folder / "vectors.npy", self.matrix)
        about = {"describe": self.describe, "digest": self.digest, "ids": self.ids.tolist()}
        write_json(folder / "vectors.json", about)

    @classmethod
    def load(cls, folder: Path) -> Vectors | None:
        if not (folder / "vectors.json").exists():
            return None
        about = read_json(folder / "vectors.json")
        ids = pd.Index(about["ids"], dtype="str")
        return cls(about["describe"], ids, about["digest"], folder / "vectors.npy")
