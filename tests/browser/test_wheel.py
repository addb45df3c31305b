"""A wheel and a git URL, each installed in a clean environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

from composite_core.study.exports.image_names import photo_folder
from composite_core.study.exports.labels import csv_files
from tests.browser.waiting import open_page, settle

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]

pytestmark = pytest.mark.installs


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    skipped = shutil.ignore_patterns(".*_cache", ".venv", ".git", "cache", "build", "__pycache__")
    copy = tmp_path_factory.mktemp("wheel") / "source"
    return shutil.copytree(
        ROOT, copy, ignore=lambda *at: [*skipped(*at), "composite_explorer.egg-info"]
    )


@pytest.fixture(scope="module")
def environment(source):
    """A new one's folders. It grows to several gigabytes, so it is not left behind."""
    folder = source.with_name("environment")
    venv.create(folder)
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    yield Path(paths["scripts"]), Path(paths["purelib"])
    shutil.rmtree(folder)


def wheel(source):
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", source.parent, source], check=True)
    return next(source.parent.glob("*.whl"))


def git_url(source):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*author, "commit", "--message", "test"]):
        subprocess.run(["git", *words], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def installed(request, source, environment):
    """The second way finds the dependencies that the first has brought."""
    pip = [*PIP, "--python", environment[0] / "python"]
    run = partial(subprocess.run, check=True, env=os.environ | {"PYTHONPATH": ""})
    run([*pip, "install", "--no-compile", "-c", ROOT / "constraints.txt", request.param(source)])
    yield environment
    run([*pip, "uninstall", "--yes", "composite-explorer"])


@pytest.fixture
def newcomer(installed, tmp_path, monkeypatch):
    """Runs the installed command, in a home without studies, and gives what it printed."""
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    return lambda *words: subprocess.check_output([installed[0] / "composites", *words], text=True)


def test_every_file_is_installed(source, installed):
    def files(folder, *patterns):
        found = (path for pattern in patterns for path in folder.glob(pattern))
        return {path.relative_to(folder) for path in found if path.suffix != ".pyc"}

    packages, library = installed[1], "composite_core/**/*.*"
    dashboard = "pages/**/*.*", "app.py", ".streamlit/*"
    assert files(source, library) <= files(packages, library)
    assert files(source, *dashboard) == files(packages / "composite_core/dashboard", *dashboard)


def test_the_app_opens_on_the_demo(installed, newcomer, new_server, page, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "cache"))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(installed[0] / "python"))
        with new_server() as url:
            open_page(page, url)
            expect(page.get_by_role("rowheader").first).to_be_visible()
            page.wait_for_function("document.querySelector('img[src*=thumb]')?.naturalWidth")
            settle(page)
    assert json.loads(newcomer("report", "demo", "--json"))["tasks"]["object_attribute"][
        "validated"
    ]


def test_a_study_of_photos_is_imported_and_run(newcomer, small_demo, tmp_path):
    header, *rows = csv_files(small_demo.dataset)["labels.csv"].splitlines(keepends=True)
    (tmp_path / "labels.csv").write_bytes(b"".join([header, *rows[:100]]))
    newcomer("import", "labels.csv", "--name", "mine", "--images", photo_folder(small_demo.dataset))
    newcomer("run", "mine", "--preset", "fast", "--size", "112", "--min-images", "2")
    assert json.loads(newcomer("report", "mine", "--json"))["tasks"]["object_attribute"][
        "composites"
    ]
