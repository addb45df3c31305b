import numpy as np
import pandas as pd
import pytest

from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.errors import InputError

IDS = ["007", "NA", "7", "é"]
MATRIX = np.random.default_rng(0).normal(size=(4, 16)).astype(np.float32)
UNIT = MATRIX / np.linalg.norm(MATRIX, axis=1, keepdims=True)
LABELS = pd.DataFrame({"id": IDS[::-1], "object": "cup"})
TABLE = pd.DataFrame(MATRIX, pd.Index(IDS, name="id")).add_prefix("f")
WRITERS = {
    "f.npz": lambda path: np.savez(path, features=MATRIX, ids=IDS),
    "f.csv": TABLE.to_csv,
    "f.tsv": lambda path: TABLE.to_csv(path, sep="\t"),
    "f.parquet": TABLE.to_parquet,
    "lists.parquet": pd.DataFrame({"vector": list(MATRIX), "id": IDS}).to_parquet,
}


def read(features, labels=LABELS):
    return read_dataset(labels, ImportOptions(features=features))


@pytest.mark.parametrize("name", WRITERS)
def test_vectors_are_joined_by_id_and_not_by_order(tmp_path, name):
    WRITERS[name](tmp_path / name)
    dataset = read(tmp_path / name).dataset
    assert dataset.regions["id"].tolist() == IDS[::-1]
    np.testing.assert_allclose(dataset.vectors[dataset.regions["id"]], UNIT[::-1], atol=1e-6)


def test_rows_without_a_usable_vector_are_skipped_and_counted(held):
    table = TABLE.drop("é")
    table.loc["7", "f3"] = np.nan
    imported = read(table)
    assert imported.dataset.regions["id"].tolist() == ["NA", "007"]
    assert held(imported) == (4, 4, 0)


def test_vectors_by_photo_with_some_photos_missing(read_csv):
    features = TABLE.set_axis(["a.jpg", "b.jpg", "gone.jpg", "spare.jpg"])
    dataset = read_csv(
        "image,object\ngone.jpg,cup\na.jpg,cup\na.jpg,mug", features=features
    ).dataset
    assert (dataset.images["digest"] != "").tolist() == [False, True]
    np.testing.assert_allclose(dataset.vectors[dataset.images["id"]], UNIT[[2, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (TABLE.reset_index(drop=True), "has no ids"),
        (TABLE.set_axis(list("wxyz")), "No id of the features"),
        (TABLE.set_axis(["7"] * 4), "twice"),
        (TABLE.assign(note="text"), "not all numbers"),
        ("features.npy", "numpy.savez"),
        ("absent.npz", "missing"),
    ],
)
def test_bad_features_say_what_to_do(features, message):
    with pytest.raises(InputError, match=message):
        read(features)


def test_pickled_arrays_are_not_loaded(tmp_path):
    np.savez(tmp_path / "f.npz", features=MATRIX, ids=np.array(IDS, object))
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path / "f.npz")
