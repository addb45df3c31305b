"""Near-duplicate detection from feature vectors."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.special import betaincinv

from composite_core.arrays import Floats, Ints
from composite_core.datasets.components import find_large_components, merge_components
from composite_core.datasets.tables import Dataset

MIN_COSINE = 0.95
"""Between two images' vectors, after the mean of all is subtracted."""
_CHANCE_MATCHES_PER_ROW = 0.002
_MAX_REFINEMENT_DEPTH = 3
_BLOCK_CELLS = 2**24


def cluster_vectors(vectors: Floats, depth: int = 0) -> Ints:
    """Return a component number per row of `vectors`, shared by near-duplicates, transitively.

    If large clusters hold most rows, they are classes and not copies. Each is then searched again
    relative to its own mean.
    """
    clusters = _link_by_cosine(vectors)
    large_clusters = find_large_components(np.bincount(clusters), len(vectors))
    if np.isin(clusters, large_clusters).mean() <= 0.5:
        return clusters
    for cluster in large_clusters:
        rows = np.flatnonzero(clusters == cluster)
        can_refine = depth < _MAX_REFINEMENT_DEPTH and len(rows) < len(vectors)
        refined = cluster_vectors(vectors[rows], depth + 1) if can_refine else np.arange(len(rows))
        clusters[rows] = clusters.max() + 1 + refined
    return clusters


def compute_image_vectors(dataset: Dataset) -> Floats:
    """Return one row per image from the user's vectors: its own, or the mean of its regions'."""
    assert dataset.vectors
    if dataset.vectors.describe == "images":
        return dataset.vectors[dataset.images["id"]]
    image = pd.Index(dataset.images["id"]).get_indexer(dataset.regions["image"])
    shares = 1 / np.bincount(image)[image].astype(np.float32)
    rows = dataset.vectors.ids.get_indexer(dataset.regions["id"])
    means = coo_array((shares, (image, rows)), (len(dataset.images), len(dataset.vectors.ids)))
    return np.asarray(means @ dataset.vectors.matrix)


def _link_by_cosine(vectors: Floats) -> Ints:
    centred = vectors - vectors.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-4)
    threshold = max(MIN_COSINE, _compute_chance_cosine(*vectors.shape))
    clusters: Ints = np.arange(len(vectors))
    step = max(1, _BLOCK_CELLS // len(vectors))
    for start in range(0, len(vectors), step):
        first, second = np.nonzero(centred[start : start + step] @ centred[start:].T > threshold)
        clusters = merge_components(clusters, first + start, second + start)
    return clusters


def _compute_chance_cosine(row_count: int, dimension_count: int) -> float:
    """Return the cosine that `_CHANCE_MATCHES_PER_ROW` unrelated rows are expected to exceed.

    It only matters in few dimensions, where random directions are often close.
    """
    if dimension_count < 3:
        return np.inf
    probability = 2 * _CHANCE_MATCHES_PER_ROW / row_count
    return float(np.sqrt(1 - betaincinv((dimension_count - 1) / 2, 0.5, probability)))
