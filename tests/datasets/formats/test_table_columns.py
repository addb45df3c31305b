"""Columns and cells whose meaning depends on their values."""

import pandas as pd
import pytest

from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.errors import InputError


def get_unused_columns(imported):
    return [notice.where.split('"')[1] for notice in imported.changed if "Kept, but" in notice.why]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("x1,y1,x2,y2,width,height", "10,20,60,60,50,40"),
        ("x1,y1,x2,y2,Width,Height", "10,20,60,60,51,41"),
        ("x,y,w,h,width,height", "10,20,50,40,50,40"),
    ],
)
def test_the_size_of_a_box_is_not_the_size_of_its_photo(read_csv, header, cells):
    """The box has the photo's aspect ratio, so a misreading scales it without skipping it."""
    imported = read_csv(f"image,object,{header}\na.jpg,cat,{cells}")
    assert imported.dataset.boxes.tolist() == [[10, 20, 60, 60]]
    assert get_unused_columns(imported) == header.split(",")[-2:]


def test_a_box_that_spans_its_resized_photo_is_scaled(read_csv):
    imported = read_csv("image,object,x1,y1,x2,y2,width,height\na.jpg,cat,0,0,50,40,50,40")
    assert imported.dataset.boxes.tolist() == [[0, 0, 100, 80]]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("width,height", "45,90", ["width", "height"]),
        ("image_width,image_height", "100,80", []),
        ("top", "oak", ["top"]),
        ("x1,y1,x2,y2,cx,cy", "1,2,5,6,3,4", ["cx", "cy"]),
        ("confidence", "0", ["confidence"]),
    ],
)
def test_recognized_headings_that_are_not_used_are_kept(read_csv, header, cells, expected):
    imported = read_csv(f"image,object,{header}\na.jpg,table,{cells}")
    assert get_unused_columns(imported) == expected
    assert set(expected) <= set(imported.dataset.regions)


def test_an_object_that_was_verified_as_absent_leaves_a_negative_photo(read_csv, held):
    imported = read_csv("image,label,Confidence\na.jpg,cat,1\nb.jpg,cat,0\nc.jpg,,")
    assert imported.dataset.regions["image"].tolist() == ["a.jpg"]
    assert imported.dataset.images["id"].tolist() == ["a.jpg", "b.jpg", "c.jpg"]
    assert held(imported) == (3, 2, 0)


def test_an_unclear_ignore_flag_is_reported(read_csv):
    imported = read_csv("image,object,ignore\na.jpg,cat,crowd\nb.jpg,cat,no")
    assert [n.why for n in imported.changed if "ignore" in n.where] == ['"crowd" is read as no.']


@pytest.mark.parametrize("as_text", [True, False])
def test_a_json_object_of_attributes_is_read_as_families(read_csv, tmp_path, labels_of, as_text):
    records = [{"colour": "red", "old": False}, {"colour": ["blue", "green"], "old": True}]
    table = pd.DataFrame({"image": ["a.jpg", "b.jpg"], "object": "car", "attributes": records})
    if as_text:
        table["attributes"] = [pd.Series(record).to_json() for record in records]
    dataset = read_dataset(table, ImportOptions(images=tmp_path)).dataset
    assert labels_of(dataset) == [{"red"}, {"blue", "green", "old"}]


def test_a_list_of_one_name_is_that_name(read_csv):
    assert read_csv("image,object\na.jpg,['cat']").dataset.regions["object"].tolist() == ["cat"]


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("object", '[{"x": 1, "rectanglelabels": ["car"]}]'),
        ("object", '{"choices": ["car"]}'),
        ("object", '["car", "chair"]'),
        ("attributes", '{"colour": {"red": true}}'),
        ("attributes", "{'colour': 'red'}"),
        ("attributes", '{"a": ' + "[" * 60_000 + "]" * 60_000 + "}"),
    ],
    ids=["records", "record", "two names", "nested", "Python", "deeply nested"],
)
def test_other_json_is_refused_with_its_row(read_csv, column, cell):
    table = pd.DataFrame({"image": ["a.jpg"], "object": "car", column: cell})
    with pytest.raises(InputError, match=r"row 2: .*JSON"):
        read_csv(table.to_csv(index=False))


def test_data_above_the_header_is_reported(read_csv):
    imported = read_csv("b.jpg,dog\nimage,object\na.jpg,cat")
    assert "Not read: the rows above the header in row 2." in [n.why for n in imported.changed]
