import io
import shutil

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.metrics import roc_auc_score

from composite_core import CompositeError, Study
from composite_core.datasets.tables import BOX_COLUMNS, REGION_COLUMNS
from composite_core.study.exports.coco_results import coco_files
from composite_core.study.exports.detectors import Detectors
from composite_core.study.exports.image_names import photo_folder
from composite_core.study.exports.tables import table_bytes
from tests.copies import copy_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def exported(small_demo, tmp_path_factory):
    study, folder = copy_of(small_demo), tmp_path_factory.mktemp("export") / "out"
    rows = study.errors().breakdown(everything=True).rows.drop_duplicates("item")
    wrong = rows[rows["outcome"] == "wrong_attribute"]
    study.edit("yes", rows[rows["outcome"] == "background"].head(1))
    for n, action in enumerate(("yes", "unknown", "exclude")):
        study.edit(action, wrong.iloc[[n]])
    study.edit("rename", wrong.iloc[[3]], "=sum <b>stool")
    study.edit("tag", wrong.iloc[[4]], "<script>alert(1)</script>")
    study.export(folder)
    return study, folder


def calibrate_product(results, rows, factors):
    """Return the independent strategy's probability for the composite of the first of `rows`."""
    calibration = results.get_calibrations("independent")[rows["composite"].iloc[0]]
    return calibration.compute_probabilities(np.log([np.prod([*factors])]))[0]


def content(dataset):
    """Each region by photo and box, with all that is said of it."""
    photos = dataset.images.set_index("id")
    words = dataset.attributes.groupby("region")[["attribute", "label"]].apply(
        lambda own: sorted(map(tuple, own.to_numpy()))
    )
    regions = dataset.regions[REGION_COLUMNS].join(photos[["digest", "split"]], on="image")
    regions[BOX_COLUMNS] = regions[BOX_COLUMNS].astype(float).round(1)
    regions["words"] = regions["id"].map(words).astype(str)
    return regions.drop(columns=["id", "image"]).sort_values(
        ["digest", *BOX_COLUMNS], ignore_index=True
    )


@pytest.mark.parametrize("kind", ["csv", "coco"])
def test_corrected_labels_import_again_unchanged(exported, kind):
    study, folder = exported
    again = Study.import_data(
        folder / "labels" / kind, f"again {kind}", images=photo_folder(study.dataset)
    )
    assert again.record["skipped"] == []
    assert len(again.dataset.images) == len(study.dataset.images)
    pd.testing.assert_frame_equal(content(again.dataset), content(study.dataset))
    if kind == "csv":
        assert set(again.dataset.regions["id"]) == set(study.dataset.regions["id"])
        assert again.dataset.relations.equals(study.dataset.relations)


def test_the_report_is_one_file_and_keeps_text_as_text(exported):
    page = BeautifulSoup(
        (exported[1] / "object_attribute" / "report.html").read_text("utf-8"), "html.parser"
    )
    sources = [tag["src"] for tag in page.find_all(src=True)]
    assert sources and all(source.startswith("data:") for source in sources)
    assert not page.find_all(href=True)
    assert "<script>alert(1)</script>" in page.find("ul").text


@pytest.mark.parametrize("described", ["images", "regions"])
def test_a_study_of_own_features_is_analysed_and_exported(places, tmp_path, described):
    random = np.random.default_rng(0)
    ripe, pear = random.random((2, 160)) < 0.5
    features = np.column_stack([ripe, pear, np.ones(160)]) + random.normal(0, 0.3, (160, 3))
    table = pd.DataFrame(
        {
            "id": [f"r{n}" for n in range(160)],
            "object": np.where(pear, "pear", "fig"),
            "attributes": np.where(ripe, "ripe", "raw"),
            "farm": ["a", "b"] * 80,
        }
    )
    table["image"] = [f"p{n // 2}" for n in range(160)] if described == "regions" else table["id"]
    np.savez(tmp_path / "features.npz", ids=table["id"].to_numpy(str), features=features)
    study = Study.import_data(table, f"own {described}", features=tmp_path / "features.npz")
    run = study.run()
    analysis = study.errors("ripe pear")
    found = analysis.breakdown()
    expected = run.results().margins["validation_ap"].reindex(found.prices.index)
    assert np.allclose(found.prices["ap"], expected, atol=1e-4)
    assert "farm" in set(analysis.slices()["by"])
    factors = analysis.explain(found.rows).factors.values()
    assert calibrate_product(run.results(), found.rows, factors) == pytest.approx(
        found.rows["score"].iloc[0], rel=1e-3
    )
    assert analysis.suspects()["score"].min() >= 0.5
    study.export(tmp_path / "out", format="parquet")
    scores = Detectors(tmp_path / "out" / "detectors").score("ripe pear", features)
    assert roc_auc_score(ripe & pear, scores) > 0.9


def test_tables_carry_the_original_ids(exported):
    study, folder = exported
    rows = pd.read_csv(folder / "object_attribute" / "errors.csv")
    assert rows["image"].isin(study.dataset.images["id"]).all()
    assert rows["region"].dropna().isin(study.dataset.regions["id"]).all()
    assert "'=sum <b>stool" in set(pd.read_csv(folder / "edits.csv")["word"])
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(table_bytes(rows, "parquet"))), rows)


def test_detectors_predict_without_the_study(exported, small_demo, tmp_path, monkeypatch):
    detectors = Detectors(shutil.copytree(exported[1] / "detectors", tmp_path / "detectors"))
    photos = small_demo.dataset.images.set_index("id")["path"]
    expected = []
    for task in ("object_attribute", "triplet"):
        phrase = small_demo.results(task).composites.nlargest(1, "examples")["phrase"].item()
        analysis = small_demo.errors(phrase, split="test", strategies=["independent"])
        rows = analysis.breakdown().rows
        *factors, _ = analysis.explain(rows).factors.values()
        boxes = rows.filter(regex=r"[xy][12]$").iloc[0].to_numpy().reshape(-1, 4).tolist()
        probability = calibrate_product(small_demo.results(task), rows, factors)
        expected.append((phrase, photos[rows["image"].iloc[0]], boxes, probability))
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path / "no studies"))
    for phrase, photo, boxes, probability in expected:
        best = detectors.predict(phrase, photo, boxes, "independent")[0]
        assert best["probability"] == pytest.approx(probability, rel=0.02)
    phrase, photo, boxes, _ = expected[0]
    assert len(detectors.predict(phrase, photo)[0]["box"]) == 4
    with pytest.raises(CompositeError, match="lie in the photo"):
        detectors.predict(phrase, photo, [[5, 5, 2, 2]])
    with pytest.raises(CompositeError, match="no exported detectors"):
        Detectors(tmp_path)


def test_coco_results_omit_the_crops_that_a_phrase_ignores(small_demo):
    study = copy_of(small_demo)
    rows = study.errors(split="test", strategies=["joint"]).breakdown().rows
    rows = rows[rows["outcome"].isin(["loose", "background", "both"])]
    crops = rows[rows["composite"].isin(study.results().policies.index)].nsmallest(1, "rank")
    before = dict(coco_files(study.workspace(), study.results()))["joint"]
    study.edit("unknown", crops)
    after = dict(coco_files(study.workspace(), study.results()))["joint"]
    (removed,) = [row for row in before if row not in after]
    assert removed["bbox"][:2] == pytest.approx(crops[["x1", "y1"]].iloc[0].tolist(), abs=0.01)
