from contextlib import contextmanager

import pytest


@contextmanager
def another_machine(folder):
    """No study, no cache, no model and no network. Lanes inherit none of it, so use none."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("COMPOSITES_HOME", "COMPOSITES_CACHE"):
            patch.setenv(name, str(folder / name.lower()))

        def no_model(name):
            raise AssertionError(f"{name} was loaded")

        patch.setattr("composite_core.features.extraction.Extractor._network", no_model)
        yield folder


@pytest.fixture
def elsewhere(tmp_path):
    with another_machine(tmp_path) as folder:
        yield folder


@pytest.fixture
def travel(tmp_path):
    """`with travel():` goes to the other machine midway through a test."""
    return lambda: another_machine(tmp_path / "there")


@pytest.fixture(scope="session")
def pack_file(small_demo, tmp_path_factory):
    small_demo.pack(path := tmp_path_factory.mktemp("packs") / "small.zip")
    return path
