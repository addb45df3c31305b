"""Labels on their way from a file to a `Dataset`, with an account of all that is lost."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import nan
from typing import Any

import pandas as pd

from composite_core.arrays import Mask
from composite_core.datasets.tables import BOX_COLUMNS

NOWHERE = -1
"""The row number that a reader gives for an id that its file does not define."""
WHOLE_IMAGE = (nan, nan, nan, nan)

Box = tuple[float, float, float, float]

# Each table's columns, with the value that they have when a reader leaves them out.
_COLUMNS: dict[str, dict[str, Any]] = {
    "images": {
        "source": "",
        "id": "",
        "file": "",
        "width": nan,
        "height": nan,
        "split": "",
        "group": "",
        "or_file": "",
        "sequence": "",
        "frame": nan,
    },
    "regions": {
        "where": "",
        "image": NOWHERE,
        "object": "",
        **dict.fromkeys(BOX_COLUMNS, nan),
        "id": "",
        "ignore": False,
        "track": "",
        "instance": 0,
    },
    "attributes": {"region": NOWHERE, "attribute": "", "label": "yes"},
    "choices": {"region": NOWHERE, "family": "", "value": ""},
    "relations": {"where": "", "subject": NOWHERE, "predicate": "", "object": NOWHERE},
}


@dataclass(frozen=True)
class Notice:
    """Something skipped or changed. The counts are of the rows that were left out with it."""

    where: str
    why: str
    images: int = 0
    regions: int = 0
    relations: int = 0


def format_names(names: list[str], limit: int) -> str:
    """Join up to `limit` of `names` for a notice, and count the rest."""
    remainder = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(name[:200] for name in names[:limit]) + remainder


@dataclass
class Draft:
    """Rows refer to each other by row number, so a repeated id can never shift a label.

    An image's `source` is its label file, and its size is the one stated there. `or_file` is tried
    if there is no `file`. A region without a box is its whole image. `choices` are attributes that
    come in families ("colour" is "red"): a region with no value in one is unknown for all of it.

    `sequence` and `frame` are the video and frame number that the label file states for an image.
    Regions with the same `track` show one object in several images. Regions with the same name and
    box are one object only if they have the same `instance` too.
    """

    images: pd.DataFrame
    regions: pd.DataFrame
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    choices: pd.DataFrame = field(default_factory=pd.DataFrame)
    relations: pd.DataFrame = field(default_factory=pd.DataFrame)
    skipped: list[Notice] = field(default_factory=list)
    changed: list[Notice] = field(default_factory=list)
    fractions: bool = False
    """Whether boxes are in fractions of the photo, and not in pixels."""
    extras: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Columns of the user's own, by region."""

    def __post_init__(self) -> None:
        for name in _COLUMNS:
            setattr(self, name, _typed(name, getattr(self, name)))

    def skip_images(self, why: pd.Series) -> None:
        """Drop the images in the index of `why`, with their regions and relations."""
        gone = self.regions["image"][self.regions["image"].isin(why.index)]
        relations = self._remove_regions(gone.index).map(gone).value_counts().to_dict()
        regions = gone.value_counts().to_dict()
        self.skipped += [
            Notice(file, text, 1, regions.get(row, 0), relations.get(row, 0))
            for (row, text), file in zip(why.items(), self.images["file"][why.index], strict=True)
        ]
        self.images = self.images.drop(why.index)

    def skip_regions(self, rows: pd.Series | Mask, why: str) -> None:
        """Drop the regions where `rows` is true, with their relations."""
        places = self.regions["where"][rows]
        relations = self._remove_regions(places.index).value_counts().to_dict()
        self.skipped += [Notice(at, why, 0, 1, relations.get(row, 0)) for row, at in places.items()]

    def skip_relations(self, rows: pd.Series, why: str) -> None:
        self.skipped += [Notice(at, why, relations=1) for at in self.relations["where"][rows]]
        self.relations = self.relations[~rows]

    def _remove_regions(self, rows: pd.Index) -> pd.Series:
        """Returns, for each relation that goes too, the region that it goes with."""
        self.regions = self.regions.drop(rows)
        self.attributes = self.attributes[~self.attributes["region"].isin(rows)]
        self.choices = self.choices[~self.choices["region"].isin(rows)]
        subject, target = self.relations["subject"], self.relations["object"]
        cause = subject.where(subject.isin(rows), target)
        self.relations = self.relations[~cause.isin(rows)]
        return cause[cause.isin(rows)]


