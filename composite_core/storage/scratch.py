"""Unfinished files and folders. Each has a lock beside it, which shows that its maker is alive."""

import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from composite_core.storage.locks import holding, is_held

_NAME = re.compile(r"(\.[0-9a-f]{32})(\.[^.]*)?")
_LOCK = ".lock"
_SECONDS_TO_LOCK = 60
"""A lock's file is made a moment before it is held, so a new one is never swept by itself."""


def new_scratch(folder: Path, suffix: str = "") -> Path:
    """A path with no lock, which a sweep may take at any moment."""
    return folder / f".{uuid.uuid4().hex}{suffix}"


@contextmanager
def claiming(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yield a path that no sweep touches. What is left there afterwards is removed."""
    scratch = new_scratch(folder, suffix)
    try:
        with holding(_lock_of(scratch)):
            try:
                yield scratch
            finally:
                remove(scratch)
    finally:
        remove(_lock_of(scratch))


def was_deleted(scratch: Path) -> bool:
    """Whether the folder of a claimed path was emptied meanwhile, even if it is back."""
    return not _lock_of(scratch).exists()


def is_scratch(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def is_claimed(folder: Path) -> bool:
    """Whether a living process has a claim in the folder."""
    return any(is_held(path) for path in folder.glob(f".*{_LOCK}") if is_scratch(path))


def sweep(folder: Path) -> None:
    """Remove what killed processes left in the folder itself."""
    for path in filter(is_scratch, list(folder.glob(".*"))):
        with suppress(FileNotFoundError):
            new = path.suffix == _LOCK and path.stat().st_mtime > time.time() - _SECONDS_TO_LOCK
            if not new and not is_held(_lock_of(path)):
                remove(path)
                remove(_lock_of(path))


def sweep_claims(directory: Path) -> None:
    """Remove what killed processes claimed in one of the user's directories.

    Unlike `sweep`, it leaves a path without our lock file, which another program may own.
    """
    for path in filter(is_scratch, list(directory.glob(".*"))):
        lock_path = _lock_of(path)
        if path != lock_path and lock_path.exists() and not is_held(lock_path):
            remove(path)
            remove(lock_path)


def discard(path: Path) -> None:
    """Remove a file or folder so that nobody ever finds a part of it."""
    remove(path.rename(new_scratch(path.parent)))


def remove(path: Path) -> None:
    """Links are not followed. What Windows keeps because it is open is left for a later sweep."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()


def _lock_of(scratch: Path) -> Path:
    return scratch.with_name(scratch.stem + _LOCK)
