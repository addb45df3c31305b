import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from composite_core.datasets import vector_matching
from composite_core.datasets.importing import ImportOptions, read_dataset


def generate_copies(source_count, copy_count, seed=0):
    """Row i is a noisy copy of source i % source_count."""
    random = np.random.default_rng(seed)
    sources = np.tile(random.normal(size=(source_count, 32)), (copy_count, 1))
    return sources + random.normal(5, 0.05, sources.shape)


def import_images(vectors, near_duplicates=None, **columns):
    labels = pd.DataFrame({"id": range(len(vectors)), "object": "cup", **columns})
    features = pd.DataFrame(vectors).rename_axis("id")
    options = ImportOptions(features=features, near_duplicates=near_duplicates)
    return read_dataset(labels, options).dataset.images


def test_clusters_equal_single_linkage_across_blocks(monkeypatch):
    monkeypatch.setattr(vector_matching, "_BLOCK_CELLS", 1000)
    vectors = generate_copies(50, 4) + np.random.default_rng(1).normal(0, 0.22, (200, 32))
    expected = AgglomerativeClustering(
        None, metric="cosine", linkage="single", distance_threshold=1 - vector_matching.MIN_COSINE
    ).fit_predict(vectors - vectors.mean(axis=0))
    assert 60 < expected.max() < 180
    assert adjusted_rand_score(expected, vector_matching.cluster_vectors(vectors)) == 1


def test_copies_share_a_fold_in_a_generated_split():
    images = import_images(generate_copies(40, 2))
    assert images["fold"][:40].tolist() == images["fold"][40:].tolist()
    assert (images["group"].nunique(), images["fold"].nunique()) == (40, 4)


def test_copies_share_a_fold_within_a_given_training_split():
    sources = np.arange(120) % 40
    split = np.where(sources < 30, "train", "test")
    images = import_images(generate_copies(40, 3), split=split)
    assert images["split"].tolist() == split.tolist()
    assert images["fold"].groupby(sources).nunique().tolist() == [1] * 40


def test_a_test_copy_of_a_training_image_moves_to_its_fold():
    vectors = generate_copies(40, 2)[:45]
    images = import_images(vectors, split=["train"] * 30 + ["test"] * 15)
    assert images.index[images["split"] == "test"].tolist() == list(range(30, 40))
    assert images["fold"][40:].tolist() == images["fold"][:5].tolist()


def test_a_disabled_search_keeps_the_given_split():
    split = ["train"] * 30 + ["test"] * 15
    assert import_images(generate_copies(40, 2)[:45], False, split=split)["split"].tolist() == split


@pytest.mark.parametrize(("cluster_size", "expected_groups"), [(40, 41), (120, 160)])
def test_an_oversized_cluster_does_not_disable_grouping(cluster_size, expected_groups):
    vectors = np.vstack([generate_copies(40, 2), generate_copies(1, cluster_size, seed=1)])
    images = import_images(vectors)
    assert images["group"][:40].tolist() == images["group"][40:80].tolist()
    assert (images["group"].nunique(), images["fold"].nunique()) == (expected_groups, 4)


def test_tight_classes_are_not_copies_but_copies_within_them_are_found():
    random = np.random.default_rng(3)
    originals = generate_copies(4, 25)
    images = import_images(np.vstack([originals, originals + random.normal(0, 0.002, (100, 32))]))
    assert images["group"][:100].is_unique
    assert images["group"][:100].tolist() == images["group"][100:].tolist()


@pytest.mark.parametrize("dimension_count", [2, 3, 5])
def test_unrelated_rows_in_few_dimensions_keep_their_given_split(dimension_count):
    vectors = np.random.default_rng(2).normal(size=(200, dimension_count))
    images = import_images(vectors, split=["train"] * 150 + ["test"] * 50)
    assert (images["split"] == "test").sum() >= 49
