"""Which studies use which cache entries. Keys are digests, so they cannot be traced to a study.

references/DIGEST/owner       the path of the study's directory
references/DIGEST/NAME.KIND   an empty file for each entry KIND/NAME that the study has used
"""

import hashlib
import os
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from composite_core.errors import StorageError
from composite_core.storage.atomic import write_quickly
from composite_core.storage.places import cache_folder
from composite_core.storage.scratch import remove

_OWNER_FILE = "owner"
_DIGEST_LENGTH = 32
_current_owner: ContextVar[Path | None] = ContextVar("cache_owner", default=None)


def set_cache_owner(study_directory: Path | None) -> None:
    """Attribute the entries that this thread uses from now on to `study_directory`."""
    _current_owner.set(study_directory)


def add_reference(entry_path: Path) -> None:
    """Record that the current owner, if there is one, uses the entry at `entry_path`."""
    if owner := _current_owner.get():
        _write_reference(owner, f"{entry_path.name}.{entry_path.parent.name}")


def list_owners() -> list[Path]:
    """Return the study directories that have references. Some may not exist."""
    owners = []
    for path in _get_root().glob(f"{'[0-9a-f]' * _DIGEST_LENGTH}/{_OWNER_FILE}"):
        with suppress(OSError):
            owners.append(Path(os.fsdecode(path.read_bytes())))
    return owners


def list_references(owner: Path) -> set[Path]:
    """Return the paths of the entries that `owner` has used. Some may not exist."""
    return set(map(_get_entry_path, _list_reference_files(owner)))


def move_references(old_owner: Path, new_owner: Path) -> None:
    if old_owner != new_owner:
        for path in _list_reference_files(old_owner):
            _write_reference(new_owner, path.name)
        remove_references(old_owner)


def remove_references(owner: Path) -> None:
    remove(_get_directory(owner))


def prune_references() -> None:
    """Remove the references to entries that do not exist, and owners that have no other."""
    for owner in list_owners():
        for path in _list_reference_files(owner):
            if not _get_entry_path(path).exists():
                remove(path)
        if not _list_reference_files(owner):
            remove_references(owner)


def _write_reference(owner: Path, name: str) -> None:
    """A cache that is full, read-only or being deleted must not fail the read of an entry."""
    directory = _get_directory(owner)
    with suppress(OSError, StorageError):
        if not (directory / name).exists():
            if not (directory / _OWNER_FILE).exists():
                write_quickly(directory / _OWNER_FILE, os.fsencode(owner))
            (directory / name).touch()


def _list_reference_files(owner: Path) -> list[Path]:
    return list(_get_directory(owner).glob("[!.]*.*"))


def _get_entry_path(reference_path: Path) -> Path:
    return cache_folder() / reference_path.suffix[1:] / reference_path.stem


def _get_directory(owner: Path) -> Path:
    return _get_root() / hashlib.sha256(os.fsencode(owner)).hexdigest()[:_DIGEST_LENGTH]


def _get_root() -> Path:
    return cache_folder() / "references"
