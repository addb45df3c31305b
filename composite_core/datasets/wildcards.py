"""One row of the attributes table that makes every unlisted attribute of a region unknown.

Visual Genome has millions of regions without attributes and tens of thousands of attribute names,
so one row per pair would not fit in memory.
"""

import pandas as pd

ANY_ATTRIBUTE = "*"
"""With the label "unknown". A row that names the attribute takes precedence over it."""


def get_attribute_names(attributes: pd.DataFrame) -> list[str]:
    """Return the sorted attribute names in `attributes`, without the wildcard."""
    return sorted(set(attributes["attribute"].unique()) - {ANY_ATTRIBUTE})


def expand_wildcards(attributes: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Replace each wildcard row with an "unknown" row for each of `names` that its region lacks."""
    is_wildcard = attributes["attribute"] == ANY_ATTRIBUTE
    pairs = pd.MultiIndex.from_product(
        [attributes["region"][is_wildcard], pd.Index(names, dtype="str")],
        names=["region", "attribute"],
    )
    unknown = pairs.to_frame(index=False).assign(label="unknown")
    expanded = pd.concat([attributes[~is_wildcard], unknown], ignore_index=True)
    return expanded.drop_duplicates(["region", "attribute"])
