"""The user's own facts about photos or regions, kept as columns/image.parquet or region.parquet."""

from pathlib import Path

import pandas as pd

from composite_core.datasets.formats.sheets import read_sheet
from composite_core.errors import InputError
from composite_core.storage.atomic import writing
from composite_core.study.analysis.ids import KEY_COLUMNS, photo_ids
from composite_core.study.store import Store


def import_columns(store: Store, path: Path) -> list[str]:
    """Columns join those that were added before, and replace any of the same name."""
    sheet = read_sheet(path, {"key": KEY_COLUMNS["image"] + KEY_COLUMNS["region"]}, KEY_COLUMNS)
    by_region = (
        "region" in sheet.columns and sheet["region"].isin(store.dataset.regions["id"]).any()
    )
    level = "region" if by_region else "image"
    ids = sheet["region"] if by_region else photo_ids(store.dataset, sheet["image"])
    table = sheet.cells.drop(columns=list({*sheet.columns.values()})).set_axis(ids)
    table = table.loc[:, (table.columns != "") | (table != "").any().to_numpy()]
    for name in table.columns[table.columns.duplicated()][:1]:
        raise InputError(
            f'{path.name} has several columns called "{name}". Give each its own heading.'
        )
    table = table[table.index.notna()]
    if table.empty:
        raise InputError(
            f"{path.name} says nothing about this study. It needs a column `image` with photos' "
            "ids or file names, or `id` with regions' ids, and at least one more column."
        )
    table = table[~table.reset_index(drop=True).assign(**{"": table.index}).duplicated().to_numpy()]
    for key in table.index[table.index.duplicated()][:1]:
        raise InputError(f'{path.name} has rows for "{key}" that differ. Keep one row per {level}.')
    with store.locked(), writing(_path(store, level)) as scratch:
        kept = own_columns(store, level).drop(columns=table.columns, errors="ignore")
        kept.join(table, how="outer").to_parquet(scratch)
    return list(table.columns)


def own_columns(store: Store, level: str) -> pd.DataFrame:
    """Text, indexed by the id of an "image" or of a "region"."""
    path = _path(store, level)
    return pd.read_parquet(path) if path.exists() else pd.DataFrame(index=pd.Index([], dtype="str"))


def _path(store: Store, level: str) -> Path:
    return store.folder / "columns" / f"{level}.parquet"
