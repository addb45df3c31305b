"""Locks between processes. The system releases one when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from composite_core.progress import Progress, silent
from composite_core.storage.failures import explaining_writes

_PROBE_SECONDS = 0.01
"""Longer than another process holds a lock when it too is only asking."""


@contextmanager
def holding(path: Path, waiting: str = "", progress: Progress = silent) -> Iterator[None]:
    """Hold the lock, reporting the stage `waiting` for as long as another process has it."""
    lock = FileLock(path)
    with explaining_writes(path.parent):
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                progress(waiting, 0, 1)
    try:
        yield
    finally:
        lock.release()


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=_PROBE_SECONDS, poll_interval=_PROBE_SECONDS / 5):
            return False
    except Timeout:
        return True
    except OSError:  # Nobody is at work in a folder that is gone or read-only.
        return False
