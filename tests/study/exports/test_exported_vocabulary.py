from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.study.exports.detectors import Detectors, write_detectors
from composite_core.study.workspace import Workspace
from tests.small_studies import generate_feature_data, import_study

pytestmark = pytest.mark.slow


def compute_probabilities(study, directory, phrases):
    """Yield each phrase's probabilities on the test rows: from the export, and from the study."""
    study.export(directory / "export")
    detectors, stored = Detectors(directory / "export/detectors"), np.load(directory / "data.npz")
    features = dict(zip(stored["ids"], stored["features"], strict=True))
    for phrase in phrases:
        expected = study.find(phrase, everything=True)
        actual = detectors.score(phrase, np.array([features[id] for id in expected["image"]]))
        assert len(expected) > 10
        yield actual, expected["probability"].to_numpy()


def test_words_that_are_in_no_composite_are_exported(tmp_path):
    labels = generate_feature_data(tmp_path / "data.npz", object_count=3)
    labels.loc[labels["object"] == "fruit2", "attributes"] = ""
    labels.loc[:1, "attributes"] = "striped"
    study = import_study(labels, features=tmp_path / "data.npz")
    phrases = study.run().results().composites["phrase"]
    assert not phrases.str.contains("fruit2|striped").any()
    queries = ["fruit2", "striped", "red fruit2", "striped red fruit0"]
    pairs = list(compute_probabilities(study, tmp_path, queries))
    for actual, expected in pairs[:2]:
        assert actual == pytest.approx(expected, abs=2e-3)
    for actual, expected in pairs[2:]:
        assert spearmanr(actual, expected).statistic > 0.999


def test_every_phrase_of_a_sampled_run_is_exported_with_its_recommended_strategy(tmp_path):
    labels = generate_feature_data(tmp_path / "data.npz", 400, object_count=8)
    study = import_study(labels, features=tmp_path / "data.npz")
    results = study.run(sample=10).results()
    assert len(results.measured()) < len(results.composites)
    for actual, expected in compute_probabilities(study, tmp_path, results.composites["phrase"]):
        assert actual == pytest.approx(expected, abs=2e-3)


@pytest.mark.slow
def test_words_without_training_examples_are_exported(small_demo, tmp_path):
    dataset = small_demo.imported
    image = dataset.images.query("split == 'test'").iloc[0]
    regions = dataset.regions[dataset.regions["image"] == image["id"]]
    relations = dataset.relations.copy()
    relations.loc[len(relations)] = [regions["id"].iloc[0], "nudges", regions["id"].iloc[1]]
    names = dataset.regions["object"].mask(dataset.regions["id"] == regions["id"].iloc[0], "kite")
    changed = replace(dataset, relations=relations, regions=dataset.regions.assign(object=names))
    workspace = Workspace(changed, small_demo.settings, pinned=dataset)
    write_detectors(workspace, small_demo.find_run(), tmp_path / "detectors")
    phrase, boxes = f"kite nudges {regions['object'].iloc[1]}", regions[BOX_COLUMNS].to_numpy()
    detections = Detectors(tmp_path / "detectors").predict(phrase, image["path"], boxes.tolist())
    assert detections and all(0 <= row["probability"] < 0.5 for row in detections)
