"""The manual's limits are the code's, and input past them is refused before it takes memory."""

import gzip
import json
import lzma
import pkgutil
import re
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from compression import zstd
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

GB, GIB, MB = 10**9, 2**30, 10**6
STATED = {
    "A photo": [("datasets.images:MAX_PIXELS", 1)],
    "A folder": [("datasets.folders:MAX_FILES", 1)],
    "A file of labels or predictions": [("datasets.formats.files:MAX_FILE_BYTES", GIB)],
    "A table": [("datasets.formats.sheets:MAX_CELLS", 1)],
    "Nesting in JSON": [],
    "A cell of a CSV file": [],
    "A file of features": [
        ("datasets.formats.vector_files:MAX_BYTES", GIB),
        ("datasets.formats.files:MAX_FILE_BYTES", GIB),
    ],
    "A name": [("datasets.checks.words:MAX_WORD_LENGTH", 1)],
    "A chain of parents": [("datasets.checks.tidying:MAX_ANCESTORS", 1)],
    "Unknown labels that families add": [("datasets.checks.attributes:MAX_UNKNOWN_LABELS", 1)],
    "An uploaded zip": [("pages.widgets.importing:MAX_UPLOAD_MB", 1)],
    "An uploaded photo": [("pages.widgets.found_photos:MAX_UPLOAD_MB", 1)],
    "An unpacked archive": [
        ("datasets.archives:MAX_BYTES", GB),
        ("datasets.archives:MAX_GROWTH", 1),
        ("datasets.archives:FREE_BYTES", MB),
        ("datasets.archives:MAX_FILES", 1),
        ("datasets.archives:MAX_DEPTH", 1),
        ("datasets.bounded_tar:MAX_HEADER_BYTES", 2**20),
    ],
    "A phrase or scene graph": [
        (f"localization.phrases:MAX_{what}", 1) for what in ("WORDS", "CHARACTERS", "OBJECTS")
    ],
    "A query": [("study.queries.words:MAX_ATTRIBUTES", 1)],
    "Experiments on queries": [
        ("study.queries.experiments:MAX_QUERIES", 1),
        ("selection.codes:MAX_BITS", 1),
    ],
    "An edit's tag or note": [("study.editing.actions:MAX_TEXT", 1)],
    "A map": [("embedding:MAP_LIMIT", 1)],
    "Jobs that run or wait": [("study.workers.jobs:MAX_JOBS", 1)],
    "Short calls that wait for one worker": [("study.workers.background:MAX_WAITING", 1)],
    "Tabs on a [shared dashboard](sharing.md)": [("sharing.gate:MAX_TABS", 1)],
    "The cache": [("storage.upkeep:DEFAULT_GIGABYTES", 1)],
}
"""For each row of the manual's table, the constant behind each number, and its unit."""


def test_the_manual_states_the_codes_limits():
    def constant(name):
        return pkgutil.resolve_name(name if name.startswith("pages") else f"composite_core.{name}")

    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
    _, *rows = re.findall(r"^\| (.+?) \| (.+?) \|.*\|$", page, re.MULTILINE)
    numbers = {
        what: [int(n) for n in re.findall(r"\d+", most.replace(",", ""))] for what, most in rows
    }
    assert numbers == {
        what: [constant(name) / unit for name, unit in own] for what, own in STATED.items()
    }


CAPPED = """
import json, resource, sys, psutil
from pathlib import Path
from composite_core.datasets.archives import unpack
from composite_core.datasets.formats.files import read_json
from composite_core.datasets.formats.sheets import read_sheet
from composite_core.datasets.formats.vector_files import read_vectors
from composite_core.datasets.images import read_image
from composite_core.errors import InputError
from composite_core.localization.phrases import Vocabulary

read = {
    "photo": read_image,
    "archive": lambda path: unpack(path, path.with_name("unpacked")),
    "json": lambda path: read_json(path, dict),
    "table": lambda path: read_sheet(path, {"image": ("image",)}),
    "features": read_vectors,
    "query": lambda path: Vocabulary(("cat",), ("red",), ("on",)).parse(path.read_text()),
}
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in Path(sys.argv[1]).glob("*.*"):
    try:
        read[path.name.split()[0]](path)
    except InputError as error:
        print(json.dumps([path.name, str(error)]))
"""


