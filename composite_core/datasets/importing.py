"""From a user's files to a checked, split `Dataset`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from composite_core.arrays import Ints
from composite_core.datasets.additions import (
    ImportTarget,
    concatenate_datasets,
    skip_known_images,
)
from composite_core.datasets.attribute_labels import label_attributes
from composite_core.datasets.checks.attributes import collect_statements
from composite_core.datasets.checks.geometry import fit_boxes
from composite_core.datasets.checks.photos import attach_photos
from composite_core.datasets.checks.repeats import merge_repeats, unique_ids
from composite_core.datasets.checks.sides import (
    check_folds,
    normalize_splits,
    report_changed_folds,
    resolve_splits,
)
from composite_core.datasets.checks.supplied import Joined, join_vectors
from composite_core.datasets.checks.tidying import WordEditor, read_ancestors
from composite_core.datasets.checks.words import normalize_words
from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.formats import table
from composite_core.datasets.formats.files import opening
from composite_core.datasets.formats.format import Format
from composite_core.datasets.formats.recognizing import list_unread_files, recognize
from composite_core.datasets.grouping import Describe, assign_groups, find_near_duplicates
from composite_core.datasets.options import ImportOptions
from composite_core.datasets.provenance import PROVENANCE_DEFAULTS, fill_provenance
from composite_core.datasets.sequences import group_video_frames
from composite_core.datasets.splits import assign_folds
from composite_core.datasets.stored_options import (
    apply_stored_columns,
    combine_column_options,
    combine_word_options,
)
from composite_core.datasets.tables import REGION_COLUMNS, Dataset
from composite_core.errors import InputError
from composite_core.progress import Progress, silent

__all__ = ["ImportOptions", "Imported", "Notice", "read_dataset"]

_RECOGNIZED = ImportOptions()


@dataclass(frozen=True)
class Imported:
    """The data set's counts plus those of `skipped` are what the files held.

    `word_options` and `column_options` are JSON, for an `ImportTarget`.
    """

    dataset: Dataset
    format: str
    skipped: list[Notice]
    changed: list[Notice]
    word_options: dict[str, Any]
    column_options: dict[str, Any]


def read_dataset(
    path: Path | pd.DataFrame,
    options: ImportOptions = _RECOGNIZED,
    progress: Progress = silent,
    *,
    dry_run: bool = False,
    describe: Describe | None = None,
    target: ImportTarget | None = None,
) -> Imported:
    """Read a label file, a folder that holds one, or a DataFrame with a table's columns.

    A dry run that finds no photo at all goes on with the sizes that the labels state. Its images
    then have a blank `path` and `digest`, so it can be counted but not studied.

    Near-duplicates are found from pixels, and from the user's features or else, if
    `options.near_duplicates` is true, from the vectors that `describe` returns.

    With a `target`, the result is its data set followed by the new rows.
    """
    try:
        return _read(path, options, progress, dry_run, describe, target)
    except UnicodeEncodeError as error:
        raise InputError(
            f"The name {error.object[-200:]!a} is not valid Unicode. Rename it."
        ) from error


def _read(
    path: Path | pd.DataFrame,
    options: ImportOptions,
    progress: Progress,
    dry_run: bool,
    describe: Describe | None,
    target: ImportTarget | None,
) -> Imported:
    existing = target.dataset if target else None
    if existing and existing.vectors and options.features is None:
        raise InputError(
            "The study uses your own feature vectors. Give labels of the same kind, with features."
        )
    progress("Reading labels", 0, 1)
    format, folder, draft, options = _parse_labels(path, options, target)
    progress("Reading labels", 1, 1)
    given_texts = [*options.drop, *(synonym for synonym, _ in options.merge)]
    words = combine_word_options(options, target.word_options if target else {})
    columns = combine_column_options(options, target.column_options if target else {})
    repeated = ("merge", "drop", "min_count", "near_duplicates")
    options = replace(options, **{name: words[name] for name in repeated if name in words})

    normalize_words(draft, words.get("aliases", {}), options.aliases)
    joined = None if options.features is None else join_vectors(draft, options.features)
    folder = Path(options.images).expanduser().resolve() if options.images else folder
    attach_photos(draft, folder, dry_run, bool(joined), progress)
    progress("Checking labels", 0, 1)
    fit_boxes(draft, format.boxes_upright)
    _need_regions(draft)
    normalize_splits(draft)
    merge_repeats(draft)
    if existing:
        skip_known_images(draft, existing)
    editor = WordEditor(options, existing, draft.changed)
    editor.edit_objects_and_predicates(draft)
    if not existing:
        _need_regions(draft)
    is_sparse = format.missing == "unknown" and "missing" not in words
    dataset = _build_tables(draft, read_ancestors(options), joined, is_sparse, existing)
    del joined  # It holds a second copy of the vectors.
    if existing and dataset.images.empty:
        return Imported(existing, format.name, draft.skipped, draft.changed, words, columns)
    if existing:
        dataset = concatenate_datasets(existing, dataset)
    dataset = label_attributes(dataset, target, words, editor, draft.changed)
    editor.report_unmatched(given_texts)

    existing_count = len(dataset.images) - len(draft.images)
    pairs: Ints = np.empty((0, 2), np.int64)
    if options.near_duplicates is not False:
        describe = describe if options.near_duplicates else None
        pairs = find_near_duplicates(dataset, existing_count, describe, progress)
    dataset = _split_images(dataset, draft, pairs, format, existing)
    progress("Checking labels", 1, 1)
    return Imported(dataset, format.name, draft.skipped, draft.changed, words, columns)


def _parse_labels(
    path: Path | pd.DataFrame, options: ImportOptions, target: ImportTarget | None
) -> tuple[Format, Path | None, Draft, ImportOptions]:
    """Return the format, the default image directory, the draft, and the options that applied."""
    notices: list[Notice] = []
    if isinstance(path, pd.DataFrame):
        options = apply_stored_columns(options, target, path, notices) if target else options
        format, folder, draft = table.FORMAT, None, table.read_frame(path, options)
    else:
        path = Path(path).expanduser().resolve()
        if not options.parents and (parents := _find_parents_file(path)):
            options = replace(options, parents=parents)
            notices.append(Notice(parents.name, "Read as the parents of words."))
        format, folder, files = recognize(path, options)
        if target and format is table.FORMAT:
            first = min(files, key=lambda file: file.stem.lower() in table.RELATION_FILES)
            options = apply_stored_columns(options, target, first, notices)
        draft = format.read(files, options)
        notices += list_unread_files(path, format, files, options)
    draft.changed += notices
    return format, folder, draft, options


def _split_images(
    dataset: Dataset, draft: Draft, near_duplicates: Ints, format: Format, existing: Dataset | None
) -> Dataset:
    """Fill `group`, `split` and `fold`. The draft has the images after the `existing` ones."""
    frame_components = group_video_frames(draft, len(dataset.images))
    groups = assign_groups(dataset.images, frame_components, near_duplicates, draft.changed)
    images = dataset.images.assign(group=groups)
    images["split"] = resolve_splits(images, draft.changed)
    previous_folds = existing.images["fold"].to_numpy() if existing else None
    dataset = assign_folds(replace(dataset, images=images), format.test_images, previous_folds)
    if existing:
        report_changed_folds(existing.images, dataset.images, draft.changed)
    else:
        check_folds(dataset.images, draft.changed)
    return dataset


def _find_parents_file(path: Path) -> Path | None:
    """Return the parents.csv in or beside `path`, if its header is "word,parent"."""
    file = (path if path.is_dir() else path.parent) / "parents.csv"
    lines = opening(file).lstrip("\ufeff").splitlines() if file.is_file() else []
    return file if lines[:1] == ["word,parent"] else None


def _need_regions(draft: Draft) -> None:
    if draft.regions.empty:
        first = "".join(f" {notice.where}: {notice.why}" for notice in draft.skipped[:3])
        raise InputError(f"The labels hold no object that can be used.{first}")


def _build_tables(
    draft: Draft,
    parents: pd.DataFrame | None,
    joined: Joined | None,
    is_sparse: bool,
    existing: Dataset | None,
) -> Dataset:
    """Return the draft under ids that `existing` lacks, with statements but no attributes."""
    if joined and joined.describe == "regions":
        bare = draft.images.index.difference(draft.regions["image"])
        draft.skip_images(pd.Series("None of its regions has a feature vector.", bare, "str"))
    taken_images, taken_regions = (
        (existing.images["id"], existing.regions["id"])
        if existing
        else [pd.Series(dtype="str")] * 2
    )
    image_ids = unique_ids(draft, draft.images["id"], draft.images["file"], taken_images)
    regions = draft.regions.assign(image=draft.regions["image"].map(image_ids).astype("str"))
    counted = regions["image"] + "#" + (regions.groupby("image").cumcount() + 1).astype("str")
    ids = regions["id"].where(regions["id"] != "", counted)
    ids = unique_ids(draft, ids, regions["where"], taken_regions)
    ends = {end: draft.relations[end].map(ids).astype("str") for end in ("subject", "object")}
    images = fill_provenance(draft.images).assign(id=image_ids, split="")
    images = images.astype({"width": int, "height": int})
    statements = collect_statements(draft, is_sparse)
    image_columns = ["id", "path", "width", "height", "digest", "group", "split"]
    tables = {
        "images": images[[*image_columns, *PROVENANCE_DEFAULTS]],
        "regions": regions.assign(id=ids)[REGION_COLUMNS].join(draft.extras),
        "attributes": draft.attributes[:0],
        "relations": draft.relations.assign(**ends)[["subject", "predicate", "object"]],
        "statements": statements.assign(region=statements["region"].map(ids).astype("str")),
    }
    vectors = joined.vectors(ids if joined.describe == "regions" else image_ids) if joined else None
    tables = {name: rows.reset_index(drop=True) for name, rows in tables.items()}
    return Dataset(**tables, parents=parents, vectors=vectors)
