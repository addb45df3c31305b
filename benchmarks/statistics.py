"""The statistics of many sets against SciPy's `pdist`, set by set."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from benchmarks.measuring import Ratio, seconds
from composite_core.arrays import Floats, Ints
from composite_core.selection.statistics import DISTANCE_FLOOR, SAMPLE_LIMIT, set_statistics

PEER = "SciPy's pdist, set by set"


def measure(features: Floats) -> list[Ratio]:
    """The total, then each size apart: tiny sets gain least, and sampling flatters large ones."""
    rng = np.random.default_rng(0)
    groups = {
        "small": np.geomspace(4, 100, 1_000),
        "medium": np.geomspace(100, SAMPLE_LIMIT, 30),
        "sampled": np.geomspace(1.25 * SAMPLE_LIMIT, 5_000, 3),
    }
    parts = [
        _compare(name, features, [rng.permutation(len(features))[: round(n)] for n in sizes])
        for name, sizes in groups.items()
    ]
    ours, theirs = sum(part.ours for part in parts), sum(part.theirs for part in parts)
    return [Ratio("statistics of all sets", PEER, ours, theirs, "10 times faster"), *parts]


def _by_scipy(features: Floats) -> Floats:
    pairs = pdist(features, "cosine")
    square = squareform(pairs)
    np.fill_diagonal(square, np.inf)
    gaps = np.maximum(square.min(axis=1), DISTANCE_FLOOR)
    entropy = np.log(2 * len(features) * gaps).mean() + np.euler_gamma
    count = len(features)
    return np.array([count, pairs.max(), pairs.min(), np.median(pairs), pairs.mean(), entropy])


def _compare(name: str, features: Floats, sets: list[Ints]) -> Ratio:
    ours: list[Floats] = []
    theirs: list[Floats] = []
    return Ratio(
        f"statistics of {len(sets):,} {name} sets, {len(sets[0]):,} to {len(sets[-1]):,} rows",
        PEER,
        seconds(lambda: ours.extend(set_statistics(features[rows]) for rows in sets), 1),
        seconds(lambda: theirs.extend(_by_scipy(features[rows]) for rows in sets), 1),
        "part of the total",
        f"largest difference {np.abs(np.subtract(ours, theirs)).max():.1g}",
    )
