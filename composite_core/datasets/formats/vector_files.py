"""Files of feature vectors: an .npz of `ids` and `features`, or a table with an id in each row."""

import io
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.npyio import NpzFile

from composite_core.arrays import Floats
from composite_core.datasets.formats.files import (
    check_unpacked_size,
    decoded,
    parsing,
)
from composite_core.datasets.formats.sheets import check_cells, likeliest_separator, read_parquet
from composite_core.errors import InputError

SUFFIXES = (".npz", ".parquet", ".csv", ".tsv")
MAX_BYTES = 16 * 1024**3
_MOST_NUMBERS = MAX_BYTES // np.float32().itemsize
_IDS = ("id", "ids", "image", "file_name", "filename", "file")


def read_vectors(source: Path | pd.DataFrame) -> tuple[pd.Index, Floats]:
    """The ids as text, and a row for each. A DataFrame may have its ids as its index."""
    name = "The DataFrame of features" if isinstance(source, pd.DataFrame) else Path(source).name
    try:
        ids, values = _of_table(name, source) if isinstance(source, pd.DataFrame) else _read(source)
        matrix = np.asarray(values, np.float32)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{name}: the features are not all numbers, as many in each row ({error}). "
            "Keep only the id and the vector."
        ) from error
    if matrix.ndim != 2 or len(matrix) != len(ids) or matrix.shape[1] < 2:
        raise InputError(
            f"{name} has {len(ids):,} ids and features of the shape {matrix.shape}. "
            "Give each id a row of two or more numbers."
        )
    text = ids.astype("str").fillna("").str.normalize("NFC").str.strip().str.replace("\\", "/")
    text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if text.has_duplicates:
        raise InputError(f'{name} has the id "{text[text.duplicated()][0]}" twice. Keep one row.')
    return text, matrix


def _read(source: Path) -> tuple[pd.Index, object]:
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(
            f"{path.name}: features are joined by id, so they come as {', '.join(SUFFIXES)}. "
            'Save an array with numpy.savez("features.npz", ids=ids, features=features).'
        )
    if suffix == ".npz":
        return _of_arrays(path)
    if suffix == ".parquet":
        return _of_table(path.name, read_parquet(path, _MOST_NUMBERS, MAX_BYTES))
    return _of_table(path.name, _read_text(path))


def _read_text(path: Path) -> pd.DataFrame:
    """Numbers are parsed as they are read: as cells of text they would not fit in memory."""
    text = decoded(path)[0]
    separator, data = likeliest_separator(text), text.encode()
    decimal = "," if separator != "," and re.search(r";-?\d+,\d", text) else "."
    read = partial(pd.read_csv, sep=separator, decimal=decimal, skipinitialspace=True)
    with parsing(path, "feature vectors"):
        headings = read(io.BytesIO(data), nrows=0).columns
        check_cells(path.name, len(headings) * data.count(b"\n"), _MOST_NUMBERS)
        ids = _id_column(headings)
        blanks = {name: ["", "nan", "NaN", "NA"] for name in headings.drop(ids)}
        # Ids stay text, so that 007 is not 7 and NA is not missing.
        table = read(io.BytesIO(data), dtype={ids: str}, keep_default_na=False, na_values=blanks)
        table = table[table[ids] != ""].set_index(ids)
    # A column without a heading is a saved row number, or follows a last separator.
    return table.loc[:, ~table.columns.str.startswith("Unnamed: ")]


def _of_arrays(path: Path) -> tuple[pd.Index, object]:
    with parsing(path, "arrays of text and numbers, without Python objects", MAX_BYTES):
        check_unpacked_size(path, MAX_BYTES)
        with path.open("rb") as packed, NpzFile(packed) as file:
            arrays = sorted(map(np.asarray, file.values()), key=np.ndim)
        if [array.ndim for array in arrays] != [1, 2] or not arrays[0].nbytes:
            raise InputError(f"{path.name} must hold two arrays: the ids, and a row for each.")
        return pd.Index(arrays[0].astype(str)), arrays[1]


def _id_column(headings: pd.Index) -> str:
    named = (heading for name in _IDS for heading in headings if str(heading).lower() == name)
    return str(next(named, headings[0]))


def _of_table(name: str, table: pd.DataFrame) -> tuple[pd.Index, object]:
    if table.empty:
        raise InputError(f"{name} is empty. Save the features again.")
    if str(column := _id_column(table.columns)).lower() in _IDS:
        table = table.set_index(column)
    elif isinstance(table.index, pd.RangeIndex) and table.index.name is None:
        raise InputError(f'{name} has no ids. Add a column "id" that matches the labels.')
    listed = table.shape[1] == 1 and pd.api.types.is_list_like(table.iat[0, 0])
    return table.index, table.iloc[:, 0].tolist() if listed else table.to_numpy()