def huge_png(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0)
    return lambda path: path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT"))


def zip_claiming(size, name="x.npy", method=zipfile.ZIP_DEFLATED):
    def write(path):
        with zipfile.ZipFile(path, "w", method) as archive:
            archive.writestr(name, bytes(100))
            archive.infolist()[0].file_size = size

    return write


def tar_claiming(size, kind):
    entry = tarfile.TarInfo("x")
    entry.size, entry.type = size, kind
    return lambda path: path.write_bytes(gzip.compress(entry.tobuf(tarfile.GNU_FORMAT)))


def tar_with_long_header(kind, compress):
    """The header's gigabyte is really there, as concatenated compressed frames."""
    entry = tarfile.TarInfo("x")
    entry.size, entry.type = GIB, kind
    header = entry.tobuf(tarfile.GNU_FORMAT)
    return lambda path: path.write_bytes(compress(header) + compress(b"x" * 2**20) * 2**10)


def workbook_reaching(*cells):
    def write(path):
        book = openpyxl.Workbook()
        for cell in cells:
            book.active[cell] = "image"
        book.save(path)

    return write


def empty_parquet(path):
    nothing = pa.nulls(10**6)
    pq.write_table(pa.table({str(number): nothing for number in range(101)}), path)


def sparse(path):
    with path.open("wb") as file:
        file.truncate(2**31 + 1)


def text(content):
    return lambda path: path.write_text(content, encoding="utf-8")


PAST_A_LIMIT = {
    "photo large.png": (huge_png(11_000), "more than 120,000,000 pixels"),
    "photo vast.png": (huge_png(100_000), "more than 120,000,000 pixels"),
    "archive large.zip": (zip_claiming(10**9), "unpacks to more than"),
    "archive deep.zip": (zip_claiming(100, "a/" * 1500 + "x"), "over 100 deep"),
    "archive bzip2.zip": (zip_claiming(100, method=zipfile.ZIP_BZIP2), "Deflate"),
    "archive large.tgz": (tar_claiming(10**12, tarfile.REGTYPE), "unpacks to more than"),
    "archive name.tgz": (tar_with_long_header(tarfile.GNUTYPE_LONGNAME, gzip.compress), "too long"),
    "archive pax.tar.xz": (tar_with_long_header(tarfile.XHDTYPE, lzma.compress), "too long"),
    "archive pax.tar.zst": (tar_with_long_header(tarfile.XGLTYPE, zstd.compress), "too long"),
    "archive zstd.zip": (zip_claiming(100, method=zipfile.ZIP_ZSTANDARD), "Deflate"),
    "json deep.json": (text('{"a":' + "[" * 10**6), "nested too deeply"),
    "json large.json": (sparse, "over 2 GB"),
    "table wide.csv": (text("image" + "," * 50_000 + "\nx" * 50_000), "over 100,000,000 cells"),
    "table far.xlsx": (workbook_reaching("XFD1048576"), "over 100,000,000 cells"),
    "table spread.xlsx": (workbook_reaching("A1", "XFD1048576"), "max 100000000"),
    "table large.xlsx": (zip_claiming(3 * 2**30), "over 2 GB"),
    "table long.parquet": (empty_parquet, "over 100,000,000 cells"),
    "features large.npz": (zip_claiming(17 * 2**30), "over 16 GB"),
    "features wide.csv": (text("id" + ",x" * 5_000 + "\n1" * 10**6), "cells"),
    "query long.txt": (text("red " * 10**6), "at most 400 words"),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    """One process reads them all, with half a gigabyte to spare."""
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces a cap on memory")
    folder = tmp_path_factory.mktemp("limits")
    for name, (write, _) in PAST_A_LIMIT.items():
        write(folder / name)
    lines = subprocess.check_output([sys.executable, "-c", CAPPED, folder]).splitlines()
    return dict(map(json.loads, lines))


@pytest.mark.slow
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(refusals, name):
    assert PAST_A_LIMIT[name][1] in refusals[name]
