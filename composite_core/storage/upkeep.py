"""What the cache holds, its limit, and clearing it.

Its folder may hold the user's other files. Only entries of `KINDS`, named as we name them, are ever
counted or removed. An entry's modification time is that of its last use.
"""

import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from composite_core.errors import InputError, StorageError
from composite_core.sharing import mode
from composite_core.storage.atomic import read_json, write_json
from composite_core.storage.directories import create_directory
from composite_core.storage.failures import explaining_damage, explaining_writes
from composite_core.storage.places import cache_folder, studies_folder
from composite_core.storage.references import prune_references
from composite_core.storage.scratch import claiming, discard, is_claimed, sweep, was_deleted

DEFAULT_GIGABYTES = 20.0
SPARED_SECONDS = 3600
"""What was used this shortly before some work may be on an open page, or be an upload."""
_COARSEST_CLOCK = 2
"""Seconds, as FAT keeps them."""


@dataclass(frozen=True)
class Kind:
    holds: str
    names: str = r"[0-9a-f]{32}\.safetensors"


KINDS = {
    "tokens": Kind("What the backbone saw in each photo"),
    "whole": Kind("Features of whole photos"),
    "regions": Kind("Features of boxes", r"[0-9a-f]{32}\.npy"),
    "detr": Kind("Common objects in each photo"),
    "search": Kind("Boxes from selective search"),
    "heads": Kind("Networks that propose boxes"),
    "proposals": Kind("Proposals"),
    "detectors": Kind("Detectors"),
    "spatial": Kind("Spatial terms"),
    "maps": Kind("Maps of examples"),
    "lessons": Kind("Figures of the lesson"),
    "merge_lessons": Kind("Validated merges of attributes"),
    "checks": Kind("Checks that photos are unchanged"),
    "uploads": Kind("Uploaded photos and zips", r"[0-9a-f]{64}(\.jpg)?"),
    "packs": Kind("Packs made for download", r"[0-9a-f]{32}\.zip"),
    "unpacked": Kind("Unpacked archives", r"[0-9a-f]{32}"),
}
"""By the name of its folder."""
COPY_KINDS = ("uploads", "unpacked", "packs")
"""Copies of the user's files, as opposed to arrays that were computed from them."""
_LARGE_KINDS = ("regions", *COPY_KINDS)
"""A kill can leave gigabytes in these, and their folders are quick to list."""


@dataclass(frozen=True)
class Entry:
    kind: str
    path: str
    size: int
    used: float


def limit_bytes() -> int:
    if not (path := _limit_file()).exists():
        return round(DEFAULT_GIGABYTES * 1e9)
    with explaining_damage(path):
        return round(float(read_json(path)["limit_gigabytes"]) * 1e9)


def set_limit(gigabytes: float) -> None:
    if not 0 <= gigabytes * 1e9 < math.inf:
        raise InputError(f"The cache's limit cannot be {gigabytes}. Give gigabytes, from 0 up.")
    write_json(_limit_file(), {"limit_gigabytes": gigabytes})


def entries() -> list[Entry]:
    found = []
    for name, kind in KINDS.items():
        is_ours = re.compile(kind.names).fullmatch
        with suppress(FileNotFoundError, NotADirectoryError):
            for item in list(os.scandir(cache_folder() / name)):
                if is_ours(item.name) and not item.is_symlink():
                    with suppress(FileNotFoundError):
                        found.append(Entry(name, item.path, _size(item), item.stat().st_mtime))
    return found


@contextmanager
def using_cache() -> Iterator[None]:
    """Nothing is evicted meanwhile. Afterwards the cache is trimmed, if it has grown."""
    started = time.time()
    with claiming(cache_folder()) as claim:
        for kind in _LARGE_KINDS:
            sweep(cache_folder() / kind)
        try:
            yield
        except (FileNotFoundError, InputError) as error:
            if not was_deleted(claim):
                raise
            raise StorageError(
                "The cache was deleted while files in it were in use, such as those of an "
                "unpacked zip. Nothing is half done. Try again."
            ) from error
    if any(_changed_since(cache_folder() / kind, started - _COARSEST_CLOCK) for kind in KINDS):
        trim(spare_from=started - SPARED_SECONDS)


@contextmanager
def create_temporary_directory(kind: str) -> Iterator[Path]:
    """Yield a directory for copies of the user's files, in the cache's `kind` of `COPY_KINDS`.

    If the process is killed, the next import, run or deletion removes it. One in the system's
    temporary directory would stay.
    """
    parent = cache_folder() / kind
    with explaining_writes(parent):
        create_directory(parent)
        sweep(parent)
        with claiming(parent) as directory:
            directory.mkdir(0o700)
            yield directory


def trim(spare_from: float = math.inf) -> None:
    """Evict what was used least recently, down to the limit or up to the time `spare_from`.

    While any work is using the cache, this is left to the work that ends last.
    """
    if not is_claimed(cache_folder()):
        _evict(limit_bytes(), spare_from)


def clear() -> None:
    mode.refuse_change()
    if is_claimed(cache_folder()):
        raise InputError("A run or an import is using the cache. Let it finish, or cancel it.")
    _evict(-1, math.inf)


def _evict(limit: int, spare_from: float) -> None:
    for kind in ("", *KINDS):
        sweep(cache_folder() / kind)
    held = sorted(entries(), key=lambda entry: entry.used)
    total = initial_total = sum(entry.size for entry in held)
    for entry in held:
        if total <= limit or entry.used >= spare_from:
            break
        with suppress(OSError):  # Gone already, or on Windows mapped by an open dashboard.
            discard(Path(entry.path))
            total -= entry.size
    if total < initial_total or limit < 0:
        prune_references()


def _size(item: os.DirEntry[str]) -> int:
    if item.is_dir(follow_symlinks=False):
        return sum(map(_size, list(os.scandir(item))))
    return item.stat(follow_symlinks=False).st_size


def _changed_since(folder: Path, moment: float) -> bool:
    """Making a file dates its folder. Using one does not."""
    with suppress(OSError):
        return folder.stat().st_mtime >= moment
    return False


def _limit_file() -> Path:
    """Beside the studies, since the cache can be deleted."""
    return studies_folder().with_name("cache.json")
