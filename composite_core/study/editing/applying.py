"""The labels that some changes lead to. Photos, splits and folds stay as they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from composite_core.datasets.tables import BOX_COLUMNS, Dataset
from composite_core.datasets.wildcards import ANY_ATTRIBUTE
from composite_core.study.editing.log import Change


def apply_changes(dataset: Dataset, changes: Sequence[Change]) -> Dataset:
    """Of two changes to one label the later holds.

    An added box is unknown for every attribute that it is not given: nobody has looked for those.
    """
    by_field = defaultdict(list)
    for change in changes:
        by_field[change.field].append(change)
    added = pd.DataFrame(
        [(one.item, one.other, one.word, *one.box, False) for one in by_field["box"]],
        columns=["id", "image", "object", *BOX_COLUMNS, "ignore"],
    )
    regions = _joined(dataset.regions, added)
    names = regions["id"].map({one.item: one.word for one in by_field["object"]})
    is_excluded = regions["id"].map({one.item: one.value != "no" for one in by_field["ignore"]})
    regions = regions.assign(
        object=regions["object"].where(names.isna(), names.astype("str")),
        ignore=regions["ignore"].where(is_excluded.isna(), is_excluded.eq(True)),
    )
    words = dataset.attributes["attribute"].unique().tolist()
    words = [ANY_ATTRIBUTE] if ANY_ATTRIBUTE in words else words
    attributes = [(region, word, "unknown") for region in added["id"] for word in words]
    attributes += [(one.item, one.word, one.value) for one in by_field["attribute"]]
    relations = [(one.item, one.word, one.other, one.value) for one in by_field["relation"]]
    attribute_table = _overruled(dataset.attributes, ["region", "attribute"], attributes)
    relation_table = _overruled(
        dataset.relations.assign(label="yes"), ["subject", "predicate", "object"], relations
    )
    relation_table = relation_table[relation_table["label"] != "no"].drop(columns="label")
    return replace(
        dataset,
        regions=regions,
        attributes=_drop_redundant_negatives(attribute_table),
        relations=relation_table.reset_index(drop=True),
        ignored_crops=_build_ignored_crops(by_field["ignore_crop"]),
    )


def _build_ignored_crops(changes: Sequence[Change]) -> pd.DataFrame | None:
    """Return None if no crop is ignored, so that the digest equals that of unedited labels."""
    latest = {(change.item, change.word): change for change in changes}
    rows = [
        (change.item, change.word, "", change.other, *change.box)
        if change.box
        else (change.item, change.word, change.item, "", 0.0, 0.0, 0.0, 0.0)
        for change in latest.values()
        if change.value != "no"
    ]
    columns = ["item", "composite", "region", "image", *BOX_COLUMNS]
    return pd.DataFrame(rows, columns=columns) if rows else None


def _overruled(
    table: pd.DataFrame, keys: list[str], rows: Sequence[tuple[str, ...]]
) -> pd.DataFrame:
    given = pd.DataFrame(rows, columns=[*keys, "label"]).drop_duplicates(keys, keep="last")
    touched = table[table[keys[0]].isin(given[keys[0]])]
    replaced = pd.MultiIndex.from_frame(touched[keys]).isin(pd.MultiIndex.from_frame(given[keys]))
    return _joined(table.drop(touched.index[replaced]), given)


def _drop_redundant_negatives(attributes: pd.DataFrame) -> pd.DataFrame:
    """An unlisted attribute is a no, so a "no" row is needed only to override a wildcard."""
    wildcard_regions = attributes.loc[attributes["attribute"] == ANY_ATTRIBUTE, "region"]
    is_needed = (attributes["label"] != "no") | attributes["region"].isin(wildcard_regions)
    return attributes[is_needed].reset_index(drop=True)


def _joined(table: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, more.astype(table.dtypes[more.columns])], ignore_index=True)
