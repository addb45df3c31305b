"""The attributes and families of a data set, from its statements and those of an existing study."""

from dataclasses import replace
from typing import Any

import pandas as pd

from composite_core.datasets.additions import ImportTarget
from composite_core.datasets.checks.attributes import (
    STATEMENT_COLUMNS,
    deduplicate_labels,
    name_values,
    resolve_statements,
)
from composite_core.datasets.checks.tidying import WordEditor, add_implied_attributes
from composite_core.datasets.draft import Notice
from composite_core.datasets.tables import Dataset

_MIN_EXCLUSIVE_FRACTION = 0.8


def label_attributes(
    dataset: Dataset,
    target: ImportTarget | None,
    word_options: dict[str, Any],
    editor: WordEditor,
    notices: list[Notice],
) -> Dataset:
    """Fill `attributes` and `families` from `dataset.statements`, which are the new regions'.

    The target's regions are labelled again too, since a new value in a family is unknown for those
    that state none, and a word that gets a second use is renamed.
    """
    statements = dataset.statements
    assert statements is not None
    if target and target.dataset.statements is None:
        statements = _recover_statements(target.dataset, statements)
    elif target:
        statements = pd.concat([target.dataset.statements, statements], ignore_index=True)
    region_ids = pd.Index(dataset.regions["id"])
    resolved, families = resolve_statements(
        statements.assign(region=region_ids.get_indexer(statements["region"])),
        pd.RangeIndex(len(region_ids)),
        word_options.get("missing"),
        word_options.get("families", {}),
        notices,
    )
    attributes, families = editor.edit_attributes(resolved, families)
    if dataset.parents is not None:
        attributes = add_implied_attributes(attributes, dataset.parents)
    if target:
        attributes, families = _keep_existing_names(target, resolved, attributes, families, notices)
    attributes = attributes.assign(region=region_ids.take(attributes["region"]).astype("str"))
    dataset = replace(dataset, attributes=attributes.reset_index(drop=True))
    if target and target.dataset.statements is None:
        # The recovered statements only cover the families of this addition.
        return replace(dataset, families=target.dataset.families, statements=None)
    return replace(dataset, families=families, statements=statements)


def _keep_existing_names(
    target: ImportTarget,
    resolved: pd.DataFrame,
    attributes: pd.DataFrame,
    families: pd.DataFrame,
    notices: list[Notice],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Restore the target's attributes that edits name, or that a new merge or drop removed."""
    existing = target.dataset
    lost = set(existing.attributes["attribute"].unique()) - set(attributes["attribute"].unique())
    old_families = families[:0] if existing.families is None else existing.families
    lost_families = old_families[old_families["attribute"].isin(lost)]
    names, restored_names = set(families["attribute"]), {}
    for word, family in zip(lost_families["attribute"], lost_families["family"], strict=True):
        if (name := f"{word} ({family})") in names and word in target.edited_attributes:
            restored_names[name] = word
            notices.append(Notice(f'attribute "{name}"', f'Stays "{word}", as edits call it.'))
        elif name in names:
            notices.append(Notice(f'attribute "{word}"', f'Renamed "{name}" in the whole study.'))
    attributes, families = (
        rows.replace({"attribute": restored_names}) for rows in (attributes, families)
    )
    lost -= set(restored_names.values())
    kept = lost & {*resolved["attribute"].unique(), *target.edited_attributes}
    rows = existing.attributes[existing.attributes["attribute"].isin(kept)]
    rows = rows.assign(region=pd.Index(existing.regions["id"]).get_indexer(rows["region"]))
    families = pd.concat([families, lost_families[lost_families["attribute"].isin(kept)]])
    return deduplicate_labels(pd.concat([attributes, rows])), families.reset_index(drop=True)


def _recover_statements(existing: Dataset, added: pd.DataFrame) -> pd.DataFrame:
    """Return statements for a study that stored none, followed by the `added` ones.

    An attribute of the study joins an added family if that has it as a value, or if it behaves like
    such a one: unknown for the same regions, and rarely true together with another.
    """
    yes, unknown = (
        {
            str(word): frozenset(regions)
            for word, regions in existing.attributes[existing.attributes["label"] == label].groupby(
                "attribute"
            )["region"]
        }
        for label in ("yes", "unknown")
    )
    choices = added[added["label"] == ""]
    names = name_values(choices, added["value"][:0], [])
    is_flag = (names["attribute"] == "") | (names["attribute"] == names["family"])
    is_flag = is_flag.groupby(names["family"]).transform("all")
    names["attribute"] = names["attribute"].mask(is_flag, names["family"])
    qualified = names["attribute"] + " (" + names["family"] + ")"
    names["attribute"] = qualified.where(qualified.isin(yes), names["attribute"])
    matches = names[names["attribute"].isin(yes)]
    unassigned = sorted(yes.keys() - set(matches["attribute"]), key=lambda w: (-len(yes[w]), w))

    listed = existing.attributes.rename(columns={"attribute": "value"}).assign(family="")
    tables = []
    for family, rows in matches.groupby("family"):
        members = list(rows["attribute"].unique())
        blank = frozenset.intersection(*(unknown.get(word, frozenset()) for word in members))
        covered = set().union(*(yes[word] for word in members))
        for word in [] if is_flag[rows.index[0]] else list(unassigned):
            is_exclusive = len(yes[word] - covered) >= _MIN_EXCLUSIVE_FRACTION * len(yes[word])
            if is_exclusive and unknown.get(word, frozenset()) == blank:
                members.append(word)
                unassigned.remove(word)
                covered |= yes[word]
        is_member = listed["value"].isin(members) & (listed["label"] == "yes")
        chosen = listed[is_member].assign(family=family, label="")
        listed = listed[~is_member]
        if is_flag[rows.index[0]]:
            chosen["value"] = "yes"
        regions = existing.regions["id"]
        denying = regions[~regions.isin(covered | blank)].to_frame("region")
        tables += [chosen, denying.assign(family=family, value="no", label="")]
    # Added values take the study's spelling, such as "silver (colour)".
    spellings = matches[~is_flag[matches.index]]
    respelled = added.merge(spellings, "left", ["family", "value"])
    respelled["value"] = respelled["attribute"].fillna(respelled["value"])
    return pd.concat([listed, *tables, respelled], ignore_index=True)[STATEMENT_COLUMNS]
