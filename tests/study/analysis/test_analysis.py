import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score

from benchmarks.suspects import flipped_share
from composite_core import CompositeError
from composite_core.cli import main
from composite_core.composites import Composite
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.localization.finder import PRIOR_POWER
from tests.copies import copy_of
from tests.references import coco_ap


@pytest.fixture
def study(small_demo):
    return copy_of(small_demo)


@pytest.fixture(scope="module")
def common(small_demo):
    return Composite.from_key(small_demo.results().composites["examples"].idxmax())


@pytest.mark.parametrize("split", ["validation", "test"])
@pytest.mark.parametrize("task", ["object_attribute", "region_attribute", "triplet"])
def test_the_aps_are_those_of_the_run(small_demo, task, split):
    ours = small_demo.errors(task=task, split=split).breakdown().prices["ap"]
    theirs = small_demo.results(task).margins[f"{split}_ap"].reindex(ours.index)
    assert len(ours) and np.allclose(ours, theirs, atol=1e-4)


def test_whole_photos_get_the_outcomes_that_apply(study):
    results = study.run(tasks="image_attribute", sample=8).results("image_attribute")
    analysis = study.errors(task="image_attribute")
    found = analysis.breakdown()
    theirs = results.margins["validation_ap"].reindex(found.prices.index)
    assert np.allclose(found.prices["ap"], theirs, atol=1e-4)
    assert not found.rows["outcome"].isin(["loose", "duplicate", "missed", "unproposed"]).any()
    assert len(analysis.explain(found.rows).factors) == 2


def test_the_command_prints_the_breakdown(small_demo, common, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["composites", "errors", "demo", common.phrase, "--json"])
    with suppress(SystemExit):
        main()
    expected = small_demo.errors(common.phrase).breakdown()
    assert json.loads(capsys.readouterr().out)["outcomes"] == expected.summary.to_dict("records")


def test_a_word_takes_in_its_composites(small_demo, common):
    table = small_demo.results().composites
    rows = small_demo.errors(word=common.object).breakdown().rows
    assert set(rows["composite"]) == set(table.index[table["object"] == common.object])
    with pytest.raises(CompositeError, match="no results for that phrase or word"):
        small_demo.errors(word="unicorn").breakdown()


def test_the_score_is_the_calibrated_product_of_the_factors(small_demo, common):
    analysis = small_demo.errors(common.phrase, strategies=["independent"])
    rows = analysis.breakdown().rows
    found = analysis.explain(rows)
    *words, tight = found.factors.values()
    calibration = small_demo.results().get_calibrations("independent")[common.key]
    expected = calibration.compute_probabilities(np.log([np.prod(words) * tight**PRIOR_POWER]))
    assert rows["score"].iloc[0] == pytest.approx(expected[0], rel=1e-3)
    assert [concept.phrase for concept in found.heat] == [common.object, *common.attributes]
    photos = small_demo.dataset.images.set_index("id").loc[found.neighbours["image"]]
    assert (photos["split"] == "train").all() and rows["image"].iloc[0] not in photos.index
    assert found.neighbours["seen_as"].iloc[0].startswith(common.object)


def test_the_interval_is_paired(small_demo, common):
    analysis = small_demo.errors(common.phrase, strategies=["joint"])
    same = analysis.compare(1)
    assert same.photos.empty and not same.scores[["difference", "low", "high"]].any(axis=None)
    scores = analysis.compare(1, "independent").scores.iloc[0]
    margins = small_demo.results().margins.loc[common.key, "validation_ap"]
    assert scores["difference"] == pytest.approx(
        margins["joint"] - margins["independent"], abs=1e-4
    )
    assert scores["low"] < scores["difference"] < scores["high"]


def test_flipped_labels_lead_the_suspects(full_demo):
    assert flipped_share(full_demo) >= 0.8


def test_a_corrected_suspect_leaves_the_list(study):
    before = study.errors().suspects()
    (chance,) = study.errors().explain(before).factors.values()
    assert abs(before["labelled"].iloc[0] - chance) == pytest.approx(
        before["score"].iloc[0], abs=1e-4
    )
    study.edit("flip", before.head(3))
    assert list(study.errors().suspects()["id"][:5]) == list(before["id"][3:8])


