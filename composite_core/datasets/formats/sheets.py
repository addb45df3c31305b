"""CSV, TSV, Excel and Parquet files as cells of text under a recognized header."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from statistics import mode
from unicodedata import normalize

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineSheet, CalamineWorkbook

from composite_core.datasets.draft import Notice
from composite_core.datasets.formats.files import (
    MAX_FILE_BYTES,
    check_size,
    check_unpacked_size,
    decoded,
    parsing,
)
from composite_core.datasets.formats.lists import list_cell
from composite_core.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".parquet", *_WORKBOOKS)
SEPARATORS = ",;\t|"
MAX_CELLS = 100_000_000
_HEADER_WITHIN = 30

Names = Mapping[str, tuple[str, ...]]
"""For each role, the headings that it may have, best first."""


@dataclass(frozen=True)
class Sheet:
    """Stripped cells, indexed by row number. `columns` gives the heading of each role found."""

    name: str
    cells: pd.DataFrame
    columns: dict[str, str]
    notices: list[Notice] = field(default_factory=list)

    def __getitem__(self, role: str) -> pd.Series:
        """A role's cells, blank if the table has no such column."""
        if role in self.columns:
            return self.cells[self.columns[role]]
        return pd.Series("", self.cells.index, dtype="str")

    @property
    def where(self) -> pd.Series:
        return f"{self.name}, row " + self.cells.index.to_series().astype("str")


def read_sheet(path: Path, required: Names, optional: Names | None = None) -> Sheet:
    """The header is the first row that has every required column; with none, the fullest."""
    notices: list[Notice] = []
    if path.suffix.lower() == ".parquet":
        frame = read_parquet(path, MAX_CELLS, MAX_FILE_BYTES)
        with parsing(path, "Parquet"):
            return sheet_of_frame(path.name, frame, required, optional)
    if path.suffix.lower() in _WORKBOOKS:
        rows = _workbook_rows(path, required, notices)
    else:
        rows = _text_rows(path, required, notices)
    return _sheet(path.name, rows, required, optional or {}, notices)


def read_parquet(path: Path, most_cells: int, most_bytes: int) -> pd.DataFrame:
    """In batches, since a small file can stand for any amount of repeated text."""
    with parsing(path, "Parquet", most_bytes), pq.ParquetFile(path) as file:
        check_cells(path.name, file.metadata.num_rows * file.metadata.num_columns, most_cells)
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=256):
            check_size(path, size := size + batch.nbytes, most_bytes)
            batches.append(batch)
        return pa.Table.from_batches(batches, file.schema_arrow).to_pandas()


def likeliest_separator(text: str) -> str:
    return max(SEPARATORS, key=text[:4096].count)


def check_cells(name: str, cells: int, most: int = MAX_CELLS) -> None:
    if cells > most:
        raise InputError(
            f"{name} spans over {most:,} cells. Delete stray rows and columns, or import a part."
        )


def sheet_of_frame(
    name: str, frame: pd.DataFrame, required: Names, optional: Names | None = None
) -> Sheet:
    if any(level is not None and level not in frame for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    rows = [list(map(format_cell, row)) for row in (frame.columns, *frame.itertuples(index=False))]
    return _sheet(name, rows, required, optional or {}, [], first_row=0)


def format_cell(cell: object) -> str:
    if isinstance(cell, Mapping):
        return json.dumps({str(key): _format_values(value) for key, value in cell.items()})
    if pd.api.types.is_list_like(cell) and isinstance(cell, Iterable):
        return list_cell(list(map(format_cell, cell)))
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}"
    return "" if pd.isna(cell) else str(cell)


def _format_values(value: object) -> list[str]:
    is_list = pd.api.types.is_list_like(value) and not isinstance(value, Mapping)
    return list(map(format_cell, value if is_list and isinstance(value, Iterable) else [value]))


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", normalize("NFKC", heading).casefold()) or heading.strip()


def _header_at(rows: Iterable[list[str]], required: Names) -> int | None:
    for at, row in enumerate(islice(rows, _HEADER_WITHIN)):
        keys = set(map(_key, row))
        if required and all(keys.intersection(map(_key, names)) for names in required.values()):
            return at
    return None


