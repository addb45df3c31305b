"""Whole commands, from the start of Python to its exit, beside the same work in the library."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from benchmarks.isolated import composites
from benchmarks.measuring import Ratio, seconds
from composite_core import Study

Verb = tuple[str, list[Any], Callable[[Study], object]]


def starts(study: Study) -> list[Ratio]:
    def python(*arguments: str) -> float:
        command = [sys.executable, "-c", *arguments]
        return seconds(partial(subprocess.run, command, check=True, capture_output=True), 5)

    main, pandas = "from composite_core.cli import main; main()", python("import pandas")
    targets = {("--help",): "1 time", ("report", study.name): "2 times"}
    return [
        Ratio(f"`composites {own[0]}`", "`import pandas`", python(main, *own), pandas, target)
        for own, target in targets.items()
    ]


def verbs(study: Study, source: Path) -> list[Ratio]:
    """The command goes first, and so also pays for whatever is not yet cached."""
    rows = []
    with TemporaryDirectory() as scratch:
        for work, arguments, call in _verbs(study, source, Path(scratch)):
            command = composites(*arguments)
            library = seconds(lambda call=call: call(Study(study.name)), 1)  # type: ignore[misc]
            work, against = f"`composites {arguments[0]}` on {study.name}{work}", "then in Python"
            rows.append(Ratio(work, against, command.seconds, library, "", peak=command.peak))
    for name in ("by command", "in Python", "unpacked by command", "unpacked in Python"):
        Study(name).delete()
    return rows


def _verbs(study: Study, source: Path, folder: Path) -> Iterator[Verb]:
    name, table = study.name, study.results().composites
    composite = table.sort_values("examples").iloc[-len(table) // 10]
    phrase, photos = composite["phrase"], [folder / "first.png", folder / "second.png"]
    for photo, path in zip(photos, study.dataset.images["path"][-2:], strict=True):
        Image.open(path).convert("RGB").save(photo)

    importing = ["import", source, "--name", "by command"]
    yield "", importing, lambda _: Study.import_data(source, "in Python")
    locating = ["locate", name, phrase, photos[0]]
    yield ", a new photo", locating, lambda own: own.locate(phrase, photos[1])
    if "attribute" in table:
        words = table.groupby("attribute")["examples"].sum().nlargest(3).index.tolist()
        yield "", ["query", name, *words], lambda own: own.query(words)
    else:
        yield ", all test photos", ["ground", name, phrase], lambda own: own.ground(phrase)
    yield ", a phrase", ["errors", name, phrase], lambda own: own.errors(phrase).breakdown()
    yield ", all phrases", ["errors", name], lambda own: own.errors().breakdown()
    yield "", ["export", name, "--to", folder / "first"], lambda own: own.export(folder / "second")
    pack = folder / "first.zip"
    yield "", ["pack", name, "--to", pack], lambda own: own.pack(folder / "second.zip")
    opening = ["import", pack, "--name", "unpacked by command"]
    yield "'s pack", opening, lambda _: Study.import_data(pack, "unpacked in Python")
