"""Each photo, object, relation and id once."""

import pandas as pd

from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.tables import BOX_COLUMNS


def photo_keys(images: pd.DataFrame) -> pd.Series:
    """Equal for the same photo. A dry run without photos has only their names to go by."""
    return images["digest"].where(images["digest"] != "", images["file"])


def merge_repeats(draft: Draft) -> None:
    _merge_images(draft)
    _merge_regions(draft)
    image = draft.regions["image"]
    known = draft.relations[["subject", "object"]].isin(image.index).all(axis=1)
    draft.skip_relations(~known, "It names a region that is not listed.")
    subject, target = draft.relations["subject"], draft.relations["object"]
    draft.skip_relations(subject.map(image) != target.map(image), "It joins two different photos.")
    loops = draft.relations["subject"] == draft.relations["object"]
    draft.skip_relations(loops, "It joins an object to itself.")
    repeated = draft.relations.duplicated(["subject", "predicate", "object"])
    draft.skip_relations(repeated, "It repeats an earlier relation.")


def unique_ids(draft: Draft, ids: pd.Series, places: pd.Series, taken: pd.Series) -> pd.Series:
    """The first holder keeps an id, and later ones get a number after it. `taken` ids are first."""
    given = ids
    ids = pd.concat([taken, ids], ignore_index=True)
    while (repeated := ids.duplicated()).any():
        number = ids.groupby(ids).cumcount() + 1
        ids = ids.mask(repeated, ids + "~" + number.astype("str"))
    ids = ids[len(taken) :].set_axis(given.index)
    renamed = ids != given
    draft.changed += [
        Notice(where, f'Its id "{old}" was taken, so it is now "{new}".')
        for where, old, new in zip(places[renamed], given[renamed], ids[renamed], strict=True)
    ]
    return ids


def _first_alike(keys: pd.DataFrame) -> pd.Series:
    """For each row, the number of the first row that equals it."""
    return keys.index.to_series().groupby([keys[name] for name in keys]).transform("first")


def _merge_images(draft: Draft) -> None:
    first = _first_alike(photo_keys(draft.images).to_frame())
    draft.regions["image"] = draft.regions["image"].map(first)
    twins = first[first != first.index].map(draft.images["file"]).astype("str")
    draft.skip_images("It is the same photo as " + twins + ", which takes its labels.")


def _merge_regions(draft: Draft) -> None:
    first = _first_alike(draft.regions[["image", "object", *BOX_COLUMNS, "ignore", "instance"]])
    copies = first[first != first.index]
    if copies.empty:
        return
    attributes = draft.attributes.drop_duplicates()
    for rows, column in (
        (attributes, "region"),
        (draft.choices, "region"),
        (draft.relations, "subject"),
        (draft.relations, "object"),
    ):
        rows[column] = rows[column].map(copies).fillna(rows[column]).astype(int)
    # An attribute stays unknown only if no copy knows it.
    votes = attributes.groupby(list(attributes))["region"].transform("size")
    unanimous = votes == attributes["region"].map(first.value_counts())
    draft.attributes = attributes[(attributes["label"] == "yes") | unanimous]
    why = "It repeats the name and box of an earlier object, which takes its labels."
    draft.skip_regions(first != first.index, why)