def _text_rows(path: Path, required: Names, notices: list[Notice]) -> list[list[str]]:
    """The separator is the one under which the header appears."""
    text, encoding = decoded(path)
    if not encoding.startswith("utf"):
        why = f"Read as {encoding}. If names look wrong, save it as UTF-8."
        notices.append(Notice(path.name, why))

    def rows(separator: str, strict: bool = False) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline=None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        try:
            yield from reader
        except csv.Error as error:
            raise ValueError(
                f"line {reader.line_num} or one before has a stray quote ({error})"
            ) from error

    with parsing(path, "a table"):
        fitting = (mark for mark in SEPARATORS if _header_at(rows(mark), required) is not None)
        return list(rows(next(fitting, likeliest_separator(text)), strict=True))


def _workbook_rows(path: Path, required: Names, notices: list[Notice]) -> list[list[str]]:
    merges = path.suffix.lower() != ".ods"
    with parsing(path, "a workbook"):
        check_unpacked_size(path)
        sheets, cells = {}, 0
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
                bottom, right = sheet.end or (0, 0)
                check_cells(path.name, cells := cells + (bottom + 1) * (right + 1))
                sheets[name] = _cells(sheet, merges)
    fitting = [name for name, rows in sheets.items() if _header_at(rows, required) is not None]
    if len(fitting) > 1:
        raise InputError(
            f"{path.name}: the sheets {' and '.join(fitting)} both hold labels. "
            "Put the labels on one sheet."
        )
    chosen = next(iter(fitting or sheets), "")
    notices += [
        Notice(f"{path.name}, sheet {name}", f"Not read: the labels are on {chosen}.")
        for name, rows in sheets.items()
        if rows and name != chosen
    ]
    return sheets.get(chosen, [])


def _cells(sheet: CalamineSheet, merges: bool) -> list[list[str]]:
    """A cell that is merged over several rows holds for each of them."""
    rows = [list(map(format_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _sheet(
    name: str,
    rows: list[list[str]],
    required: Names,
    optional: Names,
    notices: list[Notice],
    first_row: int = 1,
) -> Sheet:
    at = (
        _header_at(rows, required) if required or not _fullest(rows) else rows.index(_fullest(rows))
    )
    if at is None:
        raise InputError(_no_header(name, rows, required))
    header = [cell.strip() for cell in rows[at]]
    if any(sum(map(bool, row)) > 1 for row in rows[:at]):
        notices.append(
            Notice(name, f"Not read: the rows above the header in row {at + first_row}.")
        )
    # Some programs end every row with a separator. One row that is longer has shifted cells.
    width = max(len(header), mode([len(row) for row in rows[at + 1 :] if any(row)] or [0]))
    check_cells(name, len(rows) * width)
    body = {}
    for number, row in enumerate(rows[at + 1 :], start=at + 1 + first_row):
        cells = [cell.strip() for cell in row]
        if any(cells[len(header) :]) or (len(cells) > width and any(cells)):
            raise InputError(
                f"{name}, row {number}: it has {len(cells)} cells, but the header has "
                f"{len(header)}. Put quotes around a cell that holds the separator."
            )
        if any(cells) and cells != header:
            body[number] = (cells + [""] * len(header))[: len(header)]
    table = pd.DataFrame(list(body.values()), list(body), header, dtype="str")
    return Sheet(name, table, _roles(name, header, {**required, **optional}), notices)


def _roles(name: str, header: list[str], wanted: Names) -> dict[str, str]:
    columns = {}
    for role, names in wanted.items():
        matches = ([heading for heading in header if _key(heading) == _key(n)] for n in names)
        found = next(filter(None, matches), [])
        if len(found) > 1:
            raise InputError(f'{name} has {len(found)} columns called "{found[0]}". Keep one.')
        if found:
            columns[role] = found[0]
    return columns


def _fullest(rows: list[list[str]]) -> list[str]:
    """The first row that is half as full as any: a title is less, and a header may have gaps."""
    filled = [sum(map(bool, row)) for row in rows[:_HEADER_WITHIN]]
    return next((row for row, n in zip(rows, filled, strict=False) if 2 * n > max(filled)), [])


def _no_header(name: str, rows: list[list[str]], required: Names) -> str:
    header = _fullest(rows)
    if not any(header):
        return f"{name} is empty. Save the table again."
    missing = [
        f'"{names[0]}"'
        for role, names in required.items()
        if _header_at([header], {role: names}) is None
    ]
    return (
        f"{name} has no column {' or '.join(missing)}. Its columns are "
        f"{', '.join(header)[:300]}. Rename them, or for the labels say which to use with "
        "--image-column, --object-column and --attribute-column."
    )
