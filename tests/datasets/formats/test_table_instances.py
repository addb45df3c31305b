"""Which rows without boxes are different objects."""

import pandas as pd
import pytest

FEATURES = pd.DataFrame([[1.0, 0.0]], pd.Index(["a.jpg"], name="id"))
SEPARATE, MERGED = [{"red"}, {"blue"}], [{"red", "blue"}]


@pytest.mark.parametrize("features", [None, FEATURES], ids=["photos", "vectors of photos"])
@pytest.mark.parametrize(
    ("heading", "ids", "expected"),
    [
        ("attributes", ("1", "2"), SEPARATE),
        ("attributes", ("1", "1"), MERGED),
        ("attributes", ("", ""), MERGED),
        ("colour", ("", ""), SEPARATE),
        ("colour", ("1", "1"), MERGED),
    ],
)
def test_ids_or_families_tell_objects_apart(read_csv, labels_of, features, heading, ids, expected):
    text = f"image,object,{heading},id\na.jpg,chair,red,{ids[0]}\na.jpg,chair,blue,{ids[1]}"
    imported = read_csv(text, attribute_columns=(heading,), features=features)
    assert labels_of(imported.dataset) == expected


def test_one_product_in_two_identical_files_is_one_object(read_csv, tmp_path):
    (tmp_path / "copy.jpg").write_bytes((tmp_path / "a.jpg").read_bytes())
    assert len(read_csv("image,object,id\na.jpg,chair,1\ncopy.jpg,chair,2").dataset.regions) == 1
