import os
import shutil
import stat
from pathlib import Path

import pytest

from benchmarks import kills
from composite_core import Study
from composite_core.storage.scratch import is_scratch
from composite_core.study.workers.jobs import Job, start_job
from tests.jobs import ended

pytestmark = pytest.mark.slow


def test_one_kill_during_each_kind_of_work():
    counts = kills.series(len(kills.JOBS))
    assert {name: counts[name] for name in kills.CHECKS} == dict.fromkeys(kills.CHECKS, 4)
    assert counts["edits confirmed"]


def test_adding_photos_survives_a_kill_before_every_rename(shop, sources, home, monkeypatch):
    """A copy of the folder at that moment is what the kill would leave."""
    moments = []

    def copying(rename):
        def first_copy(path, target):
            if path.parent == shop.folder or (not moments and "photos" in path.parts):
                moments.append(shutil.copytree(shop.folder, home / str(len(moments))))
            return rename(path, target)

        return first_copy

    with monkeypatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(Path, name, copying(getattr(Path, name)))
        shop.add_photos(**sources["more"])
    whole = Study("shop")
    record, digest = whole.record, whole.dataset.digest
    assert any(not (folder / "dataset").exists() for folder in moments)
    for folder in moments:
        shutil.rmtree(whole.folder)
        folder.rename(whole.folder)
        assert len(Study("shop").dataset.images) in (120, 160)
        Study("shop").add_photos(**sources["more"])
        assert (Study("shop").record, Study("shop").dataset.digest) == (record, digest)
        assert not [path for path in whole.folder.rglob(".*") if is_scratch(path)]


@pytest.mark.skipif(os.name == "nt", reason="Windows syncs no folder")
def test_edits_and_runs_are_on_the_disk_before_they_are_confirmed(shop, tmp_path, monkeypatch):
    synced, fsync = [], os.fsync

    def noting(descriptor):
        status = os.fstat(descriptor)
        synced.append((status.st_ino, 0 if stat.S_ISDIR(status.st_mode) else status.st_size))
        fsync(descriptor)

    def is_synced(path):
        return (path.stat().st_ino, 0 if path.is_dir() else path.stat().st_size) in synced

    monkeypatch.setattr(os, "fsync", noting)
    kills.rename_one(shop, shop.dataset.regions.iloc[0])
    assert all(map(is_synced, [shop.folder, shop.log.folder, shop.log.folder / "1.json"]))
    run = shop.run()
    assert all(map(is_synced, [run.folder.parent, run.folder, *run.folder.rglob("*")]))
    assert not any(map(is_synced, (tmp_path / "cache").glob("detectors/*")))


def test_a_status_that_a_power_cut_emptied_reads_as_interrupted(shop):
    job = ended(start_job("run", "absent", "Running"))
    (job.folder / "status.json").write_bytes(b"")
    assert ended(Job.read(job.folder)).status.state == "interrupted"
