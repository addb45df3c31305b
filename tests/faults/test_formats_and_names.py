import json
import shutil
from pathlib import Path

import pytest

from benchmarks import kills
from composite_core import Study
from composite_core.errors import InputError
from composite_core.sharing import mode
from composite_core.storage import upkeep
from composite_core.study.store import FORMAT_VERSION, checked_name
from composite_core.study.workers.jobs import list_jobs, start_job

pytestmark = pytest.mark.slow


def contents(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in [folder, *folder.rglob("*")]
    }


def changes(study, sources):
    region = study.dataset.regions.iloc[0]
    return [
        study.run,
        study.undo,
        study.delete,
        lambda: study.rename("other"),
        lambda: study.relink(study.folder),
        lambda: study.add_photos(**sources["more"]),
        lambda: kills.rename_one(study, region),
        lambda: start_job("run", study.name, "Running"),
    ]


def test_format_1_opens_with_its_edits_runs_and_photos_and_takes_more(home):
    archive = Path(__file__).parents[1] / "study" / "format_1.zip"
    shutil.unpack_archive(archive, home / "studies" / "old")
    study = Study("old")
    before = contents(study.folder)
    assert len(study.results().composites) and "caveat" not in study.report()
    assert study.edits and study.dataset.digest != study.imported.digest
    assert contents(study.folder) == before
    assert study.relink().sentence == "Every photo is where it was."
    assert "caveat" not in study.report()
    study.undo()
    assert study.current_run.number == 1


def test_a_run_that_recorded_no_digest_of_its_photos_is_still_reported(shop):
    run = shop.run(sample=1)
    del run.record["imported"]
    (run.folder / "run.json").write_text(json.dumps(run.record))
    shop.relink()
    assert "caveat" not in shop.report()


def test_a_newer_study_is_refused_untouched_by_every_verb(shop, sources, composites, tmp_path):
    held_open = changes(shop, sources)
    (shop.folder / f".{'0' * 32}").mkdir()
    (shop.folder / "study.json").write_text(json.dumps({"format_version": FORMAT_VERSION + 1}))
    before = contents(shop.folder)
    for verb in held_open:
        with pytest.raises(InputError, match="Upgrade Composite Explorer"):
            verb()
    for verb, *rest in (
        ["run"],
        ["report"],
        ["rename", "other"],
        ["delete", "--yes"],
        ["relink", tmp_path],
        ["export", "--to", tmp_path / "out"],
        ["query", "red"],
    ):
        status, _, message = composites(verb, "shop", *rest)
        assert (status, "Upgrade Composite Explorer" in message) == (2, True), verb
    with pytest.raises(InputError, match="already a study"):
        Study.import_data(name="shop", **sources["first"])
    Study.import_data(name="beside it", **sources["first"]).run(sample=1)
    assert Study.names() == ["beside it", "shop"]
    assert contents(shop.folder) == before and not list_jobs()


def test_a_shared_study_takes_no_change(shop, sources):
    Study.import_data(name="private", **sources["more"])
    before = contents(shop.folder.parents[1])
    with mode.sharing(["shop"]):
        for verb in [*changes(shop, sources), upkeep.clear, lambda: upkeep.set_limit(1)]:
            with pytest.raises(InputError, match="read-only"):
                verb()
        with pytest.raises(InputError, match=r"no study \"private\"\. Studies: shop\.$"):
            Study("private")
    assert contents(shop.folder.parents[1]) == before


def test_names_differ_in_more_than_case(shop, sources):
    with pytest.raises(InputError, match='already a study "shop"'):
        Study.import_data(name="SHOP", **sources["more"])
    shop.rename("Shop")
    assert Study.names() == ["Shop"]


@pytest.mark.parametrize("name", ["con", "NUL", "com1", "aux.old"])
def test_on_windows_a_device_names_no_study(name, monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert checked_name(f"{name[:3]}trol", "a study")
    with pytest.raises(InputError, match="Windows"):
        checked_name(name, "a study")