class Rows:
    """Collects a draft row by row. `image` and `region` return the number of the new row."""

    def __init__(self) -> None:
        self.skipped: list[Notice] = []
        self.changed: list[Notice] = []
        self._change_counts: Counter[tuple[str, str]] = Counter()
        self._unread_counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._tables = {name: _Table(name) for name in _COLUMNS}

    def image(
        self,
        source: object,
        id: object,
        file: str,
        size: tuple[float | str | None, float | str | None] = (None, None),
        split: str = "",
        or_file: str = "",
        sequence: str = "",
        frame: float = nan,
        group: str = "",
    ) -> int:
        return self._tables["images"].add(
            str(source), str(id), file, *size, split, group, or_file, sequence, frame
        )

    def region(
        self,
        where: str,
        image: int,
        name: str,
        box: Box,
        id: object = "",
        ignore: bool = False,
        track: str = "",
    ) -> int:
        return self._tables["regions"].add(where, image, name, *box, str(id), ignore, track, 0)

    def attributes(self, region: int, names: list[str], label: str = "yes") -> None:
        for name in names:
            self._tables["attributes"].add(region, name, label)

    def choice(self, region: int, family: str, value: str) -> None:
        self._tables["choices"].add(region, family, value)

    def relation(self, where: str, subject: int, predicate: str, target: int) -> None:
        self._tables["relations"].add(where, subject, predicate, target)

    def unusable_region(self, where: str, why: str) -> None:
        self.skipped.append(Notice(where, why, regions=1))

    def count_change(self, where: str, why: str) -> None:
        """Count one occurrence of a change. All occurrences share one notice."""
        self._change_counts[where, why] += 1

    def count_unread(self, where: str, field_name: str, count: int = 1) -> None:
        """Count occurrences of a field that is not read. All fields of `where` share one notice."""
        self._unread_counts[where][field_name] += count

    def draft(self) -> Draft:
        changed = self.changed + [
            Notice(where, f"{why} This affects {count:,} in all.")
            for (where, why), count in self._change_counts.items()
        ]
        for where, counts in self._unread_counts.items():
            fields = [f"{name} ({count:,})" for name, count in counts.most_common()]
            changed.append(Notice(where, f"Not read: {format_names(fields, 20)}."))
        frames = {name: table.frame() for name, table in self._tables.items()}
        return Draft(**frames, skipped=self.skipped, changed=changed)


class _Table:
    """Packs rows into columns as they come, since millions of tuples would fill the memory."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._count = 0
        self._rows: list[tuple[object, ...]] = []
        self._packed: list[pd.DataFrame] = []

    def add(self, *row: object) -> int:
        self._rows.append(row)
        self._count += 1
        if len(self._rows) == 50_000:
            self._pack()
        return self._count - 1

    def frame(self) -> pd.DataFrame:
        self._pack()
        return pd.concat(self._packed, ignore_index=True)

    def _pack(self) -> None:
        rows = pd.DataFrame(self._rows, columns=list(_COLUMNS[self._name]))
        self._packed.append(_typed(self._name, rows))
        self._rows = []


def _typed(name: str, table: pd.DataFrame) -> pd.DataFrame:
    columns = _COLUMNS[name]
    table = table.assign(**{key: value for key, value in columns.items() if key not in table})
    for key in {"width", "height"} & set(columns):
        pixels = pd.to_numeric(table[key], errors="coerce")
        table[key] = pixels.where(pixels.between(1, 1e9))
    types = {key: "str" if value == "" else type(value) for key, value in columns.items()}
    return table[list(columns)].astype(types)
