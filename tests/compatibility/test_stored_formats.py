"""Files that commit ca81b87 stored open with the values that it read from them."""

import json
import shutil
from pathlib import Path

import pytest

from composite_core import Study
from composite_core.detectors import sampling, spatial, trainer
from composite_core.features import extraction, proposals
from composite_core.study.pipeline import requests
from tests.compatibility.observations import FILE_OBSERVERS, STUDY_OBSERVERS

FIXTURES = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())
STUDY_NAMES = ["features", "images", "packed"]
CODE_VERSIONS = {extraction: 1, proposals: 1, sampling: 1, spatial: 1, trainer: 2}


@pytest.fixture(scope="module")
def stored_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(FIXTURES / "stored.zip", directory)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPOSITES_HOME", str(directory))
        Study.import_data(directory / "pack.zip", "packed")
        yield directory


def find_differences(actual, expected, tolerance, path=""):
    """Yield each value of `expected` that `actual` lacks or changes. New keys are allowed."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from find_differences(actual[key], value, tolerance, f"{path}/{key}")
            else:
                yield f"{path}/{key} is missing"
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        for index, values in enumerate(zip(actual, expected, strict=True)):
            yield from find_differences(*values, tolerance, f"{path}/{index}")
    elif isinstance(expected, float):
        if actual != pytest.approx(expected, abs=tolerance, nan_ok=True):
            yield f"{path} is {actual}, expected {expected}"
    elif actual != expected:
        yield f"{path} is {actual}, expected {expected}"


def assert_unchanged(observed, key, tolerance=1e-6):
    assert EXPECTED[key]
    assert list(find_differences(json.loads(json.dumps(observed)), EXPECTED[key], tolerance)) == []


@pytest.mark.parametrize("subject", STUDY_OBSERVERS)
@pytest.mark.parametrize("name", STUDY_NAMES)
def test_a_study_opens_with_the_same_values(stored_directory, name, subject):
    assert_unchanged(STUDY_OBSERVERS[subject](name), f"{name}/{subject}")


@pytest.mark.parametrize("subject", ["selector", "feature_detectors"])
def test_a_file_gives_the_same_scores(stored_directory, subject):
    assert_unchanged(FILE_OBSERVERS[subject](stored_directory), subject, 1e-5)


@pytest.mark.model
def test_exported_detectors_give_the_same_probabilities_on_an_image(stored_directory, monkeypatch):
    monkeypatch.setenv("COMPOSITES_PRECISION", "float32")
    assert_unchanged(FILE_OBSERVERS["image_detectors"](stored_directory), "image_detectors", 1e-2)


@pytest.mark.parametrize("name", STUDY_NAMES)
def test_only_a_code_version_changes_a_fingerprint(stored_directory, name, monkeypatch):
    monkeypatch.setattr(requests, "RESULTS_VERSION", 2)
    for module, version in CODE_VERSIONS.items():
        monkeypatch.setattr(module, "VERSION", version)
    study = Study(name)
    expected = EXPECTED[f"{name}/runs"]["runs"][-1]["fingerprint"]
    assert requests.fingerprint(study.workspace(), study.imported) == expected


def test_a_stored_study_accepts_an_undo_and_a_new_run(stored_directory):
    studies = stored_directory / "studies"
    shutil.copytree(studies / "features", studies / "continued")
    study = Study("continued")
    study.undo(study.edits[-1])
    assert study.run().number == 3
    assert study.report(2)["tasks"] == Study("features").report(2)["tasks"]


def test_the_comparison_reports_a_changed_or_missing_value():
    expected = {"score": 0.5, "rows": [1, 2], "name": "a"}
    assert len(list(find_differences({"score": 0.6, "rows": [1]}, expected, 1e-6))) == 3
