"""Making a given split usable: two sides, and no photo or group on both."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.datasets.checks.repeats import photo_keys
from composite_core.datasets.checks.words import normal_word
from composite_core.datasets.components import merge_by_key
from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.formats.format import SPLIT_WORDS
from composite_core.datasets.tables import FOLDS
from composite_core.errors import InputError

_SPLIT_PRECEDENCE = pd.CategoricalDtype(["train", "val", "test", ""], ordered=True)
_MOVED = "Moved to training, where the same photo, a near-duplicate or its group is too."


def normalize_splits(draft: Draft) -> None:
    """Set `source_split`, `source_group` and `group`, each equal for identical photos."""
    images = draft.images
    split = images["split"].map(
        lambda word: SPLIT_WORDS.get(re.sub(r"[\W_]", "", normal_word(word)), word)
    )
    for _, image in images[~split.isin(["", *SPLIT_WORDS])].head(1).iterrows():
        raise InputError(
            f'{Path(image["source"]).name}: the split of {image["file"]} is "{image["split"]}". '
            "Write train, val or test, or leave it blank."
        )
    photos = photo_keys(images)
    merged_split = split.astype(_SPLIT_PRECEDENCE).groupby(photos).transform("min").astype("str")
    is_moved = (split == "test") & (merged_split != "test")
    draft.changed += [Notice(file, _MOVED) for file in images["file"][is_moved]]
    groups = images["group"].mask(images["group"] == "")
    components = merge_by_key(pd.factorize(photos)[0], groups.reset_index(drop=True))
    images["source_split"] = merged_split
    images["source_group"] = groups.groupby(photos).transform("first").fillna("")
    images["group"] = groups.groupby(components).transform("first").fillna("")


def resolve_splits(images: pd.DataFrame, notices: list[Notice]) -> pd.Series:
    """Return "train", "test" or blank for each image, equal within each `group`.

    The `source_split` decides. Where a group has none, the `split` of its images that are already
    in a study does. Training takes precedence, so that no test image has a copy in training.
    """
    given = images["source_split"]
    # Validation photos train if there are test photos, and otherwise test.
    validation_side = "train" if (given == "test").any() else "test"
    if (given == "val").any():
        notices.append(Notice("split", f"Validation photos are used for {validation_side}ing."))
    given = given.replace("val", validation_side)
    split = _resolve_by_group(given, images["group"])
    if split.nunique() == 1 and split.iloc[0]:
        if given.nunique() == 1:
            why = f"Every photo was for {split.iloc[0]}ing, so a new split was made."
        elif (given == "test").any():
            why = "Every test photo has a copy or its group in training, so a new split was made."
        else:
            why = "Every photo was for training, or in a group that is, so a new split was made."
        notices.append(Notice("split", why))
        split[:] = ""
    is_moved = (given == "test") & (split == "train") & (images["split"] == "")
    notices += [Notice(image_id, _MOVED) for image_id in images["id"][is_moved]]
    return split.mask(split == "", _resolve_by_group(images["split"], images["group"]))


def check_folds(images: pd.DataFrame, notices: list[Notice]) -> None:
    """Raise `InputError` if given groups leave a fold empty. Report any other empty fold."""
    if images["fold"].nunique() > FOLDS or len(images) <= FOLDS + 1:
        return
    training_count, test_count = (
        images["group"][images["split"] == side].nunique() for side in ("train", "test")
    )
    problem = (
        f"A study needs {FOLDS} groups of photos to train on and 1 to test on. "
        f"These have {training_count} and {test_count}."
    )
    is_grouped = images["source_group"] != ""
    if images["group"][is_grouped].duplicated().any():
        raise InputError(
            f"{problem} Group by a column with more values, or by none, or bring more groups."
        )
    notices.append(Notice("split", problem))


def report_changed_folds(before: pd.DataFrame, after: pd.DataFrame, notices: list[Notice]) -> None:
    """Report each image of `before` that has another fold in the first rows of `after`."""
    after = after[: len(before)]
    moved = after[after["fold"] != before["fold"]]
    for image_id, split, previous in zip(
        moved["id"], moved["split"], before["split"][moved.index], strict=True
    ):
        destination = "another fold" if split == previous else f"{split}ing"
        why = f"Moved to {destination}, because of the splits, groups or copies that were added."
        notices.append(Notice(image_id, why))


def _resolve_by_group(splits: pd.Series, groups: pd.Series) -> pd.Series:
    has_side = [(splits == side).groupby(groups).transform("any") for side in ("train", "test")]
    return pd.Series(np.select(has_side, ["train", "test"], ""), splits.index, "str")
