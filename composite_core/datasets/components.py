"""Connected components of images, as one component number per row, counted from 0."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from composite_core.arrays import Ints


def merge_components(components: Ints, first_rows: Ints, second_rows: Ints) -> Ints:
    """Return `components` after joining each of `first_rows` to the same entry of `second_rows`."""
    edges = np.ones(len(first_rows), bool), (components[first_rows], components[second_rows])
    graph = coo_array(edges, (len(components), len(components)))
    return np.asarray(pd.factorize(connected_components(graph, directed=False)[1][components])[0])


def merge_by_key(components: Ints, keys: pd.Series) -> Ints:
    """Return `components` after joining rows with equal `keys`. A blank or missing key joins none.

    The index of `keys` holds row numbers, which may repeat.
    """
    keys = keys[keys.notna() & (keys != "")]
    rows = keys.index.to_numpy(np.int64)
    first_rows = pd.Series(rows).groupby(keys.to_numpy()).transform("first").to_numpy(np.int64)
    return merge_components(components, rows, first_rows)


def find_large_components(sizes: Ints, row_count: int) -> Ints:
    """Return the indices of the `sizes` that are unusually large for copies of one image."""
    return np.flatnonzero(sizes > max(2, min(10, row_count // 4), row_count // 20))
