import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.preprocessing import normalize

from composite_core.selection.statistics import (
    DISTANCE_FLOOR,
    SAMPLE_LIMIT,
    STATISTICS,
    distance_histogram,
    set_statistics,
)


def clustered(count, width=24, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(7, width))
    rows = centres[np.sort(rng.integers(7, size=count))] + 0.6 * rng.normal(size=(count, width))
    return normalize(rows).astype(np.float32)


def by_scipy(features):
    pairs = pdist(features, "cosine")
    square = squareform(pairs)
    np.fill_diagonal(square, np.inf)
    gaps = np.maximum(square.min(axis=1), DISTANCE_FLOOR)
    entropy = np.log(len(features) * gaps).mean() + np.log(2) + np.euler_gamma
    return [len(features), pairs.max(), pairs.min(), np.median(pairs), pairs.mean(), entropy]


@pytest.mark.parametrize(
    ("count", "width"), [(2, 768), (3, 768), (4, 8), (5, 8), (200, 768), (SAMPLE_LIMIT, 24)]
)
def test_a_set_within_the_limit_agrees_with_scipy(count, width):
    features = clustered(count, width)
    np.testing.assert_allclose(set_statistics(features), by_scipy(features), atol=2e-5)


@pytest.mark.parametrize("count", [0, 1])
def test_a_set_without_pairs_has_only_a_count(count):
    assert set_statistics(clustered(1)[:count]).tolist() == [count, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("count", [2, 50, SAMPLE_LIMIT + 1])
def test_copies_have_no_distance_and_a_floored_entropy(count):
    found = set_statistics(np.repeat(clustered(1, 768), count, axis=0))
    entropy = np.log(2 * count * DISTANCE_FLOOR) + np.euler_gamma
    np.testing.assert_allclose(found, [count, 0, 0, 0, 0, entropy], atol=2e-6)
    assert (found[:5] >= 0).all()


def test_copies_add_count_and_lower_the_entropy():
    features = clustered(40)
    once, twice = set_statistics(features), set_statistics(np.tile(features, (2, 1)))
    assert twice[0] == 2 * once[0]
    assert twice[-1] < once[-1] - 5


@pytest.mark.parametrize("width", [6, 48])
def test_the_error_of_sampling_is_bounded(width):
    features = clustered(2 * SAMPLE_LIMIT + 1_500, width)
    bounds = {"count": 0, "max": 0.05, "min": 0.02, "median": 0.02, "mean": 1e-6, "entropy": 0.08}
    errors = np.abs(set_statistics(features) - by_scipy(features))
    assert (errors <= [bounds[name] for name in STATISTICS]).all(), errors
    assert set_statistics(features).tolist() == set_statistics(features).tolist()


def test_memory_stays_flat_on_a_large_set():
    features = clustered(100_000, 8)
    tracemalloc.start()
    set_statistics(features)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6


def test_the_histogram_counts_the_true_distances():
    features = clustered(60)
    counts, edges = distance_histogram(features, 20)
    np.testing.assert_allclose(edges, np.linspace(0, 2, 21))
    assert counts.tolist() == np.histogram(pdist(features, "cosine"), edges)[0].tolist()


@pytest.mark.parametrize("count", [0, 1, 30, SAMPLE_LIMIT + 5])
def test_the_histogram_loses_no_pair_of_copies_or_opposites(count):
    signs = np.resize(np.float32([1, -1]), (count, 1))
    counts, _ = distance_histogram(signs * clustered(1, 768), 10)
    rows = min(count, SAMPLE_LIMIT)
    assert counts[0] + counts[-1] == rows * (rows - 1) // 2
