"""Table cells that hold JSON, and rows that state the absence of an object."""

import re
from functools import cache

import msgspec
import pandas as pd

from composite_core.datasets.formats.lists import list_items
from composite_core.datasets.formats.sheets import Sheet, format_cell
from composite_core.errors import InputError

type _Scalar = str | bool | int | float | None

_OBJECT_START = r"""\[?\s*\{\s*["'][^"']*["']\s*:"""


def read_object_names(sheet: Sheet) -> pd.Series:
    """Return the object column, with `["cat"]` as "cat". Raise InputError for any other JSON."""
    names = sheet["object"].copy()
    for row, cell in names[names.str.match(r"""[\[{]\s*["'{\]]""")].items():
        items = list_items(cell)
        if re.match(_OBJECT_START, cell) or (len(items) > 1 and cell.endswith("]")):
            raise InputError(
                f'{sheet.name}, row {row}: the column "{sheet.columns["object"]}" holds JSON, not '
                "one name. Give a row per object. From Label Studio or VIA, export COCO instead."
            )
        if cell.startswith("[") and cell.endswith("]"):
            names[row] = "".join(items)
    return names


def split_lists(cells: pd.Series, column: str, locations: pd.Series) -> pd.DataFrame:
    """Return a row of `region` and `column` for each item of the list in each of `cells`.

    Raise InputError, with the row's entry in `locations`, if an item is part of a JSON object.
    """
    items = cells.astype(object).map(cache(list_items)).explode().fillna("").astype("str")
    for row in items.index[items.str.match(_OBJECT_START)][:1]:
        raise InputError(
            f"{locations[row]}: {cells[row][:60]} cannot be read as attributes. Write a list of "
            'names, or JSON without nesting, such as {"colour": "red"}.'
        )
    return pd.DataFrame({"region": items.index, column: items.array})


def extract_choices(cells: pd.Series) -> tuple[pd.Series, pd.DataFrame]:
    """Read each cell such as `{"colour": "red"}` as families.

    Return `cells` with those left blank, and their rows of `region`, `family` and `value`.
    """
    parsed = {row: _parse_record(cell) for row, cell in cells[cells.str.startswith("{")].items()}
    records = {row: record for row, record in parsed.items() if record is not None}
    choices = [
        (row, family, format_cell(value))
        for row, record in records.items()
        for family, values in record.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    table = pd.DataFrame(choices, columns=["region", "family", "value"])
    return cells.mask(cells.index.isin(records), ""), table


def find_absent_objects(sheet: Sheet) -> pd.Series:
    """Return True for each row whose `confidence` is 0, in a column of only 0 and 1.

    Open Images lists in this way the labels that were verified as absent.
    """
    confidence = pd.to_numeric(sheet["confidence"], errors="coerce")
    return (confidence == 0) & (set(confidence.dropna()) == {0, 1})


def _parse_record(cell: str) -> dict[str, _Scalar | list[_Scalar]] | None:
    """Return None for a cell that is not a JSON object of scalars and lists of scalars."""
    try:
        return msgspec.json.decode(cell, type=dict[str, _Scalar | list[_Scalar]])
    except msgspec.DecodeError:
        return None
