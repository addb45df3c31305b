import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, trustworthiness
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from composite_core import embedding
from composite_core.embedding import MAP_LIMIT, MAP_METHODS, MapSettings, embed, neighbours_kept
from composite_core.errors import InputError

pytestmark = pytest.mark.slow

every_method = pytest.mark.parametrize("method", MAP_METHODS)


@pytest.fixture(scope="module")
def features():
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.normal(size=(15, 32)), 20, axis=0) + 0.5 * rng.normal(size=(300, 32))
    return normalize(rows).astype(np.float32)


@pytest.fixture(scope="module")
def reference_trust(features):
    return trustworthiness(features, TSNE(random_state=0, max_iter=400).fit_transform(features))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("method", ["umap", "tsne"])
def test_a_map_keeps_neighbourhoods_better_than_pca(features, reference_trust, method):
    trust = trustworthiness(features, embed(features, MapSettings(method)))
    assert trust > reference_trust - 0.01
    assert trust > trustworthiness(features, embed(features, MapSettings("pca"))) + 0.02


def test_pca_agrees_with_scikit_learn(features):
    expected = pdist(PCA(2).fit_transform(features))
    np.testing.assert_allclose(pdist(embed(features, MapSettings("pca"))), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("method", "change"),
    [
        ("umap", {"seed": 1}),
        ("umap", {"neighbours": 2}),
        ("umap", {"min_distance": 1}),
        ("tsne", {"seed": 2**32 - 1}),
        ("tsne", {"perplexity": 1}),
    ],
)
def test_a_map_repeats_until_a_setting_changes(features, method, change):
    points = embed(features[:80], MapSettings(method))
    assert (points == embed(features[:80], MapSettings(method))).all()
    changed = embed(features[:80], MapSettings(method, **change))
    assert np.isfinite(changed).all()
    assert not np.allclose(points, changed)


@every_method
@pytest.mark.parametrize("count", [0, 1, 2, 3, 4, 5, 6, 12])
def test_a_set_smaller_than_the_settings_is_mapped(features, method, count):
    points = embed(features[:count], MapSettings(method, neighbours=200, perplexity=200))
    assert points.shape == (count, 2)
    assert np.isfinite(points).all()
    assert len(np.unique(points, axis=0)) == count
    assert 0 <= neighbours_kept(features[:count], points) <= 1


@every_method
@pytest.mark.parametrize("distinct", [1, 30])
def test_copies_share_a_point_and_move_nothing(features, method, distinct):
    points = embed(np.tile(features[:distinct], (40, 1)), MapSettings(method))
    assert (points == np.tile(embed(features[:distinct], MapSettings(method)), (40, 1))).all()


@every_method
def test_rows_that_differ_only_by_rounding_are_mapped(features, method):
    noise = 1e-8 * np.random.default_rng(0).standard_normal((60, 32), dtype=np.float32)
    assert np.isfinite(embed(features[0] + noise, MapSettings(method))).all()


def test_neighbours_kept_agrees_with_scikit_learn(features, monkeypatch):
    monkeypatch.setattr(embedding, "_BLOCK_CELLS", 1)
    points = embed(features, MapSettings("pca"))
    true, shown = (
        NearestNeighbors(n_neighbors=10).fit(rows).kneighbors()[1] for rows in (features, points)
    )
    expected = np.mean([len(set(a) & set(b)) / 10 for a, b in zip(true, shown, strict=True)])
    assert neighbours_kept(features, points) == pytest.approx(expected, abs=1e-3)
    assert neighbours_kept(features, np.random.default_rng(0).permutation(points)) < 0.1


@pytest.mark.parametrize(
    "setting",
    [
        {"method": "isomap"},
        {"neighbours": 1},
        {"neighbours": 7.5},
        {"neighbours": "15"},
        {"min_distance": 1.5},
        {"perplexity": float("nan")},
        {"seed": -1},
    ],
)
def test_a_bad_setting_is_refused_with_its_value(setting):
    with pytest.raises(InputError, match=str(*setting.values())):
        MapSettings(**setting)


def test_too_many_or_broken_features_are_refused():
    with pytest.raises(InputError, match="at most"):
        embed(np.ones((MAP_LIMIT + 1, 1)), MapSettings())
    with pytest.raises(InputError, match="NaN"):
        embed(np.full((9, 3), np.nan), MapSettings())


def test_importing_loads_no_map_library():
    code = "import sys, composite_core.embedding; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "composite_core.embedding" in loaded
    assert not {"umap", "openTSNE", "numba"} & set(loaded)
