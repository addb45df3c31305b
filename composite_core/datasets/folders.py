"""Listing the files that a user points at."""

import os
from pathlib import Path

from composite_core.errors import InputError

MAX_FILES = 2_000_000


def files_under(folder: Path) -> list[Path]:
    """Every file below the folder, sorted, less hidden ones and those that Office and macOS add."""
    files: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here.resolve() in visited:
            folders.clear()
            continue
        visited.add(here.resolve())
        folders[:] = _visible(folders)
        # Reading a pipe or a device would never end.
        files += filter(os.path.isfile, (here / name for name in _visible(names)))
        if len(files) > MAX_FILES:
            raise InputError(f"{folder} holds over {MAX_FILES:,} files. Give a folder inside it.")
    return files


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "~$", "__MACOSX")))
