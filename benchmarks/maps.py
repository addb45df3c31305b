"""Our maps against stock umap-learn and scikit-learn, warm, with the trustworthiness of each."""

from sklearn.manifold import TSNE, trustworthiness

from benchmarks.measuring import Ratio, seconds
from composite_core.arrays import Floats
from composite_core.embedding import MAP_METHODS, MapSettings, embed

SIZES = (600, 2_000, 10_000)
PEERS = {
    "umap": ("stock umap-learn", "2.5 times faster"),
    "tsne": ("scikit-learn", "2 times faster"),
}


def measure(features: Floats) -> list[Ratio]:
    return [_compare(method, features[:size]) for method in PEERS for size in SIZES]


def _stock(method: str, features: Floats) -> Floats:
    if method == "tsne":
        return TSNE(n_jobs=-1).fit_transform(features)
    from umap import UMAP

    # Without a seed it uses every core. The layout is its default, named to silence a warning.
    return UMAP(metric="cosine", compatibility_layout=True).fit_transform(features)


def _compare(method: str, features: Floats) -> Ratio:
    settings = MapSettings(method)
    # These first calls also compile whatever this size needs, before anything is timed.
    ours, theirs = (
        trustworthiness(features, points, n_neighbors=15)
        for points in (embed(features, settings), _stock(method, features))
    )
    against, target = PEERS[method]
    repeats = 3 if len(features) < SIZES[1] else 1
    return Ratio(
        f"a {MAP_METHODS[method]} map of {len(features):,} points",
        against,
        seconds(lambda: embed(features, settings), repeats),
        seconds(lambda: _stock(method, features), repeats),
        f"{target}, trustworthiness within 0.01",
        f"trustworthiness {ours:.3f} against {theirs:.3f}",
    )
