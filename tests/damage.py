"""Random damage to a file's bytes, for the property tests of every reader."""

import io
import re
import zipfile

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

JUNK = [b"", b" ", b"0", b"-1", b"1e999", b"9" * 9, b"9" * 400, b"nan", b"inf", b"null", b"[]"]
JUNK += [b"{}", b'""', b'"x"', b"\\ud800", b"\xff\0", b"\n", b","]
PIECES = [rb"[\d.]+|$", rb'"[^"]*"|\w+|$', rb"\[[^\[\]]*\]|.+|$", rb"[\s\S]|$"]


def damaged(content, random):
    """A byte is changed, a piece is replaced or the end is cut; in a zip, perhaps in a member."""
    if zipfile.is_zipfile(io.BytesIO(content)) and random.random() < 0.7:
        return _damaged_inside(content, random)
    if content and random.random() < 0.3:
        at = random.randrange(len(content))
        return content[:at] + bytes([random.choice([0, 1, 127, 255])]) + content[at + 1 :]
    start, end = random.choice(list(re.finditer(random.choice(PIECES), content))).span()
    return content[:start] + random.choice(JUNK) + (content[end:] if random.random() < 0.9 else b"")


def _damaged_inside(content, random):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        chosen = random.choice(old.namelist())
        for name in old.namelist():
            new.writestr(
                name, damaged(old.read(name), random) if name == chosen else old.read(name)
            )
    return result.getvalue()


def repeatedly(times):
    """Runs a test so often, each time with a seeded `random` and the same fixtures."""
    chosen = settings(
        max_examples=times, suppress_health_check=[HealthCheck.function_scoped_fixture]
    )
    return lambda test: chosen(given(random=st.randoms(use_true_random=True))(test))
