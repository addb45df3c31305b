"""Handing uploaded files to functions that read paths."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streamlit.typing import UploadedFile

from composite_core.datasets.formats.sheets import SUFFIXES
from composite_core.storage.upkeep import create_temporary_directory

TABLE_TYPES = list(SUFFIXES)


@contextmanager
def on_disk(upload: UploadedFile) -> Iterator[Path]:
    with create_temporary_directory("uploads") as directory:
        path = directory / Path(upload.name).name
        path.write_bytes(upload.getvalue())
        yield path
