"""What an import needs in order to extend a study's data set as if both were imported at once."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from composite_core.datasets.draft import Draft
from composite_core.datasets.provenance import fill_provenance
from composite_core.datasets.tables import Dataset
from composite_core.datasets.vectors import Vectors
from composite_core.errors import InputError


@dataclass(frozen=True)
class ImportTarget:
    """A study that is added to.

    `word_options` and `column_options` are those of its last import, as far as it recorded them.
    `edited_attributes` are named by label edits, so they keep their names.
    """

    dataset: Dataset
    word_options: dict[str, Any] = field(default_factory=dict)
    column_options: dict[str, Any] = field(default_factory=dict)
    edited_attributes: frozenset[str] = frozenset()


def skip_known_images(draft: Draft, existing: Dataset) -> None:
    """Images are identified by their photo's contents, or by their id if they have no photo.

    The other images of a skipped image's group join the group that it has in `existing`.
    """
    draft_keys, existing_keys = (
        images["digest"].where(images["digest"] != "", images["id"])
        for images in (draft.images, existing.images)
    )
    existing_groups = draft_keys.map(existing.images["group"].groupby(existing_keys).first())
    groups = draft.images["group"]
    joined_groups = existing_groups.groupby(groups.mask(groups == "")).transform("first")
    draft.images["group"] = joined_groups.fillna(groups).astype("str")
    why = "The study has this photo already, and keeps its own labels for it."
    draft.skip_images(pd.Series(why, existing_groups.dropna().index, "str"))


def concatenate_datasets(existing: Dataset, added: Dataset) -> Dataset:
    """Join the images, regions, relations, parents and vectors. Attributes are those of `added`."""
    if len(added.regions) and _describe_kind(existing) != _describe_kind(added):
        raise InputError(
            f"The study has {_describe_kind(existing)}, and the new labels have "
            f"{_describe_kind(added)}. Give labels of the same kind, or make a new study."
        )
    images = fill_provenance(existing.images).drop(columns="fold")
    if existing.statements is None:
        # Older studies do not record whether their split was given, so it counts as given.
        is_blank = images["source_split"] == ""
        images["source_split"] = images["source_split"].mask(is_blank, images["split"])
    regions = pd.concat([existing.regions, added.regions], ignore_index=True)
    # An extra column can hold numbers in one table and text in the other.
    regions = regions.astype(dict.fromkeys(regions.columns[regions.dtypes == "object"], "str"))
    parents = [dataset.parents for dataset in (existing, added) if dataset.parents is not None]
    vectors = None
    if existing.vectors and added.vectors:
        matrix = np.concatenate([existing.vectors.matrix, added.vectors.matrix])
        ids = existing.vectors.ids.append(added.vectors.ids)
        vectors = Vectors.of(existing.vectors.describe, ids, matrix)
    return replace(
        added,
        images=pd.concat([images, added.images], ignore_index=True),
        regions=regions,
        relations=pd.concat([existing.relations, added.relations], ignore_index=True),
        parents=pd.concat(parents).drop_duplicates() if parents else None,
        vectors=vectors,
    )


def select_added_rows(combined: Dataset, existing: Dataset) -> Dataset:
    """Return the rows that `combined` has after those of `existing`. Vectors stay whole."""
    regions = combined.regions[len(existing.regions) :]
    return replace(
        combined,
        images=combined.images[len(existing.images) :],
        regions=regions,
        attributes=combined.attributes[combined.attributes["region"].isin(regions["id"])],
        relations=combined.relations[len(existing.relations) :],
    )


def _describe_kind(dataset: Dataset) -> str:
    if vectors := dataset.vectors:
        return f"feature vectors of {vectors.matrix.shape[1]} numbers for {vectors.describe}"
    return "photos with boxes" if dataset.has_boxes else "photos without boxes"
