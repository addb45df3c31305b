import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

from composite_core import Study
from composite_core.cli import cli
from composite_core.study.exports.labels import csv_files

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED_PAGES = sorted(ROOT.glob("tests/compatibility/*/manual/*.md"))
"""The examples of earlier releases, which must keep running."""
NOT_RUN = {"app", "download", "query-experiments"}
"""They serve until stopped, or need the internet or a larger study. Other tests run them."""
FILLED_IN = {"PATH": "labels.csv", "FOLDER": "."}
SHORTER = {"run": ("--preset", "fast", "--size", 112, "--task", "object_attribute", "--sample", 6)}


def code(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page):
    """Those in blocks, with every [optional] part."""
    lines = re.findall(r"^composites (.*)", page.read_text("utf-8"), re.M)
    found = [shlex.split(re.sub(r"[\[\]]", "", line), comments=True) for line in lines]
    return [words for words in found if words[0] not in NOT_RUN]


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda p: f"{p.parent.name}/{p.name}")


def select_distinct_pages(extract_examples):
    """Return the pages with examples, omitting an earlier release's page if they are unchanged."""
    pages = {repr(extract_examples(page)): page for page in [*RELEASED_PAGES, *PAGES]}
    return list(filter(extract_examples, pages.values()))


@pytest.fixture
def desk(small_demo, tmp_path, monkeypatch):
    """A working folder with the files that the manual speaks of, and a home with the demo."""
    shutil.copytree(small_demo.folder, tmp_path / "studies" / "demo")
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    (desk := tmp_path / "desk").mkdir()
    monkeypatch.chdir(desk)
    images = small_demo.dataset.images
    for path in images["path"]:
        shutil.copy(path, desk)
    shutil.copy(images["path"].iloc[0], "photo.jpg")
    Path("labels.csv").write_bytes(csv_files(small_demo.dataset)["labels.csv"])
    items = pd.DataFrame({"id": range(8), "object": "cup", "colour": ["red", "blue"] * 4})
    items.to_csv("items.csv", index=False)
    np.savez("features.npz", ids=items["id"], features=np.eye(8))
    photo = images.loc[images["split"] == "test", "id"].iloc[0]
    result = {"image_id": photo, "category_id": 1, "bbox": [9, 9, 90, 90], "score": 0.5}
    Path("results.json").write_text(json.dumps([result]))
    names = {"categories": [{"id": 1, "name": "wooden chair"}]}
    Path("instances_val.json").write_text(json.dumps(names))


@each(select_distinct_pages(code))
def test_the_manuals_python_runs(page, desk):
    exec("\n".join(code(page)), {"Study": Study})


@each(select_distinct_pages(commands))
def test_the_manuals_commands_run(page, desk, composites, tmp_path, monkeypatch):
    """A study that the page has not made is a copy of the demo."""
    lines = commands(page)
    if any(words[0] == "cache" for words in lines):
        monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))
    studies = tmp_path / "studies"
    for words in lines:
        if words[0] == "import" and "--add" not in words:
            shutil.rmtree(studies / words[words.index("--name") + 1], ignore_errors=True)
        elif words[0] != "cache" and words[1:] and not (studies / words[1]).exists():
            shutil.copytree(studies / "demo", studies / words[1])
        status, _, error = composites(
            *(FILLED_IN.get(word, word) for word in words), *SHORTER.get(words[0], ())
        )
        assert status == 0, (words, error)


@each(PAGES + RELEASED_PAGES)
def test_every_command_and_option_that_is_named_exists(page):
    known = get_command(cli).commands
    named = re.findall(r"(?:^|`)composites ([a-z][a-z-]*)([^`\n#]*)", page.read_text("utf-8"), re.M)
    for name, rest in named:
        options = {one for own in known[name].params for one in own.opts + own.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= options | {"--help"}, name


def test_every_method_that_is_named_exists():
    text = "".join(page.read_text("utf-8") for page in PAGES + RELEASED_PAGES)
    names = set(re.findall(r"`[sS]tudy\.(\w+)\(", text))
    assert "save_selector" in names
    assert names <= set(dir(Study))


@each(PAGES)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
