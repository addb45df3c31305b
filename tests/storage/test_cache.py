import shutil

import numpy as np
import pytest

from composite_core.storage import cache
from composite_core.storage.atomic import writing


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))


def test_a_key_sees_every_element_of_a_large_array():
    array = np.zeros(1_000_000)
    changed = array.copy()
    changed[654_321] = 1
    assert cache.digest(array) == cache.digest(array.copy()) != cache.digest(changed)


def test_an_entry_is_computed_once_and_again_when_truncated():
    calls = []

    def compute():
        calls.append(1)
        return {"values": np.arange(100)}

    cache.cached("test", "entry", compute)
    cache.cached("test", "entry", compute)
    assert len(calls) == 1
    path = cache.entry("test", "entry")
    path.write_bytes(path.read_bytes()[:200])
    assert cache.cached("test", "entry", compute)["values"].tolist() == list(range(100))
    assert len(calls) == 2


def test_a_truncated_matrix_is_filled_again():
    matrix = np.arange(600, dtype=np.float32).reshape(200, 3)
    cache.cached_matrix("test", "matrix", 200, lambda: np.split(matrix, 4))
    path = cache.entry("test", "matrix", ".npy")
    path.write_bytes(path.read_bytes()[:500])
    assert (cache.cached_matrix("test", "matrix", 200, lambda: [matrix]) == matrix).all()


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    target = tmp_path / "file.txt"
    target.write_text("old")
    with pytest.raises(RuntimeError), writing(target) as scratch:
        scratch.write_text("new")
        raise RuntimeError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_deleting_the_cache_while_a_matrix_is_filled_costs_only_time(tmp_path):
    deletions = [tmp_path / "cache"]

    def blocks():
        yield np.ones((1, 2))
        if deletions:
            shutil.rmtree(deletions.pop())
        yield np.zeros((1, 2))

    assert cache.cached_matrix("test", "matrix", 2, blocks).tolist() == [[1, 1], [0, 0]]
