"""More photos for a study, with the labels and given splits of importing all of them at once."""

import shutil
from dataclasses import replace
from typing import Any

from composite_core.datasets.additions import ImportTarget, select_added_rows
from composite_core.datasets.importing import Imported
from composite_core.datasets.tables import TEST_FOLD, Dataset
from composite_core.progress import Progress, silent
from composite_core.storage.atomic import rename, writing
from composite_core.storage.scratch import discard, sweep
from composite_core.study.managing.building import Source, read_source, summary
from composite_core.study.managing.sources import keep_photos
from composite_core.study.store import FORMER_TABLES, Store, stored_path


def add_photos(
    study: Store, source: Source, progress: Progress = silent, **options: Any
) -> dict[str, Any]:
    """Returns what was added, skipped and changed."""
    with study.working(progress):
        for folder in study.folder.glob("photos/*/"):  # Too many for every run to sweep.
            sweep(folder)
        read = read_source(source, progress, target=_load_target(study), **options)
        report = summary(replace(read, dataset=select_added_rows(read.dataset, study.imported)))
        if report["counts"]["images"]:
            dataset = keep_photos(read.dataset, study.folder, progress)
            paths = [stored_path(study.folder, path) for path in dataset.images["path"]]
            _keep_notices(study, report)
            study.amend(words=read.word_options, column_options=read.column_options)
            _replace_tables(study, replace(dataset, images=dataset.images.assign(path=paths)))
        # Also with nothing new, as when this is repeated after a kill.
        study.record_tables()
    return report


def read_addition(
    study: Store, source: Source, progress: Progress = silent, **options: Any
) -> Imported:
    """Return what `add_photos` would add."""
    read = read_source(source, progress, target=_load_target(study), **options)
    return replace(read, dataset=select_added_rows(read.dataset, study.imported))


def _load_target(study: Store) -> ImportTarget:
    record = study.record
    # Undone edits count too, since they can be redone.
    changes = (change for edit in study.log.entries for change in edit.changes)
    edited = frozenset(change.word for change in changes if change.field == "attribute")
    return ImportTarget(
        study.imported, record.get("words", {}), record.get("column_options", {}), edited
    )


def _keep_notices(study: Store, report: dict[str, Any]) -> None:
    """Before the tables change, so that a kill loses none. A repeat adds none twice."""
    record = study.record
    earlier = {key: record.get(key, []) for key in ("skipped", "changed")}
    study.amend(
        **{
            key: kept if kept[-len(report[key]) :] == report[key] else kept + report[key]
            for key, kept in earlier.items()
        }
    )


def _replace_tables(study: Store, dataset: Dataset) -> None:
    """The first tables become the snapshot that proposals are learnt from."""
    tables, pinned, former = study.tables, study.folder / "pinned", study.folder / FORMER_TABLES
    previous_folds = study.imported.images["fold"]
    is_moved = dataset.images["fold"][: len(previous_folds)] != previous_folds
    if (is_moved & (previous_folds != TEST_FOLD)).any():
        # Proposals that were learnt from the snapshot have seen an image that is now held out.
        if pinned.exists():
            discard(pinned)
    elif dataset.has_boxes and not pinned.exists():
        with writing(pinned) as scratch:
            shutil.copytree(tables, scratch)
    with writing(tables) as scratch:
        dataset.save(scratch)
        study.forget_tables()  # Windows moves no folder while a file in it is mapped.
        rename(tables, former)
    discard(former)
