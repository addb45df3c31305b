import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import composite_core
from composite_core.errors import InputError
from composite_core.storage import cache, upkeep
from composite_core.storage.atomic import writing
from composite_core.storage.scratch import sweep

DAY = 86_400
WRITER = """
import sys, time
from pathlib import Path
from composite_core.storage.atomic import writing
with writing(Path(sys.argv[1])) as scratch:
    scratch.mkdir()
    print(flush=True)
    time.sleep(600)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def put(number, days_ago=0):
    """An entry of just over 1,000 bytes."""
    cache.save("maps", cache.digest(number), {"values": np.zeros(1000, np.uint8)})
    os.utime(cache.entry("maps", cache.digest(number)), (time.time() - days_ago * DAY,) * 2)


def held():
    return [number for number in range(9) if cache.entry("maps", cache.digest(number)).exists()]


def test_the_least_recently_used_go_first():
    upkeep.set_limit(3500 / 1e9)
    for number in range(5):
        put(number, days_ago=9 - number)
    cache.load("maps", cache.digest(0))
    with upkeep.using_cache():
        put(5)
    assert held() == [0, 4, 5]


def test_nothing_goes_while_any_work_is_on_and_the_last_keeps_its_own():
    upkeep.set_limit(0)
    put(0, days_ago=1)
    with upkeep.using_cache():
        with upkeep.using_cache():
            put(1)
        upkeep.trim()
        with pytest.raises(InputError, match="using the cache"):
            upkeep.clear()
        assert held() == [0, 1]
    assert held() == [1]


def test_work_that_adds_nothing_does_not_list_the_cache(folder, monkeypatch):
    put(0)
    os.utime(folder / "maps", (0, 0))
    monkeypatch.delattr(upkeep, "entries")
    with upkeep.using_cache():
        assert cache.load("maps", cache.digest(0))


def test_the_command_shows_limits_and_clears_only_what_is_ours(folder, tmp_path, composites):
    for number in range(3):
        put(number, days_ago=number)
    with writing(folder / "unpacked" / cache.digest("zip")) as scratch:
        (scratch / "deep").mkdir(parents=True)
        (scratch / "deep" / "photo.jpg").write_bytes(bytes(500))
    key = cache.digest("theirs")
    theirs = ["notes.txt", ".profile", "maps/paris.safetensors", "uploads/cv.pdf", "regions"]
    theirs += [f"mine/{key}.safetensors", f"maps/{key}.jpg", "unpacked/holiday/1.jpg"]
    for path in (folder / name for name in theirs):
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_text("mine")
    usage = json.loads(composites("cache", "--json")[1])
    assert {name: kind["entries"] for name, kind in usage["kinds"].items()} == {
        "maps": 3,
        "unpacked": 1,
    }
    assert (usage["kinds"]["unpacked"]["bytes"], usage["limit_bytes"]) == (500, 20e9)
    assert "Maps of examples" in composites("cache", "--limit", 0.000_002)[1]
    assert (held(), upkeep.limit_bytes()) == ([0], 2000)
    assert "is empty" in composites("cache", "--clear")[1]
    left = {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}
    assert left == set(map(Path, theirs))


def test_every_kind_that_the_code_names_is_listed():
    named = re.compile(r'(?:cache\.(?:load|save|entry)|cached(?:_matrix)?|PhotoCache)\(\s*"(\w+)"')
    files = Path(composite_core.__file__).parent.rglob("*.py")
    kinds = {kind for file in files for kind in named.findall(file.read_text("utf-8"))}
    assert kinds | {"unpacked"} == set(upkeep.KINDS)


@pytest.mark.parametrize("limit", ["-1", "nan", "inf", "1e305"])
def test_a_limit_is_a_size(limit, composites):
    assert composites("cache", f"--limit={limit}")[0] == 2
    assert upkeep.limit_bytes() == 20e9


def test_scratch_is_swept_once_its_writer_is_dead_and_not_before(tmp_path):
    (tmp_path / ".hidden").mkdir()
    line = [sys.executable, "-c", WRITER, tmp_path / "target"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            sweep(tmp_path)
            assert len(list(tmp_path.iterdir())) == 3
        finally:
            writer.kill()
    sweep(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [".hidden"]
