"""Write, then rename: a reader sees the whole of a file or folder, or none of it."""

import errno
import json
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from composite_core.sharing import mode
from composite_core.storage.directories import create_directory
from composite_core.storage.failures import explaining_writes
from composite_core.storage.places import cache_folder
from composite_core.storage.scratch import claiming, is_scratch, new_scratch, remove, was_deleted

_RENAME_WAITS = (0.01, 0.05, 0.2, 0.5, 1)
_SYNC_THREADS = 16
_NEW_LEVELS = 3
"""The folders above a target can be new themselves, as a study's edits/ is at its first edit."""


@contextmanager
def writing(target: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path. The file or folder made there becomes `target` on success.

    What is `durable` is on the disk by then, and so outlasts a power cut.
    """
    if mode.is_shared() and not target.is_relative_to(cache_folder()):
        mode.refuse_change()
    if any(map(is_scratch, target.parents)):  # The write around this one does the rest.
        create_directory(target.parent)
        yield target
        return
    with explaining_writes(target.parent):
        create_directory(target.parent)
        with claiming(target.parent, target.suffix) as scratch:
            yield scratch
            if was_deleted(scratch):
                raise FileNotFoundError(errno.ENOENT, "Deleted while it was written", str(target))
            if durable:
                # Requests that wait together share the disk's flushes.
                with ThreadPoolExecutor(_SYNC_THREADS) as pool:
                    list(pool.map(_sync, [scratch, *scratch.rglob("*")]))
            rename(scratch, target)
        if durable:
            for folder in target.parents[:_NEW_LEVELS]:
                _sync(folder)


def write_quickly(target: Path, content: bytes) -> None:
    """For what is written often and can be lost. It takes no lock, and waits for no disk."""
    scratch = new_scratch(target.parent)
    with explaining_writes(target.parent):
        create_directory(target.parent)
        try:
            scratch.write_bytes(content)
            rename(scratch, target)
        except BaseException:
            remove(scratch)
            raise


def write_json(target: Path, value: Any) -> None:
    with writing(target) as scratch:
        scratch.write_text(json.dumps(value, indent=1, allow_nan=False), encoding="utf-8")


def read_json(source: Path) -> Any:
    return json.loads(source.read_bytes())


def rename(source: Path, target: Path) -> None:
    """Windows refuses for as long as a reader, or a virus scanner, has either of them open."""
    for seconds in _RENAME_WAITS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def _sync(path: Path) -> None:
    """Windows syncs only what is open for writing. It and some network disks sync no folder."""
    with suppress(OSError if path.is_dir() else PermissionError):
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
