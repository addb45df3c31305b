"""The import options that a study stores, and applies again to labels that are added to it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from composite_core.datasets.additions import ImportTarget
from composite_core.datasets.checks.attributes import UNKNOWN_WORDS, name_values
from composite_core.datasets.checks.words import normal_word, word_pairs
from composite_core.datasets.draft import Notice
from composite_core.datasets.formats.columns import Columns
from composite_core.datasets.formats.sheets import Sheet, read_sheet, sheet_of_frame
from composite_core.datasets.formats.table import KNOWN_NAMES
from composite_core.datasets.options import ImportOptions

_SINGLE_COLUMN_OPTIONS = ("image_column", "object_column", "group_column")
_WORD_TABLE_COLUMNS = {"aliases": ("alias", "word"), "families": ("word", "family")}


def combine_word_options(options: ImportOptions, stored: dict[str, Any]) -> dict[str, Any]:
    """Return the word options as JSON, with `options` after or instead of the `stored` ones.

    The tables of aliases and families are included, since their files may move.
    """
    merges = [(synonym, word) for synonym, word in (*stored.get("merge", ()), *options.merge)]
    combined = {
        "merge": list(dict.fromkeys(merges)),
        "drop": list(dict.fromkeys([*stored.get("drop", ()), *options.drop])),
        "missing": options.missing or stored.get("missing"),
        "min_count": options.min_count if options.min_count > 1 else stored.get("min_count"),
    }
    for name, columns in _WORD_TABLE_COLUMNS.items():
        path = getattr(options, name)
        combined[name] = stored.get(name, {}) | (word_pairs(path, *columns) if path else {})
    combined = {name: value for name, value in combined.items() if value}
    search = options.near_duplicates
    if (search := stored.get("near_duplicates") if search is None else search) is not None:
        combined["near_duplicates"] = search
    return combined


def combine_column_options(options: ImportOptions, stored: dict[str, Any]) -> dict[str, Any]:
    """Return the column options as JSON, with `options` after or instead of the `stored` ones."""
    combined = {name: getattr(options, name) or stored.get(name) for name in _SINGLE_COLUMN_OPTIONS}
    columns = [*stored.get("attribute_columns", ()), *options.attribute_columns]
    combined["attribute_columns"] = list({normal_word(name): name for name in columns}.values())
    return {name: value for name, value in combined.items() if value is not None}


def apply_stored_columns(
    options: ImportOptions, target: ImportTarget, table: Path | pd.DataFrame, notices: list[Notice]
) -> ImportOptions:
    """Return `options` with those of the target's column options that `table` has columns for."""
    stored = dict(target.column_options)
    headings = [stored[name] for name in _SINGLE_COLUMN_OPTIONS if name in stored]
    headings += stored.get("attribute_columns", ())
    roles = {**KNOWN_NAMES, **{f"stored:{heading}": (heading,) for heading in headings}}
    if isinstance(table, pd.DataFrame):
        sheet = sheet_of_frame("DataFrame", table, {}, roles)
    else:
        sheet = read_sheet(table, {}, roles)
    absent = {heading for heading in headings if f"stored:{heading}" not in sheet.columns}
    columns = stored.pop("attribute_columns", ())
    notices += [
        Notice(sheet.name, f'It has no column "{heading}", so that is blank for its rows.')
        for heading in (*columns, stored.get("group_column"))
        if heading in absent
    ]
    stored = {name: heading for name, heading in stored.items() if heading not in absent}
    stored["attribute_columns"] = [heading for heading in columns if heading not in absent]
    if target.dataset.statements is None:  # Older studies did not record their columns.
        given = {normal_word(getattr(options, name) or "") for name in _SINGLE_COLUMN_OPTIONS}
        inferred = _infer_attribute_columns(sheet, target.dataset.attributes["attribute"])
        given |= set(map(normal_word, options.attribute_columns))
        inferred = [name for name in inferred if normal_word(name) not in given]
        stored["attribute_columns"] += inferred
        notices += [
            Notice(f'{sheet.name}, column "{name}"', "Read as attributes: the study has its words.")
            for name in inferred
        ]
    return replace(options, **combine_column_options(options, stored))


def apply_column_options(guess: Columns, stored: dict[str, Any]) -> Columns:
    """Return `guess` with the `stored` column options in place of its guesses."""
    headings = {normal_word(heading): heading for heading in guess.rows}

    def find_heading(name: str) -> str | None:
        return headings.get(normal_word(name)) if name else None

    return replace(
        guess,
        image=find_heading(stored.get("image_column", "")) or guess.image,
        object=find_heading(stored.get("object_column", "")) or guess.object,
        attributes=tuple(filter(None, map(find_heading, stored.get("attribute_columns", ())))),
        group=find_heading(stored.get("group_column", "")),
    )


def _infer_attribute_columns(sheet: Sheet, attributes: pd.Series) -> list[str]:
    """Return the headings without a role whose cells mostly name one of `attributes`."""
    known = set(attributes.unique())
    cells = sheet.cells.loc[:, ~sheet.cells.columns.duplicated()]
    headings = []
    for heading in cells.columns.drop(["", *sheet.columns.values()], errors="ignore"):
        family, values = normal_word(heading), cells[heading].map(normal_word).astype("str")
        choices = pd.DataFrame({"family": family, "value": values[~values.isin(UNKNOWN_WORDS)]})
        names = choices.merge(name_values(choices, values[:0], []))["attribute"]
        names = names[names != ""]
        is_known = names.isin(known) | (names + f" ({family})").isin(known)
        if is_known.mean() >= 0.5 or (names.empty and family in known):
            headings.append(heading)
    return headings
