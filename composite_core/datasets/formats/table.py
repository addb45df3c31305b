"""A table with a row per region, and perhaps a second table of relations between their ids."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from composite_core.datasets.draft import NOWHERE, Draft, Notice
from composite_core.datasets.formats.box_units import detect_fractions
from composite_core.datasets.formats.format import NO_WORDS, YES_WORDS, Format, split_in_name
from composite_core.datasets.formats.sheets import (
    SUFFIXES,
    Names,
    Sheet,
    read_sheet,
    sheet_of_frame,
)
from composite_core.datasets.formats.table_boxes import (
    BOX_NAMES,
    read_boxes,
    remove_unused_box_roles,
)
from composite_core.datasets.formats.table_cells import (
    extract_choices,
    find_absent_objects,
    read_object_names,
    split_lists,
)
from composite_core.datasets.options import ImportOptions
from composite_core.datasets.tables import BOX_COLUMNS, REGION_COLUMNS
from composite_core.errors import InputError

_IMAGE = ("image", "file_name", "file", "image_path", "file_path", "path", "image_name", "photo")
_OBJECT = ("object", "class", "class_name", "label", "label_name", "category")
_OPTIONAL: Names = {
    "attributes": ("attributes", "attribute"),
    "unknown": ("unknown",),
    "id": ("id", "region_id", "object_id"),
    "split": ("split", "subset"),
    "ignore": ("ignore", "iscrowd", "difficult", "is_group_of"),
    "confidence": ("confidence",),
}
_RELATIONS: Names = {
    "subject": ("subject", "subject_id"),
    "predicate": ("predicate", "relation", "relationship"),
    "object": ("object", "object_id", "target"),
}
KNOWN_NAMES: Names = {"image": _IMAGE, "object": _OBJECT, **_OPTIONAL, **BOX_NAMES}
RELATION_FILES = ("relations", "relationships")
_FAMILY = "family:"
_EXPORT_HEADINGS = {"id", "image", "object", "ignore", "attributes", "unknown", "split", "group"}
"""The header of exported labels, whose `group` column needs no option."""


def find(files: list[Path]) -> list[Path]:
    return [path for path in files if path.suffix.lower() in SUFFIXES]


def has_table_options(options: ImportOptions) -> bool:
    named = options.image_column, options.object_column, options.group_column, options.relations
    return any((*named, *options.attribute_columns))


def is_split_into_files(files: list[Path]) -> bool:
    """Whether these are one table in parts, such as train.csv and test.csv."""
    return len(files) > 1 and all(split_in_name(path.stem) for path in files)


def read(files: list[Path], options: ImportOptions) -> Draft:
    beside = [path for path in files if path.stem.lower() in RELATION_FILES]
    labels = [path for path in files if path not in {*beside, *options.side_files}]
    if not labels:
        raise InputError(f"{files[0]} is not a table of regions. Give the table of labels.")
    if len(labels) > 1 and not is_split_into_files(labels):
        names = ", ".join(path.name for path in labels[:5])
        raise InputError(f"There are several tables: {names}. Give the one with the labels.")
    sheets = {path: read_sheet(path, *_names(options)) for path in labels}
    relations = options.relations or next(iter(beside), None)
    draft = _draft(sheets, relations)
    draft.changed += [
        Notice(path.name, f"Not read: the relations are in {Path(relations).name}.")
        for path in beside
        if relations and path != Path(relations).resolve()
    ]
    return draft


def read_frame(frame: pd.DataFrame, options: ImportOptions) -> Draft:
    if options.images is None and options.features is None:
        raise InputError("A DataFrame has no folder of its own. Give `images`, the photos' folder.")
    sheet = sheet_of_frame("DataFrame", frame, *_names(options))
    return _draft({Path(sheet.name): sheet}, options.relations)


def _names(options: ImportOptions) -> tuple[Names, Names]:
    # With features there need be no photos, and an id can stand for one.
    image = _IMAGE if options.features is None else (*_IMAGE, "id")
    required = {
        "image": (options.image_column,) if options.image_column else image,
        "object": (options.object_column,) if options.object_column else _OBJECT,
    }
    if options.group_column:
        required["group"] = (options.group_column,)
    for column in options.attribute_columns:
        if column.lower() not in _OPTIONAL["attributes"]:
            required[_FAMILY + column] = (column,)
    # A column that the user gave a role has no other, even if it is called "width" or "subset".
    claimed = {names[0].lower() for role, names in required.items() if role.startswith(_FAMILY)}
    optional = {**_OPTIONAL, **BOX_NAMES}
    return required, {r: tuple(n for n in optional[r] if n not in claimed) for r in optional}


def _resolve_roles(sheet: Sheet) -> Sheet:
    """Return `sheet` with only the roles that are read, so that other columns get a notice."""
    columns = dict(remove_unused_box_roles(sheet).columns)
    if not find_absent_objects(sheet).any():
        columns.pop("confidence", None)
    if _EXPORT_HEADINGS.issubset(sheet.cells.columns) and sheet.cells.columns.is_unique:
        columns.setdefault("group", "group")
    return replace(sheet, columns=columns)


def _draft(sheets: dict[Path, Sheet], relations: Path | None) -> Draft:
    sheets = {path: _resolve_roles(sheet) for path, sheet in sheets.items()}
    rows = pd.concat([_rows(*item, len(sheets) > 1) for item in sheets.items()], ignore_index=True)
    families = [column for column in rows if column.startswith(_FAMILY)]
    keys = ["file", "split", "group", "width", "height"]
    photos = rows[rows["file"] != ""].groupby(keys, sort=False, dropna=False)
    rows["image"] = photos.ngroup().reindex(rows.index, fill_value=NOWHERE)
    images = rows[rows["image"] != NOWHERE].drop_duplicates("image").set_index("image")
    # A row with only a photo's name keeps that photo as a negative.
    labelled = (rows[["object", "attributes", *families]] != "").any(axis=1) | rows["given"]
    regions = rows[labelled | (rows["file"] == "")]
    regions = regions.assign(instance=_number_instances(regions, families))
    attribute_cells, json_choices = extract_choices(regions["attributes"])
    attributes = [
        split_lists(cells, "attribute", regions["where"]).assign(label=label)
        for cells, label in ((attribute_cells, "yes"), (regions["unknown"], "unknown"))
    ]
    choices = [json_choices]
    for column in families:
        family_cells, json_choices = extract_choices(regions[column])
        family = column.removeprefix(_FAMILY)
        choices += [
            split_lists(family_cells, "value", regions["where"]).assign(family=family),
            json_choices,
        ]
    notices = [notice for sheet in sheets.values() for notice in _notices(sheet)]
    draft = Draft(
        images.assign(id=images["file"]).rename_axis(None),
        regions,
        pd.concat(attributes, ignore_index=True),
        pd.concat(choices, ignore_index=True),
        _relations(Path(relations), regions, notices) if relations else pd.DataFrame(),
        changed=notices,
        extras=_extras(list(sheets.values())),
    )
    _account_for_boxes(draft, regions)
    is_absent = regions["is_absent"][draft.regions.index]
    draft.skip_regions(is_absent, "Its confidence is 0: the object was verified as absent.")
    return draft


def _rows(path: Path, sheet: Sheet, split_by_name: bool) -> pd.DataFrame:
    roles = ["object", "group", *_OPTIONAL, *(r for r in sheet.columns if r.startswith(_FAMILY))]
    rows = read_boxes(sheet).assign(**{role: sheet[role] for role in roles})
    return rows.assign(
        source=str(path),
        where=sheet.where,
        id=_ids(rows["id"]),
        object=read_object_names(sheet),
        is_absent=find_absent_objects(sheet),
        file=sheet["image"].str.replace("\\", "/"),
        split=rows["split"].str.lower().replace("", split_in_name(path.stem) * split_by_name),
        ignore=rows["ignore"].str.lower().isin(YES_WORDS),
    )


def _number_instances(regions: pd.DataFrame, families: list[str]) -> pd.Series:
    """Number from 0 the objects in each photo, where no box tells them apart.

    Rows are different objects if their ids differ or, without ids, their values in `families`.
    """
    unboxed = regions[~regions["given"]]
    identity = unboxed[families].mask(unboxed["id"] != "", "", axis=0).assign(id=unboxed["id"])
    codes = identity.groupby([*families, "id"], sort=False).ngroup()
    ranks = codes.groupby(unboxed["image"]).rank(method="dense")
    return (ranks - 1).reindex(regions.index, fill_value=0).astype(int)


def _ids(cells: pd.Series) -> pd.Series:
    """A column of whole numbers with a blank in it is often saved as 1.0, 2.0 and so on."""
    return cells.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _unused(sheet: Sheet) -> pd.DataFrame:
    cells = sheet.cells
    return cells.loc[:, ~cells.columns.isin(sheet.columns.values()) & (cells != "").any().array]


def _notices(sheet: Sheet) -> list[Notice]:
    why = "Kept, but not as a label. If it holds attributes, name it with --attribute-column."
    notices = [Notice(f'{sheet.name}, column "{heading}"', why) for heading in _unused(sheet)]
    is_flag = sheet["ignore"].str.lower().isin({"", *YES_WORDS, *NO_WORDS})
    notices += [
        Notice(f'{sheet.name}, column "{sheet.columns["ignore"]}"', f'"{value}" is read as no.')
        for value in sheet["ignore"][~is_flag].unique()[:5]
    ]
    return sheet.notices + notices


def _extras(sheets: list[Sheet]) -> pd.DataFrame:
    """The columns that have no role: numbers as numbers, and under headings that are free."""
    tables = [own.set_axis(_free(list(own)), axis=1) for own in map(_unused, sheets)]
    extras = pd.concat(tables, ignore_index=True).fillna("")
    for name, cells in extras.items():
        # A leading zero or many digits make a code, which a number would not keep.
        if cells.str.fullmatch(r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?)?").all():
            extras[name] = pd.to_numeric(cells.mask(cells == ""))
    return extras


def _free(headings: list[str]) -> list[str]:
    uses, free = Counter(["", *REGION_COLUMNS]), []
    for name in headings:
        while taken := uses[name]:
            uses[name] += 1
            name = f"{name} (column{f' {taken}' * (taken > 1)})".strip()
        uses[name] = 1
        free.append(name)
    return free


def _account_for_boxes(draft: Draft, regions: pd.DataFrame) -> None:
    detect_fractions(draft)
    if regions["given"].any():
        draft.changed += [
            Notice(where, "It has no box, so its region is the whole photo.")
            for where in regions["where"][~regions["given"] & (regions["file"] != "")]
        ]
    broken = regions["given"] & regions[BOX_COLUMNS].isna().any(axis=1)
    draft.skip_regions(broken, "The box is not four numbers.")
    draft.skip_regions(draft.regions["image"] == NOWHERE, "The row names no photo.")


def _relations(path: Path, regions: pd.DataFrame, notices: list[Notice]) -> pd.DataFrame:
    """Ids may repeat from photo to photo, if the relations have an image column too."""
    sheet = read_sheet(path, _RELATIONS, {"image": _IMAGE})
    notices += sheet.notices
    notices += [Notice(f'{sheet.name}, column "{name}"', "Not read.") for name in _unused(sheet)]
    regions = regions[regions["id"] != ""]
    if regions.empty:
        raise InputError(f'{path.name} joins regions by id. Add an "id" column to the labels.')
    keys = regions["id"] + "\n" + (regions["file"] if "image" in sheet.columns else "")
    distinct = ~regions.duplicated(["id", "file", "object", *BOX_COLUMNS])
    for _, region in regions[keys.duplicated() & distinct].head(1).iterrows():
        raise InputError(
            f'{region["where"]}: the id "{region["id"]}" is used twice, so {path.name} is '
            "ambiguous. Give each region its own id."
        )
    row_of = pd.Series(regions.index[distinct], keys[distinct])
    photo = "\n" + sheet["image"].str.replace("\\", "/")
    ends = pd.DataFrame(
        {end: (_ids(sheet[end]) + photo).map(row_of) for end in ("subject", "object")}
    )
    return ends.fillna(NOWHERE).assign(where=sheet.where, predicate=sheet["predicate"])


FORMAT = Format("table", find, read)