def test_a_planted_weak_slice_is_the_worst(study, tmp_path):
    rows = study.errors(strategies=["independent"]).breakdown().rows.query("instance != ''")
    lost = rows.groupby("instance")["mistake"].all()
    facts = {"id": lost.index, "camera": np.where(lost, "old", "new"), "lux": range(len(lost))}
    pd.DataFrame(facts).to_csv(tmp_path / "facts.csv", index=False)
    assert study.import_columns(tmp_path / "facts.csv") == ["camera", "lux"]
    table = study.errors().slices()
    worst = table.loc[table["high"].idxmin()]
    assert (worst["by"], worst["slice"], worst["weak"]) == ("camera", "old", True)
    assert len(table.query("by == 'lux'")) == 4
    assert table.query("by == 'Box size'")["instances"].sum() == len(rows)
    for row in table.itertuples():
        wilson = binomtest(row.found, row.instances).proportion_ci(method="wilson")
        assert (row.low, row.high) == pytest.approx(tuple(wilson), abs=1e-4)
    (tmp_path / "other.csv").write_text("image,camera\nnone.jpg,old\n")
    with pytest.raises(CompositeError, match="says nothing about this study"):
        study.import_columns(tmp_path / "other.csv")


def test_exported_coco_results_import_and_score_as_pycocotools_says(study, tmp_path):
    study.export(tmp_path / "out")
    files = [tmp_path / "out" / "object_attribute" / f"{name}.json" for name in ("truth", "joint")]
    record = study.import_predictions(files[1], "theirs", files[0])
    assert (record["splits"], record["skipped"]) == (["test"], [])
    analysis = study.errors(model="theirs", split="test")
    expected = coco_ap(*(json.loads(path.read_text()) for path in files))
    assert analysis.breakdown().means["ap"].item() == pytest.approx(expected, abs=0.002)
    assert abs(analysis.compare(1).scores["difference"].item()) < 0.005
    with pytest.raises(CompositeError, match="no predictions for the training photos"):
        study.errors(model="theirs").breakdown()
    for name, why in (("theirs", "is taken"), ("../x", "cannot name"), ("again", "names the cat")):
        with pytest.raises(CompositeError, match=why):
            study.import_predictions(files[1], name)


def test_scores_per_word_are_multiplied(study, common, tmp_path):
    regions = study.dataset.regions
    (word,), random = common.attributes, np.random.default_rng(0)
    table = regions[["id"]].assign(
        **{name: random.random(len(regions)) for name in (common.object, word, "unicorn")}
    )
    table.to_csv(tmp_path / "scores.csv", index=False)
    record = study.import_predictions(tmp_path / "scores.csv", "words")
    assert record["task"] == "region_attribute" and "unicorn" in record["skipped"][0]
    analysis, labels = study.errors(common.phrase, model="words"), study.labels_after(())
    status = labels.of(common.whole)
    own = study.workspace().in_split("validation")[labels.image] & (status != 0)
    expected = average_precision_score(status[own] > 0, (table[common.object] * table[word])[own])
    found = analysis.breakdown()
    assert found.means.loc["independent", "ap"] == pytest.approx(expected)
    assert np.prod([*analysis.explain(found.rows).factors.values()]) == pytest.approx(
        found.rows["score"].iloc[0]
    )
    assert analysis.compare(1).scores["high"].item() < 0


def test_a_detector_of_objects_has_its_names_confused(study, tmp_path):
    regions = study.dataset.regions
    first, second = regions["object"].value_counts().index[:2]
    table = regions[["image", *BOX_COLUMNS]].assign(phrase=regions["object"], score=0.5)
    table.loc[regions.index[regions["object"] == first][::2], "phrase"] = second
    table[BOX_COLUMNS] /= np.tile(
        study.dataset.images.set_index("id").loc[table["image"], ["width", "height"]], 2
    )
    table.to_parquet(tmp_path / "found.parquet")
    study.import_predictions(tmp_path / "found.parquet", "objects")
    found = study.errors(model="objects").breakdown()
    assert found.confusions("independent")[["composite", "seen_as"]].to_numpy().tolist() == [
        [Composite(second).key, first]
    ]
    assert found.means[["ap", "Cls"]].sum(axis=1).item() == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("a.csv", "image,phrase,score\nscene_0001,chair,high\n", "row 2: the score is no number"),
        ("a.csv", "image,x1,y1,x2,y2,chair\nscene_0001,9,9,5,20,1\n", "covers nothing.*row 2"),
        ("a.csv", "image,chair\nscene_0001,1\nscene_0001,0\n", "twice"),
        ("a.csv", "image,chair\nelsewhere.jpg,1\n", "elsewhere.jpg"),
        ("a.csv", "image,chair\n", "no prediction"),
        ("a.json", "[]", "no prediction"),
        ("a.json", '{"annotations": []}', "cannot be read"),
    ],
)
def test_bad_predictions_are_refused_with_a_reason(small_demo, tmp_path, name, text, why):
    (tmp_path / name).write_text(text)
    with pytest.raises(CompositeError, match=why):
        small_demo.import_predictions(tmp_path / name, "bad")
    assert not (small_demo.folder / "predictions" / "bad").exists()
