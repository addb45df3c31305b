"""Six numbers that say how many examples a set has, and how varied they are."""

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.selection.merging import spread, summarize

STATISTICS = {
    "count": "How many training examples there are.",
    "max": "The distance between the two least alike examples.",
    "min": "The distance between the two most alike examples. Zero means that there are copies.",
    "median": "The distance of a typical pair of examples: half of all pairs are closer.",
    "mean": "The average distance between two examples. Higher means more varied looks.",
    "entropy": "How far each example is from its nearest one. Copies lower it; new looks raise it.",
}

SAMPLE_LIMIT = 2_000
"""Sets up to this size are measured exactly. Larger ones are sampled, with a fixed seed."""

DISTANCE_FLOOR = 1e-5
"""Copies would give the entropy `ln 0`. The floor is above the rounding of a float32 product."""

_SAMPLE_ROWS = SAMPLE_LIMIT // 2
_BLOCK_ROWS = 4_096


def set_statistics(features: Floats) -> Floats:
    """The `STATISTICS`, in order, of the cosine distances among unit rows (n, width).

    With fewer than two rows, all but the count are zero. Above `SAMPLE_LIMIT` the count and the
    mean stay exact, the median and the entropy are estimates, and the maximum and the minimum
    are over the pairs that hold a sampled row, so they can fall short of the true extremes.
    """
    count = len(features)
    if count < 2:
        return np.array([count, 0, 0, 0, 0, 0], dtype=float)
    measure = _all_pairs if count <= SAMPLE_LIMIT else _sampled_pairs
    pairs, nearest, lowest = measure(features)
    distances = 1 - np.array([lowest, nearest.max(), _median(pairs)])
    gaps = np.maximum(1 - nearest.astype(float), DISTANCE_FLOOR)
    entropy = np.log(gaps).mean() + np.log(2 * count) + np.euler_gamma
    return np.array([count, *distances.clip(0, 2), spread(summarize(features)), entropy])


def distance_histogram(features: Floats, bins: int = 80) -> tuple[Ints, Floats]:
    """How many pairs lie at each cosine distance: counts (bins,) and edges (bins + 1,), 0 to 2.

    Above `SAMPLE_LIMIT` it counts the pairs among that many sampled rows.
    """
    if len(features) > SAMPLE_LIMIT:
        features = features[_sample(len(features), SAMPLE_LIMIT)]
    distances = 1 - _each_pair_once(features @ features.T).astype(float)
    return np.histogram(distances.clip(0, 2), bins, range=(0, 2))


def _all_pairs(features: Floats) -> tuple[Floats, Floats, float]:
    """The similarity of each pair, that of each row to its nearest other, and the lowest."""
    similarity = features @ features.T
    pairs = _each_pair_once(similarity)
    np.fill_diagonal(similarity, -1)
    return pairs, similarity.max(axis=1), float(pairs.min())


def _sampled_pairs(features: Floats) -> tuple[Floats, Floats, float]:
    """As `_all_pairs`, for sampled rows.

    Each sampled row looks for its nearest among all rows, which keeps the entropy unbiased.
    Neighbours within the sample would be too far, by a factor that depends on the data.
    """
    chosen = _sample(len(features), _SAMPLE_ROWS)
    sample = features[chosen]
    pairs, nearest, lowest = _all_pairs(sample)
    others = np.delete(np.arange(len(features)), chosen)
    for start in range(0, len(others), _BLOCK_ROWS):
        similarity = sample @ features[others[start : start + _BLOCK_ROWS]].T
        nearest = np.maximum(nearest, similarity.max(axis=1))
        lowest = min(lowest, float(similarity.min()))
    return pairs, nearest, lowest


def _sample(count: int, size: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def _each_pair_once(square: Floats) -> Floats:
    return square[np.tri(len(square), k=-1, dtype=bool)]


def _median(values: Floats) -> float:
    """Partitions in place at one position, which NumPy vectorizes; `np.median` asks for several."""
    middle = len(values) // 2
    values.partition(middle)
    below = values[middle] if len(values) % 2 else values[:middle].max()
    return (float(below) + float(values[middle])) / 2
