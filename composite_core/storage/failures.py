"""The system's errors about files, as sentences that say what to do."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from composite_core.errors import InputError, StorageError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)
_ELSEWHERE = "COMPOSITES_HOME moves the studies, and COMPOSITES_CACHE the cache."


@contextmanager
def explaining_writes(folder: Path) -> Iterator[None]:
    """A file elsewhere that may not be read is not this folder's fault, so its error passes."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise StorageError(
                f"There is no room to write in {folder} ({error.strerror}). Nothing that was "
                'finished is lost. Free some space, as "composites cache --clear" does, and try '
                f"again. {_ELSEWHERE}"
            ) from error
        path = Path(error.filename or folder)
        if error.errno in _NOT_ALLOWED and (folder in path.parents or folder.is_relative_to(path)):
            raise StorageError(
                f"{folder} cannot be written to ({error.strerror}). Make it writable, close any "
                f"program that has its files open, and try again. {_ELSEWHERE}"
            ) from error
        raise


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    """For reading what a study keeps, which cannot be computed again."""
    try:
        yield
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        if isinstance(error, PermissionError):
            raise StorageError(f"{path} may not be read. Check its permissions.") from error
        raise InputError(f"{path} is damaged ({error}). Restore it from a backup.") from error
