"""From listed attributes and families of values to yes and unknown labels.

A table of statements has the columns region, family, value and label. A listed attribute has the
label "yes" or "unknown" and no family. A value in a family has a blank label.
"""

from collections.abc import Mapping

import pandas as pd

from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.formats.format import NO_WORDS, YES_WORDS
from composite_core.datasets.wildcards import ANY_ATTRIBUTE
from composite_core.errors import InputError

MAX_UNKNOWN_LABELS = 20_000_000
STATEMENT_COLUMNS = ["region", "family", "value", "label"]
UNKNOWN_WORDS = {
    "",
    "?",
    "-",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "unknown",
    "unspecified",
    "__undefined__",
}
_NEEDS_ITS_FAMILY = r"[-+]?[\d.,]+|none|other|yes|true"


def collect_statements(draft: Draft, is_sparse: bool) -> pd.DataFrame:
    """Return the draft's statements. If `is_sparse`, a region without any is unknown for all."""
    listed = draft.attributes.rename(columns={"attribute": "value"}).assign(family="")
    tables = [listed, draft.choices[~draft.choices["value"].isin(UNKNOWN_WORDS)].assign(label="")]
    if is_sparse:
        bare = draft.regions.index.difference(listed["region"][listed["label"] == "yes"])
        wildcard = {"family": "", "value": ANY_ATTRIBUTE, "label": "unknown"}
        tables.append(pd.DataFrame({"region": bare, **wildcard}))
    statements = pd.concat(tables, ignore_index=True)[STATEMENT_COLUMNS]
    return statements.astype(dict.fromkeys(STATEMENT_COLUMNS[1:], "str"))


def resolve_statements(
    statements: pd.DataFrame,
    regions: pd.Index,
    missing: str | None,
    word_families: Mapping[str, str],
    notices: list[Notice],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the tables (region, attribute, label) and (attribute, family).

    `word_families` has the families of listed attributes. A region that states nothing in a family
    is unknown for all of it, subject to `missing`. Yes overrules unknown.
    """
    is_listed = statements["label"] != ""
    listed = statements[is_listed].rename(columns={"value": "attribute"})
    affirmed = listed[listed["label"] == "yes"]
    choices = statements[~is_listed]
    choices = choices.merge(name_values(choices, affirmed["attribute"], notices))
    blanks = choices[:0] if missing == "no" else choices
    unknown = _unknown(regions, blanks)
    distinct = blanks.groupby("family")["attribute"].unique()
    notices += [
        Notice(f'attribute "{names[0]}"', "No region is a no for it, since a blank is unknown.")
        for names in distinct
        if len(names) == 1 and names[0]
    ]
    if missing == "unknown" and choices.empty and len(affirmed):
        bare = regions.difference(affirmed["region"])
        unknown.append(pd.DataFrame({"region": bare, "attribute": ANY_ATTRIBUTE}))
    elif missing == "unknown":  # A wildcard would also cover the families' attributes.
        unknown += _unknown(regions, affirmed.assign(family="attributes"))
    members = affirmed.assign(family=affirmed["attribute"].map(word_families)).dropna()
    unknown += _unknown(regions, members)
    chosen = choices[choices["attribute"] != ""].assign(label="yes")
    labels = pd.concat([listed, chosen, *(rows.assign(label="unknown") for rows in unknown)])
    labels = labels[["region", "attribute", "label"]].astype({"attribute": "str", "label": "str"})
    families = pd.concat([chosen, members])[["attribute", "family"]].drop_duplicates()
    return deduplicate_labels(labels), families.astype("str")


def deduplicate_labels(attributes: pd.DataFrame) -> pd.DataFrame:
    """Return one row per region and attribute, sorted by region. Yes overrules unknown."""
    ordered = attributes.sort_values(["region", "label"], ascending=[True, False], kind="stable")
    return ordered.drop_duplicates(["region", "attribute"]).reset_index(drop=True)


def name_values(
    choices: pd.DataFrame, listed_words: pd.Series, notices: list[Notice]
) -> pd.DataFrame:
    """Return each distinct family and value with the attribute it affirms, blank for a plain no."""
    names = choices[["family", "value"]].drop_duplicates()
    family, value = names["family"], names["value"]
    is_signed = value.isin(["1", "-1", "1.0", "-1.0"]).groupby(family).transform("all")
    value = value.mask(is_signed & value.str.startswith("-"), "0")
    flag = value.isin(YES_WORDS | NO_WORDS).groupby(family).transform("all")
    name = value.mask(value.str.fullmatch(_NEEDS_ITS_FAMILY), family + " " + value)
    name = name.mask(flag, family).mask(value.isin(["no", "false"]) | flag & value.isin(NO_WORDS))
    shared = family.groupby(name).transform("nunique") > 1
    clash = name.notna() & (shared | name.isin(listed_words.unique()))
    names["attribute"] = name.mask(clash, name + " (" + family + ")").fillna("")
    notices += [
        Notice(f'{row.family} "{row.value}"', f'Named "{row.attribute}": the word has other uses.')
        for row in names[clash].itertuples()
    ]
    return names


def _unknown(regions: pd.Index, stated: pd.DataFrame) -> list[pd.DataFrame]:
    """Every attribute of a family, for each region that states nothing in that family."""
    gaps = []
    total = 0
    for family, rows in stated.groupby("family"):
        names = rows["attribute"][rows["attribute"] != ""].unique()
        silent = regions.difference(rows["region"])
        total += len(silent) * len(names)
        if total > MAX_UNKNOWN_LABELS:
            raise InputError(
                f'"{family}" has {len(names):,} values and is blank for {len(silent):,} regions, '
                f"which makes over {MAX_UNKNOWN_LABELS:,} unknown labels in all. "
                "If it holds ids or free text, leave it out; or let a missing attribute mean no."
            )
        gaps.append(pd.MultiIndex.from_product([silent, names], names=["region", "attribute"]))
    return [pairs.to_frame(index=False) for pairs in gaps]
