"""A study that has travelled gives what it gave at home."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from composite_core import Study
from composite_core.composites import Composite
from composite_core.embedding import MapSettings
from composite_core.errors import InputError
from composite_core.study.queries.record import write_record
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.retraining import LearningCurve
from composite_core.study.views.exploring import Examples
from composite_core.study.views.thumbnails import thumbnail
from tests.copies import copy_of

TASKS = "object_attribute", "region_attribute", "triplet"


def commonest(study, task):
    return Composite.from_key(study.results(task).composites["examples"].idxmax())


def contents(path):
    """Every file of a pack as text, tables unpacked."""
    with zipfile.ZipFile(path) as archive:
        return "\n".join(
            pd.read_parquet(io.BytesIO(archive.read(name))).to_csv()
            if name.endswith(".parquet") and "rankings" not in name
            else name + archive.read(name).decode("latin-1")
            for name in archive.namelist()
        )


def views(study):
    """What the pages compute."""
    phrase = commonest(study, "region_attribute")
    examples = Examples(study.workspace(), study.results("region_attribute").task, phrase)
    image = study.dataset.images["id"].iloc[3]
    return {
        "report": study.report()["tasks"],
        "found": study.find(phrase.phrase, "joint"),
        "prices": {task: study.errors(task=task).breakdown().prices for task in TASKS},
        "rows": study.errors(task="triplet", split="test").breakdown().rows,
        "distances": examples.map(MapSettings("pca")).distances,
        "curve": LearningCurve.of(Course.of(study), phrase).aps,
        "crop": np.asarray(Image.open(io.BytesIO(thumbnail(study.name, image, (9, 9, 200, 150))))),
    }


def test_the_pages_show_the_same_without_photos_cache_or_model(small_demo, pack_file, travel):
    here = views(small_demo)
    with travel():
        there = views(Study.import_data(pack_file, "guest"))
    assert there["report"] == here["report"]
    assert there["found"].equals(here["found"])
    # A matrix product rounds differently on one core, where a pack's rankings are made.
    assert np.allclose(there["rows"].pop("score"), here["rows"].pop("score"), 1e-4, equal_nan=True)
    assert there["rows"].equals(here["rows"])
    for task in TASKS:
        # The detectors that rank true boxes are trained again, from features in half precision.
        gap = (there["prices"][task] - here["prices"][task]).abs()
        assert gap.mean().max() < (0.005 if task == "region_attribute" else 0.001)
    assert (there["distances"] - here["distances"]).abs().sum().sum() < (
        0.01 * here["distances"].sum().sum()
    )
    assert np.abs(there["curve"] - here["curve"]).mean() < 0.005
    assert np.abs(there["crop"].astype(int) - here["crop"]).mean() < 8


def test_what_needs_the_originals_says_so_until_they_are_relinked(small_demo, pack_file, elsewhere):
    study = Study.import_data(pack_file, "guest")
    phrase, photo = (
        commonest(study, "object_attribute").phrase,
        small_demo.dataset.images["path"][0],
    )
    pairs = study.errors(task="triplet")
    for needy in (
        lambda: study.find("horse"),
        lambda: study.locate(phrase, photo),
        lambda: study.ground("person riding horse; red hat"),
        lambda: study.run(only=phrase, settings=study.settings.changed(cost=2)),
        lambda: pairs.explain(pairs.breakdown().rows),
    ):
        with pytest.raises(InputError, match=r"needs the original photos.*composites relink"):
            needy()
    assert "relink" in study.pack_note
    assert study.relink(small_demo.folder / "photos").found == 100
    assert study.workspace().photos[0].open().size == Image.open(photo).size
    assert "downloaded once" in study.pack_note


def test_a_found_box_is_mapped_and_explained_by_the_label_under_it(pack_file, elsewhere):
    study = Study.import_data(pack_file, "guest")
    phrase = commonest(study, "object_attribute")
    analysis = study.errors(phrase.phrase)
    rows = analysis.breakdown().rows
    assert set(analysis.map(rows)["id"]) == set(rows.loc[rows["region"] != "", "id"])
    explained = analysis.explain(rows[rows["outcome"] == "right"])
    assert explained.factors[phrase.object] > 0.5 and len(explained.neighbours) == 10
    assert len(analysis.suspects().columns) and "labelled box under it" in study.errors_note


def test_edits_predictions_and_experiments_travel_and_travel_on(small_demo, tmp_path, travel):
    study = copy_of(small_demo)
    phrase = commonest(study, "region_attribute")
    rows = study.errors(phrase.phrase, task="region_attribute").breakdown().rows
    study.edit("no", rows[rows["labelled"]].head(2))
    regions = study.dataset.regions
    scores = pd.DataFrame({"region": regions["id"], phrase.phrase: regions.index / len(regions)})
    scores.to_csv(tmp_path / "scores.csv", index=False)
    study.import_predictions(tmp_path / "scores.csv", "theirs")
    write_record(study.folder, study.workspace(), {"queries": 2})
    theirs = study.errors(model="theirs").breakdown().prices
    study.pack(tmp_path / "first.zip")
    with travel():
        Study.import_data(tmp_path / "first.zip", "guest").pack(tmp_path / "second.zip")
        guest = Study.import_data(tmp_path / "second.zip", "next guest")
        assert guest.log.entries == study.log.entries
        assert guest.dataset.digest == study.dataset.digest != study.imported.digest
        assert guest.errors(model="theirs").breakdown().prices.equals(theirs)
        assert guest.query_experiments() == {"queries": 2}
        assert len(guest.errors(task="object_attribute").breakdown().rows)
        settings = guest.settings.changed(cost=2)
        trained = guest.run(only=phrase.key, tasks="region_attribute", settings=settings)
        assert trained.results().measured() == {phrase.key}
    assert str(study.folder.parent) not in contents(tmp_path / "first.zip")


def test_own_features_travel_and_no_path_does(tmp_path, travel):
    """The labels name their photos by whole paths, so those are the ids."""
    (folder := tmp_path / "private folder").mkdir()
    random, count = np.random.default_rng(0), 80
    paths = [str(folder / f"{number}.png") for number in range(count)]
    for number, path in enumerate(paths):
        Image.new("L", (40, 30), number).save(path)
    colour, kind = random.integers(2, size=(2, count))
    labels = {"object": np.where(kind, "cup", "hat"), "attributes": np.where(colour, "red", "blue")}
    pd.DataFrame({"image": paths} | labels).to_csv(folder / "labels.csv", index=False)
    vectors = np.column_stack([colour, kind, np.ones(count)]) + random.normal(0, 0.3, (count, 3))
    study = Study.import_data(folder / "labels.csv", "shop", features=pd.DataFrame(vectors, paths))
    study.run()
    rows = study.errors("red cup").breakdown().rows
    study.edit("tag", rows.head(1), "odd")
    prices = study.errors().breakdown().prices
    study.pack(tmp_path / "shop.zip")
    assert "private folder" in study.dataset.images["id"][0]
    assert "private folder" not in contents(tmp_path / "shop.zip")
    with travel():
        guest = Study.import_data(tmp_path / "shop.zip", "guest")
        assert guest.errors().breakdown().prices.equals(prices)
        assert guest.find("red cup")["image"].isin(guest.dataset.images["id"]).all()
        assert guest.log.entries[0].changes[0].item.startswith("folder 1/")
        assert guest.run().number == 1
        assert thumbnail("guest", "folder 1/7.png")


def test_the_command_packs_and_spares_other_files(small_demo, tmp_path, composites, travel):
    (precious := tmp_path / "photos.zip").write_bytes(b"mine")
    for target, cause in ((precious, "not a pack"), (tmp_path / "study.tar", "end in .zip")):
        status, _, said = composites("pack", "demo", "--to", target)
        assert status == 2 and cause in said
    assert precious.read_bytes() == b"mine"
    assert composites("pack", "demo", "--to", path := tmp_path / "new" / "demo.zip")[0] == 0
    with travel():
        assert "100" in composites("import", path, "--name", "guest", "--dry-run")[1]
        assert composites("import", path, "--name", "guest", "--drop", "red")[0] == 2
        assert Study.names() == []
        assert "composites report" in composites("import", path, "--name", "guest")[2]
        assert composites("report", "guest")[0] == 0


def test_with_the_originals_it_finds_what_its_source_finds(small_demo, pack_file):
    study = Study.import_data(pack_file, "relinked")
    study.relink(small_demo.folder / "photos")
    photo = small_demo.dataset.images["path"].iloc[-1]
    there, here = (one.locate("person", photo)[0]["detections"][0] for one in (study, small_demo))
    assert there["box"] == pytest.approx(here["box"], abs=2)
    assert there["probability"] == pytest.approx(here["probability"], abs=0.05)
    assert study.pack_note == ""
    study.delete()
