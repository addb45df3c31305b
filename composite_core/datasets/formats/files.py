"""Text, JSON and XML files, and any parser's failure as an `InputError`."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import Element

import msgspec
from bs4.dammit import UnicodeDammit
from defusedxml import ElementTree

from composite_core.datasets.archives import zip_entries
from composite_core.datasets.formats.format import named
from composite_core.errors import InputError

MAX_FILE_BYTES = 2 * 1024**3
JSON_KIND = "JSON of this format"


@contextmanager
def parsing(path: Path, kind: str, most_bytes: int = MAX_FILE_BYTES) -> Iterator[None]:
    """Keep the block to the parser's call: on damaged bytes, parsers raise errors of any kind."""
    try:
        check_size(path, path.stat().st_size, most_bytes)
        if not path.is_file():
            raise InputError(f"{path} is not a plain file. Give a file of {kind}.")
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path} is missing. Put it there, and import again.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply to be {kind}. Save it again.") from error
    except Exception as error:
        cause = f"{error}"[:300].rstrip(". \n") or type(error).__name__
        raise InputError(
            f"{path} cannot be read as {kind}: {cause}. Correct it, or save it again."
        ) from error


def check_size(path: Path, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError(f"{path} holds over {most_bytes // 1024**3} GB. Import a part of it.")


def check_unpacked_size(path: Path, most_bytes: int = MAX_FILE_BYTES) -> None:
    """Workbooks and .npz files are zips, which their parsers unpack into memory."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as opened:
            check_size(path, sum(entry.file_size for entry in zip_entries(opened)), most_bytes)


def decoded(path: Path, size: int = -1) -> tuple[str, str]:
    """The text, and the name of the encoding that it was in."""
    with parsing(path, "text"), path.open("rb") as file:
        if not (data := file.read(size)):
            return "", "utf-8"
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return text.unicode_markup or "", text.original_encoding or "utf-8"


def opening(path: Path) -> str:
    """Enough of a file to recognize its format."""
    return decoded(path, 65536)[0]


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """The place and the text of each line that is not blank."""
    for number, line in enumerate(io.StringIO(decoded(path)[0], newline=None), start=1):
        if line.strip():
            yield f"{path.name}, line {number}", line.strip()


def read_json[T](path: Path, schema: type[T]) -> T:
    """Keys outside the schema take no memory, which matters for files near a gigabyte."""
    with parsing(path, JSON_KIND):
        return msgspec.json.decode(decoded(path)[0], type=schema, strict=False)


def read_xml(path: Path) -> Element:
    """A file that declares entities is refused."""
    with parsing(path, "XML"):
        root: Element = ElementTree.fromstring(path.read_bytes())
    return root


def xml_with_root(tag: str) -> Callable[[list[Path]], list[Path]]:
    start = re.compile(rf"<{tag}[\s>]")
    return lambda files: [path for path in named(r".*\.xml")(files) if start.search(opening(path))]


def number(text: str | None) -> float:
    """A finite number from XML, where some locales write a decimal comma. Raises ValueError."""
    value = float((text or "").replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(f"{text} is not a finite number")
    return value
