"""A file that someone else wrote reaches nothing outside its folder, and runs no code."""

import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.errors import InputError


class Trap:
    """Makes a folder when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize(
    "name", ["{}/private.jpg", "../private.jpg", "..\\private.jpg", "file://{}/private.jpg"]
)
def test_no_name_reaches_a_photo_outside_the_folder(tmp_path, photo, name):
    photo("private.jpg"), photo("set/a.jpg")
    labels = tmp_path / "set" / "labels.csv"
    labels.write_text(f"image,object\na.jpg,cat\n{name.format(tmp_path)},dog", encoding="utf-8")
    imported = read_dataset(labels)
    assert imported.dataset.regions["object"].tolist() == ["cat"]
    assert "missing" in imported.skipped[0].why


def test_an_absolute_path_is_read_once_the_user_gives_its_folder(tmp_path, photo):
    table = pd.DataFrame({"image": [str(photo("far/away/a.jpg"))], "object": ["cat"]})
    dataset = read_dataset(table, ImportOptions(images=tmp_path)).dataset
    assert dataset.images["path"].tolist() == table["image"].tolist()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="The system has no named pipes")
def test_a_pipe_is_never_opened(read_csv, tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg"), os.mkfifo(tmp_path / "pipe.csv")
    assert len(read_csv("image,object\na.jpg,cat\npipe.jpg,dog").skipped) == 1
    with pytest.raises(InputError, match="not a plain file"):
        read_dataset(tmp_path / "pipe.csv")


def test_a_name_that_is_not_unicode_is_refused(read_csv):
    with pytest.raises(InputError, match="not valid Unicode"):
        read_csv('image,object,attributes\na.jpg,cat,"[""\\ud800""]"')


@pytest.mark.parametrize("name", ["x.npz", "x.npy", "x.parquet", "x.csv"])
def test_a_pickle_given_as_features_is_not_run(read_csv, tmp_path, name):
    (tmp_path / name).write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    with pytest.raises(InputError):
        read_csv("image,object\na.jpg,cat", features=tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_objects_in_an_array_are_not_run(read_csv, tmp_path):
    np.savez(tmp_path / "x.npz", ids=np.array([Trap(tmp_path / "ran")]), features=np.ones((1, 2)))
    with pytest.raises(InputError, match="without Python objects"):
        read_csv("image,object\na.jpg,cat", features=tmp_path / "x.npz")
    assert not (tmp_path / "ran").exists()
    with np.load(tmp_path / "x.npz", allow_pickle=True) as control:
        control["ids"]
    assert (tmp_path / "ran").exists()


def test_a_parquet_type_that_holds_a_pickle_is_not_run(tmp_path, photo):
    import pyarrow as pa
    import pyarrow.parquet as pq

    photo("a.jpg")
    extension = {
        "ARROW:extension:name": "arrow.py_extension_type",
        "ARROW:extension:metadata": pickle.dumps(Trap(tmp_path / "ran"), protocol=0),
    }
    schema = pa.schema(
        [("image", pa.string()), pa.field("object", pa.string(), metadata=extension)]
    )
    pq.write_table(pa.table([["a.jpg"], ["cat"]], schema=schema), tmp_path / "labels.parquet")
    assert read_dataset(tmp_path).dataset.regions["object"].tolist() == ["cat"]
    assert not (tmp_path / "ran").exists()


def workbook_with(path: Path, doctype, cell):
    """A workbook whose second object is written as `cell`."""
    pd.DataFrame({"image": ["a.jpg", "b.jpg"], "object": ["cat", 7]}).to_excel(path, index=False)
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert 't="n"><v>7</v>' in parts[sheet]
    parts[sheet] = doctype + parts[sheet].replace('t="n"><v>7</v>', f't="str">{cell}')
    with zipfile.ZipFile(path, "w") as book:
        for name, text in parts.items():
            book.writestr(name, text)
    return path


def test_a_workbooks_formula_is_read_as_its_saved_value(read_csv, tmp_path):
    path = workbook_with(tmp_path / "x.xlsx", "", "<f>1+1</f><v>dog</v>")
    assert read_dataset(path).dataset.regions["object"].tolist() == ["cat", "dog"]


def test_a_workbooks_entities_are_not_expanded(read_csv, tmp_path):
    path = workbook_with(tmp_path / "x.xlsx", '<!DOCTYPE x [<!ENTITY e "dog">]>', "<v>&e;</v>")
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_dataset(path)
