"""Each change is run twice: on top of the first run and its cache, and from nothing."""

import importlib
import re
import shutil
import sys
from dataclasses import fields, replace
from pathlib import Path

import pytest
from PIL import Image, ImageOps

import composite_core
from composite_core import Settings, Study
from composite_core.errors import InputError
from composite_core.storage import upkeep
from composite_core.storage.places import cache_folder
from tests.faults import scenes

pytestmark = pytest.mark.slow

OTHER_SETTINGS = {
    "backbone": "another",
    "size": 128,
    "crops": True,
    "proposer": "head",
    "proposals": 9,
    "cost": 0.01,
    "score": "mean_iou",
    "min_images": 4,
    "seed": 1,
}
RECOMPUTED = {
    "features.extraction": {"tokens", "heads", "proposals", "regions", "detectors"},
    "features.proposals": {"detr", "heads", "proposals", "detectors"},
    "detectors.sampling": {"detectors"},
    "detectors.trainer": {"detectors"},
    "detectors.spatial": {"spatial"},
}
"""For each module of a run that has a VERSION, what has to be made again when it is raised."""


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPOSITES_HOME", str(folder / "home"))
        patch.setenv("COMPOSITES_CACHE", str(folder / "cache"))
        scenes.stand_in_for_networks(patch)
        study = scenes.study_of(scenes.draw(folder / "photos"))
        yield folder, scenes.outcome(study.run())


@pytest.fixture
def study(first, home, tmp_path):
    for part in ("home", "cache"):
        shutil.copytree(first[0] / part, tmp_path / part)
    return Study("scenes")


def from_nothing(study, settings=None):
    shutil.rmtree(study.folder / "runs")
    upkeep.clear()
    return scenes.outcome(Study(study.name).run(settings=settings))


def test_the_same_seed_gives_the_same_results(first, study):
    assert {"object_attribute", "triplet"} <= set(study.current_run.tasks)
    assert from_nothing(study) == first[1]


@pytest.mark.parametrize("name", [field.name for field in fields(Settings)])
def test_a_setting(first, study, name):
    settings = replace(study.settings, **{name: OTHER_SETTINGS[name]})
    warm = scenes.outcome(study.run(settings=settings))
    assert not scenes.is_equal_up_to_rounding(warm, first[1])
    assert scenes.is_equal_up_to_rounding(warm, from_nothing(study, settings))


@pytest.mark.parametrize(
    ("action", "split"), [("no", "train"), ("no", "test"), ("rename", "train"), ("yes", "train")]
)
def test_a_label(first, study, action, split):
    """The last adds a box."""
    results, dataset = study.results("region_attribute"), study.dataset
    regions = dataset.regions.merge(dataset.attributes, left_on="id", right_on="region")
    regions = regions[regions["image"].isin(dataset.images["id"][dataset.images["split"] == split])]
    rows = regions.merge(results.composites.reset_index()[["composite", "object", "attribute"]])[:1]
    if action == "yes":
        rows = rows.assign(region="", x1=0.0, y1=0.0, x2=30.0, y2=30.0)
    study.edit(action, rows.assign(item=rows["id"], labelled=True), "thing")
    assert "Labels were edited" in study.report()["caveat"]
    warm = scenes.outcome(study.run())
    assert "caveat" not in study.report()
    assert not scenes.is_equal_up_to_rounding(warm, first[1])
    assert scenes.is_equal_up_to_rounding(warm, from_nothing(study))


def test_a_replaced_photo_stops_a_run_until_it_is_accepted(first, study, tmp_path):
    images = study.imported.images
    own = shutil.copytree(first[0] / "photos", tmp_path / "photos")
    paths = [str(own / Path(path).name) for path in images["path"]]
    images.assign(path=paths).to_parquet(study.tables / "images.parquet")
    study = Study(study.name)
    assert study.run().number == 1
    ImageOps.invert(Image.open(paths[0])).save(paths[0])
    with pytest.raises(InputError, match=r"scene_0000.jpg is not as imported.*--accept-changed"):
        study.run()
    assert study.relink(accept_changed=True).accepted == 1
    assert "Photos were added or changed" in study.report()["caveat"]
    warm = scenes.outcome(study.run())
    assert not scenes.is_equal_up_to_rounding(warm, first[1])
    assert scenes.is_equal_up_to_rounding(warm, from_nothing(study))


def test_every_version_of_a_runs_code_is_listed():
    package = Path(composite_core.__file__).parent
    found = {
        ".".join(path.relative_to(package).with_suffix("").parts)
        for path in package.rglob("*.py")
        if re.search("^VERSION = ", path.read_text("utf-8"), re.MULTILINE)
    }
    assert {name for name in found if not name.startswith("study.")} == set(RECOMPUTED)


@pytest.mark.parametrize("name", RECOMPUTED)
def test_a_version(study, name, monkeypatch):
    module = importlib.import_module(f"composite_core.{name}")
    taking = re.compile(rf"from {module.__name__} import .*\bVERSION\b")
    for other in [one for key, one in sys.modules.items() if key.startswith("composite_core.")]:
        if other is module or taking.search(Path(other.__file__).read_text("utf-8")):
            monkeypatch.setattr(other, "VERSION", other.VERSION + 1)
    before = {entry.path for entry in upkeep.entries()}
    assert study.run().record["measured"] == study.find_run(1).record["measured"]
    assert len(study.runs) == 2
    assert {one.kind for one in upkeep.entries() if one.path not in before} >= RECOMPUTED[name]


def test_a_study_that_is_held_open_runs_on_photos_that_were_added_meanwhile(shop, sources):
    before = shop.run().results().composites["examples"].sum()
    Study("shop").add_photos(**sources["more"])
    assert shop.run().results().composites["examples"].sum() > before


def test_the_cache_knows_all_that_a_run_puts_in_it(study):
    references = set(cache_folder().glob("references/**/*"))
    files = [str(path) for path in {*cache_folder().rglob("*")} - references if path.is_file()]
    assert len(files) > 50
    assert set(files) == {entry.path for entry in upkeep.entries()}


@pytest.mark.parametrize("harm", ["delete", "truncate"])
def test_harm_to_the_cache_at_every_stage_of_a_run_costs_only_time(first, study, harm):
    stages = set()

    def damage(stage, done, total):
        if done and stage not in stages:
            stages.add(stage)
            if harm == "delete":
                shutil.rmtree(cache_folder(), ignore_errors=True)
            for path in cache_folder().glob("*/[!.]*.safetensors"):
                path.write_bytes(path.read_bytes()[:-9])

    shutil.rmtree(study.folder / "runs")
    for path in cache_folder().glob("*/*.*"):
        path.write_bytes(path.read_bytes()[:-9]) if harm == "truncate" else path.unlink()
    assert scenes.outcome(study.run(progress=damage)) == first[1]
    assert len(stages) > 5
