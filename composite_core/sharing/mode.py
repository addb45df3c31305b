"""The read-only mode of a server that a class visits. It holds for the process and its lanes."""

import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from composite_core.errors import InputError

_PATH = re.compile(r"(?<![\w.)])(/|\\\\|[A-Za-z]:[\\/])[^\s/]")
_shared: frozenset[str] | None = None


@contextmanager
def sharing(studies: Iterable[str]) -> Iterator[None]:
    """Meanwhile only these studies exist, and nothing but the cache can change."""
    global _shared
    _shared = frozenset(studies)
    try:
        yield
    finally:
        _shared = None


def is_shared() -> bool:
    return _shared is not None


def get_shared_studies() -> frozenset[str] | None:
    """Return the names that were passed to `sharing`, or None outside the read-only mode."""
    return _shared


def is_visible(study: str) -> bool:
    return _shared is None or study in _shared


def refuse_change() -> None:
    """Comes before whatever imports, edits, deletes, exports or starts a job."""
    if is_shared():
        raise InputError(
            "This dashboard is shared, so it is read-only. To change things, run "
            "Composite Explorer on your own computer."
        )


def for_visitors(message: str) -> str:
    """One that names a path goes to the terminal instead: where a path ends cannot be told."""
    if not (is_shared() and _PATH.search(message)):
        return message
    logging.getLogger(__name__).warning(message)
    return "The server could not use one of its files. Tell whoever shared this link."
