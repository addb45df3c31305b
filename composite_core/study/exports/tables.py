"""Tables as CSV or Parquet."""

from pathlib import Path

import pandas as pd
from pandas.api.types import is_numeric_dtype

from composite_core.errors import InputError

FORMATS = ("csv", "parquet")
_FORMULA = tuple("=+-@\t\r")


def table_bytes(table: pd.DataFrame, format: str, guard: str = "'") -> bytes:
    """In a CSV, text that a spreadsheet would run as a formula gets the `guard` before it."""
    if format not in FORMATS:
        raise InputError(f'A table cannot be saved as "{format}". Choose {" or ".join(FORMATS)}.')
    if format == "parquet":
        return bytes(table.to_parquet(index=False))

    def guarded(cell: object) -> object:
        return guard + cell if isinstance(cell, str) and cell.startswith(_FORMULA) else cell

    safe = table.apply(lambda cells: cells if is_numeric_dtype(cells) else cells.map(guarded))
    return str(safe.rename(columns=guarded).to_csv(index=False)).encode("utf-8-sig")


def write_table(table: pd.DataFrame, path: Path) -> None:
    path.write_bytes(table_bytes(table, path.suffix.removeprefix(".")))
