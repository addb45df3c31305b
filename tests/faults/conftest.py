import subprocess
import sys

import pytest

from benchmarks import kills
from composite_core import Study
from composite_core.study.workers.jobs import list_jobs
from tests.jobs import ended


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """These tests damage the cache, so each has its own."""
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))
    yield tmp_path / "home"
    for job in list_jobs():
        job.cancel()
        ended(job)


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for name, photos in {"first": 120, "more": 40}.items():
        kills.write_source(folder / name, photos)
    return {name: kills.source_options(folder / name) for name in ("first", "more")}


@pytest.fixture
def shop(home, sources):
    """A study with its own features, which runs in a second or two."""
    return Study.import_data(name="shop", **sources["first"])


@pytest.fixture
def command():
    """Starts a command in a process of its own, after some Python if that is given."""
    started = []

    def start(*arguments, first="pass"):
        script = f"{first}\nfrom composite_core.cli import main\nmain()"
        line = [sys.executable, "-c", script, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(line, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
