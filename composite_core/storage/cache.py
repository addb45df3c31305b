"""Arrays on disk, keyed by a digest of all that they depend on.

An entry that is missing or damaged reads as absent, so its owner computes it again.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from composite_core.arrays import Arrays, Floats
from composite_core.errors import StorageError
from composite_core.storage.atomic import write_quickly, writing
from composite_core.storage.places import cache_folder
from composite_core.storage.references import add_reference

_FILLS = 3
"""How often a matrix is filled before giving up, if the cache is deleted meanwhile."""
_DELETED_MEANWHILE = FileNotFoundError, FileExistsError
"""`Path.mkdir` raises the second for a folder that vanishes just after it was found."""


def digest(*parts: Any) -> str:
    """A key from JSON values, dataclasses and the whole contents of arrays."""
    text = json.dumps(parts, default=_describe, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _describe(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return value.tolist()
        contents = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        return value.dtype.str, value.shape, hashlib.sha256(contents.data).hexdigest()
    raise TypeError(f"A cache key cannot be made from {type(value).__name__}")


def entry(kind: str, key: str, suffix: str = ".safetensors") -> Path:
    """`kind` is one of `upkeep.KINDS`."""
    add_reference(path := cache_folder() / kind / f"{key}{suffix}")
    return path


def mark_used(path: Path) -> None:
    """Put the entry last in line for eviction."""
    add_reference(path)
    with suppress(OSError):
        os.utime(path)


def load(kind: str, key: str) -> Arrays | None:
    mark_used(path := entry(kind, key))
    try:
        return safetensors.numpy.load_file(path)
    except OSError, SafetensorError:
        return None


def save(kind: str, key: str, arrays: Arrays) -> None:
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with suppress(*_DELETED_MEANWHILE):
        write_quickly(entry(kind, key), safetensors.numpy.save(contiguous))


def cached(kind: str, key: str, compute: Callable[[], Arrays]) -> Arrays:
    """The entry, computed and saved if it is absent."""
    arrays = load(kind, key)
    if arrays is None:
        arrays = compute()
        save(kind, key, arrays)
    return arrays


def cached_matrix(kind: str, key: str, rows: int, blocks: Callable[[], Iterable[Floats]]) -> Floats:
    """A float32 matrix mapped from disk, filled from consecutive blocks of rows if it is absent."""
    mark_used(path := entry(kind, key, ".npy"))
    fills = 0
    while (matrix := _mapped(path)) is None:
        if (fills := fills + 1) > _FILLS:
            raise StorageError(
                f"Files in {path.parent} were deleted as fast as they were written. Stop what "
                "deletes them, or move the cache with COMPOSITES_CACHE, and try again."
            )
        try:
            _fill(path, rows, iter(blocks()))
        except _DELETED_MEANWHILE:
            continue
        except StorageError:
            # Windows keeps a matrix that another process made meanwhile, and has mapped.
            if _mapped(path) is None:
                raise
    return matrix


def _mapped(path: Path) -> Floats | None:
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError, ValueError, EOFError):
        return np.asarray(np.load(path, mmap_mode="r"))
    return None


def _fill(path: Path, rows: int, blocks: Iterator[Floats]) -> None:
    first = next(blocks)
    header = {"descr": "<f4", "fortran_order": False, "shape": (rows, first.shape[1])}
    with writing(path, durable=False) as scratch, scratch.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for block in chain([first], blocks):
            file.write(block.astype("<f4", copy=False).tobytes())
