import io

import pandas as pd
import pytest

from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.errors import InputError

CLEAN = """image,object,attributes,x1,y1,x2,y2,split,id
a.jpg,café,old|red,10.5,20,50,60,train,0
a.jpg,None,,1,2,30.25,40,train,123456789012
b.jpg,cup,red,5,6,70,80,test,7
c.jpg,,,,,,,train,
"""
FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=[""])


def assert_clean(imported, labels_of):
    dataset = imported.dataset
    assert dataset.images["split"].tolist() == ["train", "test", "train"]
    assert dataset.regions["id"].tolist() == ["0", "123456789012", "7"]
    assert dataset.regions["object"].tolist() == ["café", "none", "cup"]
    assert dataset.boxes.tolist() == [[10.5, 20, 50, 60], [1, 2, 30.25, 40], [5, 6, 70, 80]]
    assert labels_of(dataset) == [{"old", "red"}, set(), {"red"}]
    assert not imported.skipped


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25"), "utf-8"),
        ("Spring shoot, all labels\n\n" + CLEAN.replace("\n", "\n,,,\n"), "utf-8"),
        (CLEAN.upper().replace(",", ", "), "utf-8"),
        (CLEAN.replace("\n", ",\n").replace("id,", "id"), "utf-8"),
        (CLEAN.replace("old|red", '"old, red"').replace("70", "７０"), "utf-8"),
        (CLEAN.replace("old|red", "\"['old', 'red']\"").replace("None,", "None,[]"), "utf-8"),
        (FRAME.to_csv(), "utf-8"),
    ],
)
def test_csv_as_people_save_it(read_csv, labels_of, text, encoding):
    assert_clean(read_csv(text, encoding), labels_of)


def test_excel_parquet_and_dataframe(read_csv, labels_of, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"note": ["read me"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Labels", startrow=2, startcol=1, index=False)
    lists = FRAME.assign(attributes=[["old", "red"], [], ["red"], None])
    lists.to_parquet(tmp_path / "labels.parquet")
    for source in (tmp_path / "book.xlsx", tmp_path / "labels.parquet", lists.set_index("image")):
        assert_clean(read_dataset(source, ImportOptions(images=tmp_path)), labels_of)


def test_a_merged_cell_holds_for_its_rows(read_csv, labels_of, tmp_path):
    FRAME.set_index(["image", "object"]).to_excel(tmp_path / "book.xlsx", merge_cells=True)
    assert_clean(read_dataset(tmp_path / "book.xlsx"), labels_of)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("xmin,ymin,xmax,ymax", "10,20,60,40"),
        ("x,y,width,height", "10,20,50,20"),
        ("left,top,w,h,width,height", "10,20,50,20,100,80"),
        ("x_center,y_center,w,h", "0.35,0.375,0.5,0.25"),
        ("x1,y1,x2,y2", ".1,.25,.6,.5"),
        ("x1,y1,x2,y2,width,height", '"1,000","2,000","6,000.0",4000,10000,8000'),
    ],
)
def test_box_columns(read_csv, header, cells):
    boxes = read_csv(f"filename,class,{header}\na.jpg,cat,{cells}").dataset.boxes
    assert boxes[0] == pytest.approx([10, 20, 60, 40])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("pic,object\na.jpg,cat", 'no column "image".*pic, object.*--image-column'),
        ("image,object,Object\na.jpg,cat,dog", "2 columns"),
        ("image,object,x1,y1,x2\na.jpg,cat,1,2,3", "x1, y1, x2, y2"),
        ('image,object,bbox\na.jpg,cat,"[1,2,3,4]"', "bbox"),
        ("image;object;x1;y1;x2;y2\na.jpg;cat;1,234;2;30;40", 'row 2: "1,234"'),
        ('image,object\na.jpg,"cat\nb.jpg,dog', "quote"),
        ("image,attributes,object,id\na.jpg,old,cat,\nb.jpg,old,red,cat,", "row 3: it has 5 cells"),
    ],
)
def test_unclear_tables_are_refused_with_the_cause(read_csv, text, message):
    with pytest.raises(InputError, match=message):
        read_csv(text)


def test_named_columns_and_those_left_over(read_csv):
    imported = read_csv("pic,kind,colour\na.jpg,cat,red", image_column="pic", object_column="kind")
    assert not imported.dataset.has_boxes
    assert [notice.where for notice in imported.changed] == [
        'labels.csv, column "colour"',
        "b.jpg, c.jpg, d.jpg",
    ]


def test_a_folder_of_tables_with_ids_that_count_per_photo(read_csv, tmp_path):
    (tmp_path / "train.csv").write_text("image,object,id\na.jpg,cat,1\na.jpg,mat,2")
    (tmp_path / "test.csv").write_text("image,object,id\nb.jpg,dog,1\nb.jpg,rug,2")
    (tmp_path / "relations.csv").write_text("image,subject,predicate,object\na.jpg,1,on,2")
    dataset = read_dataset(tmp_path).dataset
    regions = dataset.regions.set_index("id")
    assert regions.loc[dataset.relations.loc[0, ["subject", "object"]], "object"].tolist() == [
        "cat",
        "mat",
    ]
    assert dict(dataset.images[["id", "split"]].to_numpy()) == {"a.jpg": "train", "b.jpg": "test"}
    (tmp_path / "relations.csv").write_text("subject,predicate,object\n1,on,2")
    with pytest.raises(InputError, match="used twice"):
        read_dataset(tmp_path)
