"""Unpacking zip and tar files. Only plain files are written, and only inside the target."""

import lzma
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from pathlib import Path, PureWindowsPath
from typing import IO

from composite_core.datasets.bounded_tar import MAX_HEADER_BYTES, BoundedTarFile
from composite_core.datasets.folders import MAX_FILES
from composite_core.errors import InputError
from composite_core.progress import Progress, silent
from composite_core.storage.atomic import writing
from composite_core.storage.failures import explaining_writes

MAX_BYTES = 100 * 10**9
MAX_GROWTH = 200
"""How many times its own size an archive may unpack to, beyond `FREE_BYTES`."""
FREE_BYTES = 10**8
MAX_DEPTH = 100
_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.zst")
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, zstd.ZstdError),
    *(EOFError, OSError, OverflowError, RuntimeError, ValueError),
)

Member = tuple[str, int, IO[bytes] | None]
"""A name, a size and the contents, which a link or a device lacks."""


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and path.is_file()


def unpack(archive: Path, target: Path, progress: Progress = silent) -> None:
    """The new folder `target` appears only if all went well."""
    size, total = archive.stat().st_size, 0
    members = _zip if archive.suffix.lower() == ".zip" else _tar
    with writing(target) as folder, archive.open("rb") as file:
        folder.mkdir()
        room = min(MAX_BYTES, FREE_BYTES + MAX_GROWTH * size, shutil.disk_usage(folder).free)
        try:
            for count, (name, length, contents) in enumerate(members(archive, file, room), start=1):
                _check_size(archive, count, total := total + length, room)
                with explaining_writes(folder):
                    _write(archive, folder, name, contents)
                progress("Unpacking (MB)", file.tell() // 10**6, size // 10**6 + 1)
        except _DAMAGE as error:
            raise InputError(
                f"{archive.name} cannot be unpacked ({error}). If it is incomplete, copy it "
                "again; otherwise unpack it yourself and give the folder."
            ) from error


def zip_entries(opened: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The files. Only Deflate is unpacked in pieces: one block of bzip2 could fill the memory."""
    entries = [entry for entry in opened.infolist() if not entry.filename.endswith(("/", "\\"))]
    if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("it is not compressed in the usual way, with Deflate")
    return entries


def _check_size(archive: Path, files: int, size: int, room: int) -> None:
    if files > MAX_FILES or size > room:
        raise InputError(
            f"{archive.name} unpacks to more than {MAX_FILES:,} files or {room / 1e9:.1f} GB: the "
            f"least of {MAX_BYTES // 10**9} GB, {MAX_GROWTH} times its size and the free disk. "
            "Unpack it yourself and give the folder."
        )


def _write(archive: Path, folder: Path, name: str, contents: IO[bytes] | None) -> None:
    parts = re.split(r"[\\/]", name)
    if len(parts) > MAX_DEPTH:
        raise ValueError(f"its folders are over {MAX_DEPTH} deep")
    # The same names are refused everywhere. Windows drops the dots and spaces that end a name.
    leaves = PureWindowsPath(name).anchor or any(re.fullmatch(r"\.\.[. ]*", p) for p in parts)
    path = folder.joinpath(*parts)
    if contents is None or leaves or not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f'{archive.name} holds "{name[:200]}", which is a link or lies outside its folder. '
            "Pack the files themselves, from inside their folder."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with contents, path.open("xb") as file:
        shutil.copyfileobj(contents, file)


def _zip(archive: Path, file: IO[bytes], room: int) -> Iterator[Member]:
    # macOS writes names in UTF-8 without saying so.
    opened = zipfile.ZipFile(file, metadata_encoding="utf-8")
    entries = zip_entries(opened)
    _check_size(archive, len(entries), sum(entry.file_size for entry in entries), room)
    for entry in entries:
        link = stat.S_ISLNK(entry.external_attr >> 16)
        yield entry.filename, entry.file_size, None if link else opened.open(entry)


def _tar(archive: Path, file: IO[bytes], room: int) -> Iterator[Member]:
    with BoundedTarFile.open(fileobj=file, encoding="utf-8", errors="replace") as opened:
        for count, entry in enumerate(opened, start=1):
            _check_size(archive, count, opened.offset, room)
            if not entry.isdir():
                yield entry.name, entry.size, opened.extractfile(entry) if entry.isfile() else None
        # tarfile takes a damaged header for the end, and stops short of gzip's checksum.
        if opened.fileobj.read(MAX_HEADER_BYTES)[: tarfile.BLOCKSIZE].strip(b"\0"):
            raise ValueError("a header is damaged")
