"""Deleting a study removes what it left in the cache, and nothing that another study needs."""

import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from composite_core import Study
from composite_core.datasets.provenance import fill_provenance
from composite_core.storage import upkeep
from composite_core.storage.atomic import write_json
from composite_core.storage.places import cache_folder, studies_folder
from composite_core.storage.references import list_owners
from composite_core.study.exports.labels import csv_files
from composite_core.study.managing.sources import keep_archive, look_inside
from composite_core.study.search.finding import keep_upload
from tests.faults import scenes

pytestmark = pytest.mark.slow


def list_files(directory):
    return {path for path in directory.rglob("*") if path.is_file()}


def list_entries():
    return {entry.path for entry in upkeep.entries()}


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    scenes.stand_in_for_networks(monkeypatch)
    return scenes.draw(tmp_path / "source")


@pytest.fixture
def upload(dataset, tmp_path):
    """The path of an uploaded zip of images and labels."""
    dataset = replace(dataset, images=fill_provenance(dataset.images))
    (tmp_path / "source/labels.csv").write_bytes(csv_files(dataset)["labels.csv"])
    archive = shutil.make_archive(tmp_path / "source", "zip", tmp_path / "source")
    return keep_archive(Path(archive).read_bytes())


def test_a_renamed_study_from_an_upload_leaves_no_file(upload, dataset):
    study = Study.import_data(look_inside(upload).labellings[0].path, "first")
    study.run(settings=scenes.SETTINGS, sample=3)
    study.pack(cache_folder() / "packs" / f"{'0' * 32}.zip")
    keep_upload(Path(dataset.images["path"].iloc[0]).read_bytes(), "image.jpg")
    kinds = {entry.kind for entry in upkeep.entries()}
    assert kinds >= {*upkeep.COPY_KINDS, "tokens", "regions", "detectors"}
    study.rename("second")
    study.delete()
    assert list_files(cache_folder()) == list_files(studies_folder()) == set()
    assert all(Path(path).exists() for path in dataset.images["path"])


def test_entries_of_another_study_stay_until_it_is_deleted_too(dataset):
    kept_study, deleted_study = scenes.study_of(dataset, "kept"), scenes.study_of(dataset, "other")
    kept_study.run(sample=3)
    expected_entries = list_entries()
    deleted_study.run(sample=3, settings=scenes.SETTINGS.changed(cost=3))
    assert list_entries() > expected_entries
    deleted_study.delete()
    assert list_entries() == expected_entries
    kept_study.delete()
    assert list_files(cache_folder()) == set()


def test_entries_that_the_deleted_study_computed_stay_if_another_has_used_them(dataset):
    deleted_study = scenes.study_of(dataset, "first")
    deleted_study.run(sample=3)
    scenes.study_of(dataset, "second").run(sample=3)
    deleted_study.delete()
    remaining_entries = list_entries()
    assert sum("tokens" in Path(path).parts for path in remaining_entries) == len(dataset.images)
    shutil.rmtree(Study("second").folder / "runs")
    Study("second").run(sample=3)
    assert list_entries() == remaining_entries


def test_the_source_of_an_interrupted_import_stays(shop, upload, home):
    source = look_inside(upload).labellings[0].path
    job = {"kind": "build", "study": "other", "title": "", "arguments": {"source": str(source)}}
    write_json(home / "jobs/1/job.json", job)
    write_json(home / "jobs/1/status.json", {"state": "running"})
    shop.delete()
    assert source.exists()


def test_the_archive_of_an_import_in_progress_stays(shop, upload):
    def delete_once(stage, done, total):
        if stage == "Copying photos" and "shop" in Study.names():
            shop.delete()

    study = Study.import_data(upload, "other", delete_once)
    assert Study.names() == ["other"]
    assert all(Path(path).exists() for path in study.dataset.images["path"])


def test_clearing_the_cache_removes_the_references(shop):
    shop.run()
    assert list_owners() == [shop.folder]
    upkeep.clear()
    assert list_files(cache_folder()) == set()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_a_killed_pack_leaves_nothing_after_the_next(shop, command, tmp_path, monkeypatch):
    temporary_directory, output_directory = tmp_path / "temporary", tmp_path / "output"
    temporary_directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary_directory))
    shop.run()
    kill = "import os, zipfile; zipfile.ZipFile.write = lambda *_: os.kill(os.getpid(), 9)"
    process = command("pack", "shop", "--to", output_directory / "shop.zip", first=kill)
    assert process.wait(120) == -signal.SIGKILL
    assert list_files(temporary_directory) == set()
    assert list_files(cache_folder() / "packs") and list_files(output_directory)
    (foreign_path := output_directory / f".{'a' * 32}.tmp").touch()
    shop.pack(output_directory / "shop.zip")
    assert list_files(output_directory) == {output_directory / "shop.zip", foreign_path}
    assert list_files(cache_folder() / "packs") == set()
