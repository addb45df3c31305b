import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA

from composite_core.composites import Composite
from composite_core.detectors.spatial import Mixture
from composite_core.embedding import MapSettings
from composite_core.errors import InputError
from composite_core.plots.examples import spaced_out
from composite_core.study.views import exploring, mapping
from composite_core.study.views.exploring import Examples
from composite_core.study.views.placement import offset_density, placement


def commonest(study, task):
    results = study.results(task)
    key = results.composites["examples"].idxmax()
    return Examples(study.workspace(), results.task, Composite.from_key(key))


@pytest.mark.parametrize("task", ["object_attribute", "triplet"])
def test_each_point_is_the_example_that_it_names(small_demo, task):
    examples = commonest(small_demo, task)
    made = examples.map(MapSettings("pca"))
    points = made.points
    features = np.vstack(
        [
            examples.workspace.truth_features(examples.task, examples.parts[part], np.array([at]))
            for part, at in zip(points["part"], points["position"], strict=True)
        ]
    )
    expected = PCA(2, svd_solver="full").fit_transform(features)
    assert pdist(points[["x", "y"]]) == pytest.approx(pdist(expected), abs=0.02)
    assert points["id"].is_unique
    assert set(small_demo.dataset.images.set_index("id").loc[points["image"], "split"]) == {"train"}
    own = pdist(features[points["part"] == "joint"], "cosine")
    assert made.distances["joint"].sum() == len(own)
    mean = np.average(made.distances.index, weights=made.distances["joint"])
    assert mean == pytest.approx(own.mean(), abs=0.0125)


def test_a_sampled_map_keeps_the_whole_histograms(small_demo, monkeypatch):
    whole = commonest(small_demo, "object_attribute").map(MapSettings("pca"))
    monkeypatch.setattr(exploring, "POINTS_PER_SET", 3)
    sampled = commonest(small_demo, "object_attribute").map(MapSettings("pca"))
    counts = [made.points["part"].value_counts().to_dict() for made in (whole, sampled)]
    assert counts[0] != counts[1] == {part: min(n, 3) for part, n in counts[0].items()}
    assert sampled.distances.equals(whole.distances)


def test_a_cached_map_needs_no_worker(small_demo, monkeypatch):
    examples, settings = commonest(small_demo, "object_attribute"), MapSettings("pca", seed=5)
    made = mapping.get_map("demo", examples, settings)
    monkeypatch.delattr(mapping.background, "submit")
    assert mapping.get_map("demo", examples, settings).points.equals(made.points)


def test_a_phrase_without_examples_gets_a_sentence(small_demo):
    missing = Examples(small_demo.workspace(), small_demo.results().task, Composite("cat", ("x",)))
    with pytest.raises(InputError, match="no examples"):
        missing.map(MapSettings("pca"))


def test_thumbnails_never_overlap(small_demo):
    tiles = spaced_out(commonest(small_demo, "triplet").map(MapSettings("pca")).points)
    cells = tiles[["x", "y"]].to_numpy() / tiles[["width", "height"]].to_numpy()
    assert pdist(cells, "chebyshev").min() > 0.99


def test_the_density_is_the_mixtures_marginal():
    pairs = np.random.default_rng(0).standard_normal((20, 4)) @ np.triu(np.ones((4, 4))) + 0.5
    density = offset_density(Mixture.fit(pairs), 3)
    covariance = np.cov(pairs[:, :2].T, bias=True) + (0.005 + 0.5 / 20) * np.eye(2)
    grid = np.stack(np.meshgrid(density.columns, density.index), axis=-1)
    expected = multivariate_normal(pairs[:, :2].mean(axis=0), covariance).pdf(grid)
    assert density.to_numpy() == pytest.approx(expected, abs=1e-4)


def test_a_hat_lies_above_its_wearer(small_demo):
    found = placement(small_demo.workspace(), Composite("person", (), "wearing", "hat"))
    assert found.pairs["own"].any() and (found.pairs["y"] < 0).all()
    assert found.density.sum(axis=1).idxmax() < 0
