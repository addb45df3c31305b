"""From a pack to a study. A pack may come from anyone, so nothing in it is believed unchecked."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from safetensors import SafetensorError

from composite_core.datasets.archives import unpack, zip_entries
from composite_core.datasets.images import file_digest
from composite_core.errors import InputError
from composite_core.progress import Progress
from composite_core.storage.atomic import read_json
from composite_core.storage.upkeep import create_temporary_directory
from composite_core.study.packs.checking import check_pack
from composite_core.study.packs.layout import MANIFEST, PACK_FILE, PACK_VERSION, Pack
from composite_core.study.store import FORMAT_VERSION, new_study

_MAX_RECORD_BYTES = 10**6
_DAMAGE = (
    *(InputError, zipfile.BadZipFile, zlib.error, pa.ArrowException, SafetensorError),
    *(ValueError, TypeError, LookupError, AttributeError, EOFError, RuntimeError, OSError),
)


def open_pack(source: Path, name: str, progress: Progress) -> None:
    with new_study(name) as folder:
        folder.rmdir()
        _unpack(source, folder, progress)
        Pack(folder).mark_opened(file_digest(source))


def pack_summary(source: Path, progress: Progress) -> dict[str, Any]:
    """What opening it would give, in the words of any other import."""
    with create_temporary_directory("packs") as directory:
        _unpack(source, folder := directory / "study", progress)
        counts = read_json(folder / "study.json")["counts"]
    return {"format": "pack", "counts": counts, "skipped": [], "changed": []}


def _unpack(source: Path, folder: Path, progress: Progress) -> None:
    with _blaming(source, folder), zipfile.ZipFile(source) as archive:
        names = [entry.filename for entry in zip_entries(archive)]
        newer = (
            _record(archive, MANIFEST)["pack_version"] > PACK_VERSION
            or _record(archive, "study.json")["format_version"] > FORMAT_VERSION
        )
    if newer:
        raise InputError(
            f"{source.name} was packed by a later release. Upgrade Composite Explorer to open it."
        )
    with _blaming(source, folder):
        if foreign := [name for name in names if not PACK_FILE.fullmatch(name)]:
            raise ValueError(f'it holds "{foreign[0][:200]}", which no pack does')
        unpack(source, folder, progress)
        progress("Checking the pack", 0, 1)
        check_pack(Pack(folder), source.stat().st_size)
        progress("Checking the pack", 1, 1)


def _record(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as file:
        return json.loads(file.read(_MAX_RECORD_BYTES))


@contextmanager
def _blaming(source: Path, folder: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        # What our own messages go on to advise does not apply to a pack.
        cause = str(error).replace(f"{folder}{os.sep}", "").partition(". ")[0].rstrip(".")[:300]
        raise InputError(
            f"{source.name} cannot be opened as a pack ({cause}). Nothing was imported. "
            "Copy it again, or ask for a new one."
        ) from error
