"""Guessing what a table's columns hold, for a user to confirm."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from composite_core.datasets.formats.format import is_categorical
from composite_core.datasets.formats.sheets import read_sheet
from composite_core.datasets.formats.table import KNOWN_NAMES
from composite_core.datasets.images import PHOTO_SUFFIXES
from composite_core.errors import InputError

_LIKELY = {
    "kind": ("type", "kind", "product_type", "article_type", "species", "item", "product", "name"),
    "group": ("group", "video", "video_id", "product_id"),
}


@dataclass(frozen=True)
class Columns:
    """The first `rows`, and guesses. `recognized` headings, such as a box's, need no choice."""

    rows: pd.DataFrame
    recognized: tuple[str, ...]
    image: str | None
    object: str | None
    attributes: tuple[str, ...]
    group: str | None


def guess_columns(path: Path) -> Columns:
    names = {**KNOWN_NAMES, **_LIKELY}
    try:
        sheet = read_sheet(path, {"image": names["image"]}, names)
    except InputError:
        sheet = read_sheet(path, {}, names)
    cells = sheet.cells.loc[:, (sheet.cells.columns != "") & ~sheet.cells.columns.duplicated()]
    roles = sheet.columns
    free = [name for name in cells if name not in roles.values()]
    photos = (name for name in free if _names_photos(cells[name]))
    image = roles.get("image") or next(photos, None) or roles.get("id")
    words = [name for name in free if name != image and _holds_words(cells[name])]
    named = roles.get("object") or roles.get("kind") or next(iter(words), None)
    listed = [roles["attributes"]] if "attributes" in roles else [w for w in words if w != named]
    chosen = ("image", "object", "attributes", *_LIKELY)
    recognized = dict.fromkeys(name for role, name in roles.items() if role not in chosen)
    return Columns(cells.head(5), (*recognized,), image, named, (*listed,), roles.get("group"))


def _names_photos(cells: pd.Series) -> bool:
    return bool(cells.str.lower().str.endswith(tuple(PHOTO_SUFFIXES)).mean() > 0.5)


def _holds_words(cells: pd.Series) -> bool:
    """A few values that repeat, and are not measurements."""
    values = cells[cells != ""].drop_duplicates()
    measured = pd.to_numeric(values, errors="coerce").notna().all() and set(values) != {"0", "1"}
    return is_categorical(len(values), len(cells)) and not measured
