"""Work in a process of its own, so that its peak memory can be told."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

_SECONDS_BETWEEN_LOOKS = 0.2


@dataclass(frozen=True)
class Cost:
    """`peak` is the resident bytes of the process and its children, mapped files included."""

    seconds: float
    peak: int
    printed: str


def python(*arguments: object, folder: Path | None = None) -> Cost:
    """Run Python. With a `folder`, its studies and its cache go there."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | (places(folder) if folder else {})
    with TemporaryFile("w+", encoding="utf-8") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, env=environment, stdout=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
                process.wait(_SECONDS_BETWEEN_LOOKS)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return Cost(seconds, peak, output.read().strip())


def composites(*arguments: object, folder: Path | None = None) -> Cost:
    return python("-c", "from composite_core.cli import main; main()", *arguments, folder=folder)


def places(folder: Path) -> dict[str, str]:
    return {"COMPOSITES_HOME": str(folder / "home"), "COMPOSITES_CACHE": str(folder / "cache")}
