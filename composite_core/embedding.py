"""Maps: features laid out in two dimensions by UMAP, t-SNE or PCA."""

import warnings
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.errors import InputError
from composite_core.parallel import in_threads
from composite_core.selection.codes import principal_axes

MAP_METHODS = {"umap": "UMAP", "tsne": "t-SNE", "pca": "PCA"}

MAP_LIMIT = 100_000
"""The most rows in a map. The time to find exact neighbours grows with their square."""

SETTING_RANGES = {
    "neighbours": (2, 200),
    "min_distance": (0.0, 1.0),
    "perplexity": (1.0, 200.0),
    "seed": (0, 2**32 - 1),
}

_FEWEST_ROWS = 5
_BLOCK_CELLS = 4_000_000
_CHECKED_ROWS = 2_000
_UMAP_EPOCHS = 140
# Threads wait for each other at every step. Beside a busy job, two are far slower than one.
_THREADS = 1


@dataclass(frozen=True)
class MapSettings:
    """UMAP reads `neighbours` and `min_distance`; t-SNE reads `perplexity`."""

    method: str = "umap"
    neighbours: int = 15
    min_distance: float = 0.1
    perplexity: float = 30.0
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in MAP_METHODS:
            choices = ", ".join(MAP_METHODS)
            raise InputError(f'There is no "{self.method}" map. Choose one of {choices}.')
        for name, (low, high) in SETTING_RANGES.items():
            value, whole = getattr(self, name), isinstance(low, int)
            if not (isinstance(value, Integral if whole else Real) and low <= float(value) <= high):
                raise InputError(
                    f"The map's {name} cannot be {value!r}. "
                    f"Choose a {'whole ' if whole else ''}number from {low} to {high}."
                )


def embed(features: Floats, settings: MapSettings) -> Floats:
    """Points (n, 2) for unit features (n, width). The same input gives the same points.

    Only distinct rows are laid out, and copies share a point. Settings shrink to fit a small
    set. Fewer than five distinct rows have no neighbourhoods, and are always laid out by PCA.
    """
    if len(features) > MAP_LIMIT:
        raise InputError(
            f"A map holds at most {MAP_LIMIT:,} examples, not {len(features):,}. Map a sample."
        )
    if not np.isfinite(features).all():
        raise InputError("Some features to map are NaN or infinite. Compute them again.")
    first, copies = _distinct(features)
    distinct = features[first].astype(np.float32, copy=False)
    points = _pca(distinct)
    if settings.method != "pca" and len(distinct) >= _FEWEST_ROWS:
        lay_out = _umap if settings.method == "umap" else _tsne
        points = lay_out(distinct, _start(points, settings.seed), settings)
    return np.asarray(points, dtype=np.float32)[copies]


def neighbours_kept(features: Floats, points: Floats, neighbours: int = 10) -> float:
    """The share of an example's nearest neighbours that are its nearest on the map too.

    Copies count once. The mean is over at most 2,000 examples, each compared with all others.
    """
    from scipy.spatial import KDTree

    first, _ = _distinct(features)
    count = min(neighbours, (len(first) - 1) // 2)
    if count < 1:
        return 1.0
    checked = np.random.default_rng(0).permutation(len(first))[:_CHECKED_ROWS]
    true, _ = _nearest(features[first], checked, count)
    _, shown = KDTree(points[first]).query(points[first[checked]], count + 1)
    return float((true[:, 1:, None] == shown[:, None, :]).any(axis=2).mean())


def _distinct(features: Floats) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, and which of them each row is."""
    # Comparing rows as bytes is far quicker than `axis=0`. Adding zero turns -0.0 into 0.0.
    rows = np.ascontiguousarray(features + 0.0)
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    return first, copies


def _nearest(features: Floats, rows: Ints, count: int) -> tuple[Ints, Floats]:
    """Positions and cosine distances (rows, 1 + count): each row itself, then its nearest."""

    def of_block(block: Ints) -> tuple[Ints, Floats]:
        apart = -features[block] @ features.T
        apart[np.arange(len(block)), block] = -np.inf
        near = np.argpartition(apart, count, axis=1)[:, : count + 1]
        order = np.argsort(np.take_along_axis(apart, near, axis=1), axis=1)
        near = np.take_along_axis(near, order, axis=1)
        return near, 1 + np.take_along_axis(apart, near, axis=1)

    step = max(128, _BLOCK_CELLS // len(features))
    blocks = np.split(rows, range(step, len(rows), step))
    positions, distances = zip(*in_threads(of_block, blocks), strict=True)
    return np.vstack(positions).astype(np.int32), np.vstack(distances).clip(0)


def _pca(features: Floats) -> Floats:
    points = np.zeros((len(features), 2), dtype=np.float32)
    if len(features) > 1:
        centred = features - features.mean(axis=0)
        axes = principal_axes(centred, 2)
        points[:, : axes.shape[1]] = centred @ axes
    return points


def _start(points: Floats, seed: int) -> Floats:
    """PCA at unit scale, shaken so that no points coincide and each seed has its own map."""
    noise = np.random.default_rng(seed).standard_normal(points.shape, dtype=np.float32)
    return points / max(points[:, 0].std(), np.finfo(np.float32).tiny) + 0.01 * noise


def _umap(features: Floats, start: Floats, settings: MapSettings) -> Floats:
    """Given neighbours and a start, UMAP never compiles its own search or initialization."""
    from umap import UMAP

    count = min(settings.neighbours, len(features) - 1)
    model = UMAP(
        n_neighbors=count,
        min_dist=settings.min_distance,
        precomputed_knn=_nearest(features, np.arange(len(features)), count - 1),
        init=start,
        n_epochs=_UMAP_EPOCHS,
        compatibility_layout=False,
        n_jobs=_THREADS,
        random_state=settings.seed,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "precomputed_knn.* is not an NNDescent object")
        return model.fit_transform(features)


def _tsne(features: Floats, start: Floats, settings: MapSettings) -> Floats:
    """From a PCA start, a third of the usual steps keep neighbourhoods about as well as all."""
    from openTSNE import TSNE
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    perplexity = min(settings.perplexity, (len(features) - 1) / 3)
    count = min(int(np.ceil(3 * perplexity)), len(features) - 1)
    positions, distances = _nearest(features, np.arange(len(features)), count)
    euclidean = np.sqrt(2 * distances[:, 1:], dtype=float)
    index = PrecomputedNeighbors(positions[:, 1:].copy(), euclidean)
    model = TSNE(
        early_exaggeration_iter=50,
        n_iter=200,
        theta=0.8,
        n_jobs=_THREADS,
        random_state=settings.seed,
    )
    return model.fit(
        affinities=PerplexityBasedNN(perplexity=perplexity, knn_index=index),
        initialization=1e-4 * start.astype(float),
    )
