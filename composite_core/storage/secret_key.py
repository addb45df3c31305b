"""The account's secret key, from which every dashboard derives its token and its cookie."""

import logging
import os
import secrets
from functools import cache
from pathlib import Path

from composite_core.errors import StorageError
from composite_core.storage.atomic import writing
from composite_core.storage.locks import holding
from composite_core.storage.places import studies_folder

_KEY_BYTES = 32


def get_secret_key() -> bytes:
    """Return the key in COMPOSITES_HOME, which is created on first use with mode 0600.

    If it can be neither read nor written, return a key that lasts as long as this process.
    """
    return _load_secret_key(studies_folder().with_name("secret_key"))


@cache
def _load_secret_key(path: Path) -> bytes:
    try:
        return _read_valid_key(path) or _create_key(path)
    except (OSError, StorageError) as error:
        message = "Cannot store %s, so the link is valid only until this dashboard stops: %s"
        logging.getLogger(__name__).warning(message, path, error)
        return secrets.token_bytes(_KEY_BYTES)


def _read_valid_key(path: Path) -> bytes | None:
    """Return None if the file is missing or truncated, or if other accounts have access to it."""
    if not path.exists() or (os.name == "posix" and path.stat().st_mode & 0o077):
        return None
    key = path.read_bytes()
    return key if len(key) == _KEY_BYTES else None


def _create_key(path: Path) -> bytes:
    with holding(path.with_suffix(".lock")):
        if key := _read_valid_key(path):  # Another dashboard created it meanwhile.
            return key
        key = secrets.token_bytes(_KEY_BYTES)
        with writing(path) as temporary_path:
            temporary_path.touch(0o600)
            temporary_path.write_bytes(key)
        return key
