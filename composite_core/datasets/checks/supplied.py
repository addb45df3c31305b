"""Joining the user's own feature vectors to the labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.arrays import Floats
from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.formats.vector_files import read_vectors
from composite_core.datasets.vectors import Vectors
from composite_core.errors import InputError

_BLOCK_ROWS = 10_000


@dataclass(frozen=True)
class Joined:
    """`rows` gives the matrix row of each row of the draft's table `describe`."""

    describe: str
    rows: pd.Series
    matrix: Floats

    def vectors(self, ids: pd.Series) -> Vectors:
        """Under the final ids of the draft's rows that are left."""
        matrix = self.matrix[self.rows[ids.index].to_numpy()]
        for block in np.array_split(matrix, len(matrix) // _BLOCK_ROWS + 1):
            # In two steps, since the square of a large number overflows.
            block /= np.abs(block).max(axis=1, keepdims=True)
            block /= np.linalg.norm(block, axis=1, keepdims=True)
        return Vectors.of(self.describe, ids, matrix)


def join_vectors(draft: Draft, source: Path | pd.DataFrame) -> Joined:
    """By region id, image id or file name, whichever matches most. The rest is skipped."""
    ids, matrix = read_vectors(source)
    options = [
        ("regions", draft.regions["id"]),
        ("images", draft.images["id"]),
        ("images", draft.images["file"]),
    ]
    options = [(table, keys.str.normalize("NFC")) for table, keys in options]
    shares = [(keys.isin(ids) & (keys != "")).sum() / max(len(keys), 1) for _, keys in options]
    describe, keys = options[int(np.argmax(shares))]
    if not max(shares):
        raise InputError(
            f'No id of the features, such as "{"".join(ids[:1])}", is in the labels. '
            'Use the values of their "id" column, or the names of the photos.'
        )
    rows = pd.Series(ids.get_indexer(keys), keys.index).mask(keys == "", -1)
    if describe == "regions":
        _refuse_shared(draft, keys[rows >= 0])
        draft.regions["instance"] = rows
    used = rows[rows >= 0].nunique()
    why = f"{used:,} of your {len(ids):,} vectors were joined to {describe}."
    draft.changed.append(Notice("features", why))
    sound = np.asarray(np.isfinite(matrix).all(axis=1) & matrix.any(axis=1))
    faults = {
        "It has no feature vector.": rows < 0,
        "Its feature vector is all zeros, or has a blank.": (rows >= 0) & ~sound[rows],
    }
    for why, faulty in faults.items():
        if describe == "regions":
            draft.skip_regions(faulty[draft.regions.index], why)
        else:
            draft.skip_images(pd.Series(why, faulty.index[faulty], "str"))
    return Joined(describe, rows, matrix)


def _refuse_shared(draft: Draft, ids: pd.Series) -> None:
    distinct = ids[~draft.regions.loc[ids.index].drop(columns="where").duplicated()]
    for row, id in distinct[distinct.duplicated()].head(1).items():
        raise InputError(
            f'{draft.regions["where"][row]}: the id "{id}" is used twice, so its feature vector '
            "is ambiguous. Give each region its own id."
        )
