"""The probabilities that a study returns are calibrated, on validation folds only."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import TARGET_ECE, measure_calibration
from composite_core import CompositeError, Study
from composite_core.composites import Composite
from composite_core.localization.shortlists import Shortlists
from composite_core.study.runs import CALIBRATION_COLUMNS
from composite_core.study.search.searching import Searcher

pytestmark = pytest.mark.slow

COLOURS, SHAPES = ("red", "green", "blue", "pink"), ("disc", "ring", "star", "cross")


def import_study(directory, shuffle_test_labels=False):
    """Import noisy features in which a shape mostly has one colour, so a product is too low."""
    random, row_count = np.random.default_rng(0), 2400
    shape = random.integers(4, size=row_count)
    colour = np.where(random.random(row_count) < 0.85, shape, random.integers(4, size=row_count))
    features = np.eye(24)[shape] + np.eye(24)[4 + colour] + random.normal(size=(row_count, 24))
    is_test = np.arange(row_count) >= row_count // 2
    if shuffle_test_labels:
        shape[is_test] = random.permutation(shape[is_test])
    ids = [f"row{index}" for index in range(row_count)]
    table = pd.DataFrame(
        {
            "image": ids,
            "object": np.array(SHAPES)[shape],
            "attributes": np.array(["red;warm", *COLOURS[1:]])[colour],
            "split": np.where(is_test, "test", "train"),
        }
    )
    np.savez(directory / "features.npz", ids=ids, features=features)
    return Study.import_data(table, directory.name, features=directory / "features.npz")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = import_study(tmp_path_factory.mktemp("calibrated"))
    study.run()
    return study


def assert_calibrated(detections):
    selected = detections[detections["probability"] > 0.05]
    precision = (selected["outcome"] == "right").mean()
    assert selected["probability"].mean() == pytest.approx(precision, abs=0.04)


def test_find_returns_calibrated_probabilities(study):
    phrases = [f"{colour} {shape}" for colour, shape in zip(COLOURS, SHAPES, strict=True)]
    assert_calibrated(pd.concat(study.find(p, "independent", everything=True) for p in phrases))


def test_the_expected_calibration_error_meets_its_target(study):
    assert measure_calibration(study).loc[("image_attribute", "calibrated"), "ece"] < TARGET_ECE


def test_stored_and_recomputed_detections_have_equal_probabilities(study):
    stored, recomputed = (
        study.find("red disc", "blend", everything=flag) for flag in (False, True)
    )
    pd.testing.assert_frame_equal(stored.head(50), recomputed.head(50), atol=1e-5)


def test_phrases_that_a_small_run_did_not_measure_are_calibrated(tmp_path):
    study = import_study(tmp_path)
    study.run(only="red ring")
    phrases = ["green ring", "blue star", "pink cross"]
    assert_calibrated(pd.concat(study.find(p, "independent", everything=True) for p in phrases))
    assert_calibrated(study.find("disc", everything=True))


@pytest.mark.slow
def test_incremental_runs_give_the_probabilities_of_one_run(study, tmp_path):
    incremental = import_study(tmp_path)
    incremental.run(only="red disc")
    incremental.run()
    actual, expected = (s.find("red disc", "independent") for s in (incremental, study))
    pd.testing.assert_frame_equal(actual, expected, atol=1e-3)


@pytest.mark.slow
def test_test_labels_do_not_affect_calibration(study, tmp_path):
    shuffled = import_study(tmp_path, shuffle_test_labels=True).run().results().margins
    original = study.results().margins
    assert shuffled["test_ap"].mean() < original["test_ap"].mean()
    pd.testing.assert_frame_equal(shuffled[CALIBRATION_COLUMNS], original[CALIBRATION_COLUMNS])


def test_a_run_without_calibration_gives_the_raw_scores_in_the_same_order(tmp_path):
    study = import_study(tmp_path)
    run = study.run(only="red disc")
    calibrated = study.find("red disc", "independent", everything=True)
    record = {key: value for key, value in run.record.items() if key != "calibration_priors"}
    (run.folder / "run.json").write_text(json.dumps(record))
    study = Study(study.name)
    raw = study.find("red disc", "independent", everything=True).set_index("image")
    red, disc = (
        study.find(word, everything=True).set_index("image")["probability"]
        for word in ("red", "disc")
    )
    np.testing.assert_allclose(raw["probability"], (red * disc)[raw.index], rtol=1e-4)
    assert calibrated["image"].tolist() == raw.index.tolist()
    assert calibrated["probability"].is_monotonic_decreasing


def test_query_matches_have_the_calibrated_probabilities_of_find(study):
    """The two words are synonyms, so their raw product is the square of the right value."""
    matches = study.query(["red", "warm"])["rankings"]["independent"]["matches"]
    detections = study.find("red warm", "independent", everything=True)
    assert_calibrated(detections)
    expected = detections["probability"][: len(matches)]
    np.testing.assert_allclose([match["probability"] for match in matches], expected, atol=1e-4)


def test_errors_shows_the_probabilities_of_find(study):
    rows = study.errors("red disc", split="test", strategies=["independent"]).breakdown().rows
    expected = study.find("red disc", "independent", everything=True).set_index("image")
    np.testing.assert_allclose(rows["score"], expected["probability"][rows["image"]], rtol=1e-4)


def test_a_pack_keeps_the_probabilities(study, tmp_path):
    study.pack(tmp_path / "pack.zip")
    packed = Study.import_data(tmp_path / "pack.zip", "calibrated pack")
    for phrase in ("red disc", "disc"):
        pd.testing.assert_frame_equal(packed.find(phrase), study.find(phrase), atol=1e-4)


def test_a_pack_with_a_negative_slope_is_refused(tmp_path):
    study = import_study(tmp_path)
    results = study.run(only="red disc").results()
    results.margins.assign(calibration_slope=-1.0).to_parquet(results.folder / "margins.parquet")
    study.pack(tmp_path / "pack.zip")
    with pytest.raises(CompositeError, match="slope is not positive"):
        Study.import_data(tmp_path / "pack.zip", "invalid calibration")


@pytest.mark.parametrize(("confident_count", "expected_count"), [(40, 40), (2, 10)])
def test_locate_returns_every_confident_box(study, monkeypatch, confident_count, expected_count):
    log_scores = np.where(np.arange(60) < confident_count, -0.5, -30).astype(np.float32)
    detections = Shortlists(np.arange(60)[None, :, None], log_scores[None])
    finder = SimpleNamespace(
        find=lambda *_: [SimpleNamespace(detections=detections)],
        candidates=SimpleNamespace(boxes=np.zeros((60, 4))),
    )
    monkeypatch.setattr(Searcher, "_finder_for", lambda *_: finder)
    located = study.locate("red disc", "crowded.jpg", "independent")[0]["detections"]
    calibration = study.results().get_calibrations("independent")["red:disc"]
    expected = calibration.compute_probabilities(log_scores[:expected_count])
    assert [detection["probability"] for detection in located] == pytest.approx(expected)


def test_the_probabilities_of_triplets_sum_to_their_true_positives(small_demo):
    """Under the conditional strategy, the raw scores of triplets are far too low."""
    keys = small_demo.results("triplet").composites.index
    detections = pd.concat(
        small_demo.find(Composite.from_key(key), "conditional", everything=True) for key in keys
    )
    true_positive_count = (detections["outcome"] == "right").sum()
    assert detections["probability"].sum() == pytest.approx(true_positive_count, rel=0.4)
