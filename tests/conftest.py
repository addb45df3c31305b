import os
import time
from pathlib import Path

import pytest
from hypothesis import settings

from composite_core import Study, cli
from composite_core.storage.references import set_cache_owner
from composite_core.study.packs import ready_made
from composite_core.study.workers.jobs import list_jobs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
TRAINED_FIXTURES = {"small_demo", "full_demo"}
SLOW_FIXTURES = {"real_data", "demo"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if TRAINED_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.model)
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def places(tmp_path_factory):
    """Keep every test away from the user's own studies and cache.

    COMPOSITES_TEST_CACHE keeps features between sessions, which shortens repeated runs.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPOSITES_HOME", str(tmp_path_factory.mktemp("home")))
        cache = os.environ.get("COMPOSITES_TEST_CACHE") or tmp_path_factory.mktemp("cache")
        patch.setenv("COMPOSITES_CACHE", str(cache))
        yield


@pytest.fixture(autouse=True)
def reset_cache_owner():
    set_cache_owner(None)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home. Jobs that a test leaves running there are stopped."""
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    yield tmp_path
    for job in list_jobs():
        job.cancel()
    deadline = time.monotonic() + 120
    while any(job.status.active for job in list_jobs()):
        assert time.monotonic() < deadline, "A job did not stop"
        time.sleep(0.1)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The research data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def untrained_demo(places):
    """Images and labels, with no run. It needs no model."""
    return Study.demo("untrained", scenes=100)


@pytest.fixture(scope="session")
def bundled_demo(places):
    """The shipped demo's stored results. Reading them needs no model."""
    ready_made.install("bundled")
    return Study("bundled")


@pytest.fixture(scope="session")
def small_demo(places):
    study = Study.demo("demo", scenes=100)
    assert not study.packed, "An earlier test opened the ready-made demo in the shared home"
    study.run()
    return study


@pytest.fixture(scope="session")
def full_demo(places):
    study = Study.demo("full", ready=False)
    study.run()
    return study


@pytest.fixture
def composites(monkeypatch, capsys):
    """Runs a command, and gives its status, standard output and standard error."""

    def call(*arguments):
        monkeypatch.setattr("sys.argv", ["composites", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, *capsys.readouterr()

    return call
