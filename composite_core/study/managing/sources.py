"""What a user points at: a label file, a folder, or an archive, which is unpacked in the cache."""

import hashlib
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from composite_core.datasets.archives import is_archive, unpack
from composite_core.datasets.folders import files_under
from composite_core.datasets.formats import vector_files
from composite_core.datasets.formats.recognizing import FORMATS
from composite_core.datasets.formats.sheets import SUFFIXES
from composite_core.datasets.formats.table import RELATION_FILES, is_split_into_files
from composite_core.datasets.options import ImportOptions
from composite_core.datasets.tables import Dataset
from composite_core.errors import InputError
from composite_core.progress import Progress, silent, track
from composite_core.storage import cache
from composite_core.storage.atomic import writing
from composite_core.storage.places import cache_folder

SIDE_FILES = {
    "features": ("features", "embeddings", "vectors"),
    "relations": RELATION_FILES,
    "aliases": ("aliases",),
    "families": ("families",),
    "parents": ("parents",),
}
"""The options that take a file, and the names by which one is guessed."""


@dataclass(frozen=True)
class Labelling:
    """One way to read a source: a file or folder, its format, and a file that shows its columns."""

    path: Path
    format: str
    first: Path


@dataclass(frozen=True)
class Contents:
    root: Path
    labellings: list[Labelling]
    tables: list[Path]
    """Every file that could be one of `SIDE_FILES`."""

    def guess(self, option: str) -> Path | None:
        return next((p for p in self.tables if p.stem.lower() in SIDE_FILES[option]), None)


def keep_archive(content: bytes) -> Path:
    """An uploaded zip, as a file in the cache."""
    path = cache.entry("uploads", hashlib.sha256(content).hexdigest(), "") / "The upload.zip"
    if not path.exists():
        with writing(path) as scratch:
            scratch.write_bytes(content)
    cache.mark_used(path.parent)
    return path


def unpacked(path: Path | str, progress: Progress = silent) -> Path:
    """The path itself, or the folder of an archive's files."""
    path = Path(path).expanduser().resolve()
    if not is_archive(path):
        return path
    status = path.stat()
    key = cache.digest(str(path), status.st_size, status.st_mtime_ns)
    if not (folder := _unpacked_folder() / key).exists():
        unpack(path, folder, progress)
    cache.mark_used(folder)
    return folder


def opened_source(
    source: Path | str | pd.DataFrame, options: ImportOptions, progress: Progress
) -> tuple[Path | pd.DataFrame, ImportOptions]:
    if options.images:
        options = replace(options, images=unpacked(options.images, progress))
    return source if isinstance(source, pd.DataFrame) else unpacked(source, progress), options


def look_inside(path: Path | str, progress: Progress = silent) -> Contents:
    """The labels that a source offers, the likeliest first."""
    root = unpacked(path, progress)
    if not root.exists():
        raise InputError(f"{root} does not exist. Give a label file, its folder or a zip.")
    listing = files_under(root) if root.is_dir() else [root]
    beside = listing if root.is_dir() else sorted(root.parent.glob("[!.~]*.*"))
    tables = [p for p in beside if p.suffix.lower() in (*SUFFIXES, *vector_files.SUFFIXES)]
    side_names = {name for names in SIDE_FILES.values() for name in names}
    side_files = {p for p in tables if p.stem.lower() in side_names and p != root}
    listing = [p for p in listing if p not in side_files]
    found = {name: files for name, format in FORMATS.items() if (files := format.find(listing))}
    included = {FORMATS[name].includes for name in found}
    labellings = []
    for name in sorted(found, key=lambda name: (name in included, name == "table")):
        if name == "table" and not is_split_into_files(found[name]):
            labellings += [Labelling(file, name, file) for file in found[name]]
        else:
            labellings.append(Labelling(root, name, found[name][0]))
    if not labellings:
        raise InputError(
            "No labels were recognized there. They can be a table (CSV, Excel or Parquet) with a "
            "row per object, COCO JSON, CVAT or Pascal VOC XML, or one of the research formats."
        )
    return Contents(root, labellings, tables)


def keep_photos(dataset: Dataset, folder: Path, progress: Progress) -> Dataset:
    """Copy unpacked photos into a study's folder, since the cache may be deleted at any time."""
    images, moved, cached = dataset.images, {}, _unpacked_folder()
    inside = [row for row in images.itertuples() if Path(row.path).is_relative_to(cached)]
    for row in track(inside, "Copying photos", progress):
        target = folder / "photos" / row.digest[:16] / Path(row.path).name
        with writing(target) as scratch:
            shutil.copyfile(row.path, scratch)
        moved[row.path] = str(target)
    paths = images["path"].map(lambda path: moved.get(path, path))
    return replace(dataset, images=images.assign(path=paths))


def in_users_terms(message: str) -> str:
    """Without the place in the cache where an archive was unpacked."""
    return re.sub(re.escape(str(_unpacked_folder())) + r"[\\/]\w+", "the archive", message)


def _unpacked_folder() -> Path:
    return cache_folder() / "unpacked"
