"""The readers, and telling which one a path needs."""

import re
from pathlib import Path

from composite_core.datasets.draft import Notice
from composite_core.datasets.folders import files_under
from composite_core.datasets.formats import (
    apascal,
    coco,
    cub,
    cvat,
    gqa,
    scene_graph,
    sun,
    table,
    visual_genome,
    voc,
    vrd,
)
from composite_core.datasets.formats.format import Format
from composite_core.datasets.formats.unread import describe_unread_files
from composite_core.datasets.options import ImportOptions
from composite_core.errors import InputError

_READERS = (apascal, coco, cub, cvat, gqa, scene_graph, sun, table, visual_genome, voc, vrd)
FORMATS: dict[str, Format] = {reader.FORMAT.name: reader.FORMAT for reader in _READERS}


def recognize(path: Path, options: ImportOptions) -> tuple[Format, Path, list[Path]]:
    """The format, the folder that should hold the photos, and the label files."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a label file, or the folder that holds it.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty. Save or unpack it again.")
    others = options.side_files
    listing = (
        [file for file in files_under(path) if file not in others] if path.is_dir() else [path]
    )
    if options.format:
        format = _called(options.format)
        files = format.find(listing) if path.is_dir() else listing
        if not files:
            raise InputError(f"{path} holds no {format.name} labels. Give the label file itself.")
    else:
        format, files = _only_fit(path, listing)
    if format is not table.FORMAT and table.has_table_options(options):
        raise InputError(f"{path} is in the {format.name} format. Column options are for tables.")
    folder = path if path.is_dir() else path.parent
    return format, folder.parent if folder.name.lower() == format.label_folder else folder, files


def list_unread_files(
    path: Path, format: Format, files: list[Path], options: ImportOptions
) -> list[Notice]:
    """Return notices for the possible label files in the directory `path` that were not read."""
    if not path.is_dir():
        return []
    read_files = {*files, *options.side_files}
    companions = re.compile(rf"/(?:{format.companions})$", re.IGNORECASE)
    unread_files = (
        file
        for file in files_under(path)
        if file not in read_files and not companions.search(file.as_posix())
    )
    return describe_unread_files(path, unread_files)


def _called(name: str) -> Format:
    key = name.lower().replace("-", "_")
    if f".{key}" in table.SUFFIXES or key == "excel":
        return table.FORMAT
    if key not in FORMATS:
        raise InputError(f'There is no format "{name}". Choose from {", ".join(FORMATS)}.')
    return FORMATS[key]


def _only_fit(path: Path, listing: list[Path]) -> tuple[Format, list[Path]]:
    found = {name: files for name, format in FORMATS.items() if (files := format.find(listing))}
    names = [name for name in found if all(FORMATS[other].includes != name for other in found)]
    if not names:
        raise InputError(
            f"No labels were recognized in {path}. Give the label file and its --format, "
            f"one of {', '.join(FORMATS)}."
        )
    if len(names) > 1:
        fits = " and ".join(f"{name} ({found[name][0].name})" for name in names)
        raise InputError(f"{path} fits the formats {fits}. Choose one with --format.")
    return FORMATS[names[0]], found[names[0]]
