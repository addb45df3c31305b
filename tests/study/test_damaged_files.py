"""The files that a study reads after its import give our own error, or a result that works."""

import json
from contextlib import suppress
from itertools import count

import numpy as np
import pytest
import safetensors.numpy
from sklearn.metrics import roc_auc_score

from composite_core.composites import Concept
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.errors import InputError
from composite_core.selection.selector import Selector
from composite_core.study.analysis.columns import import_columns, own_columns
from composite_core.study.analysis.predictions import read_scores
from composite_core.study.exports.detectors import Detectors, write_detectors
from composite_core.study.settings import TASKS
from tests.copies import copy_of
from tests.damage import damaged, repeatedly

NUMBERS = count()


@pytest.fixture(scope="module")
def study(small_demo):
    return copy_of(small_demo)


@pytest.fixture(scope="module")
def photo(study):
    return study.dataset.images["id"].iloc[0]


@pytest.fixture
def prediction_text(study, photo, tmp_path, name):
    """Return the text of a predictions file, after checking that it is read when undamaged."""
    result = {"image_id": photo, "category_id": "wild cat", "bbox": [1, 2, 29, 38], "score": 0.5}
    text = {
        "long.csv": f"image,phrase,score,x1,y1,x2,y2\n{photo},wild cat,0.5,1,2,30,40\n",
        "wide.csv": f"image,wild cat,cat\n{photo},0.5,0.25\n",
        "results.json": json.dumps([result]),
    }[name]
    (tmp_path / name).write_text(text)
    study.import_predictions(tmp_path / name, model := f"model {next(NUMBERS)}")
    scores = read_scores(study, model)
    expected = {"wild:cat": 0.5, ":cat": 0.25} if name == "wide.csv" else {"wild:cat": 0.5}
    assert dict(zip(scores["concept"], scores["score"], strict=True)) == expected
    assert set(scores["image"]) == {photo}
    if name != "wide.csv":
        assert scores[BOX_COLUMNS].to_numpy().tolist() == [[1, 2, 30, 40]]
    return text


@pytest.mark.parametrize("name", ["long.csv", "wide.csv", "results.json"])
@repeatedly(40)
def test_predictions(study, prediction_text, tmp_path, name, random):
    (tmp_path / name).write_bytes(damaged(prediction_text.encode(), random))
    with suppress(InputError):
        study.import_predictions(tmp_path / name, model := f"model {next(NUMBERS)}")
        scores = read_scores(study, model)
        assert len(scores) and np.isfinite(scores.select_dtypes("number")).all(axis=None)
        assert scores["image"].isin(study.dataset.images["id"]).all()


@pytest.fixture
def column_text(study, photo, tmp_path):
    """Return the text of a table of columns, after checking that it is read when undamaged."""
    (path := tmp_path / "columns.csv").write_text(f"image,a,b,1\n{photo},x,2,y\n")
    assert import_columns(study, path) == ["a", "b", "1"]
    assert own_columns(study, "image").loc[photo, ["a", "b", "1"]].tolist() == ["x", "2", "y"]
    return path.read_text()


@repeatedly(60)
def test_columns(study, photo, column_text, tmp_path, random):
    (tmp_path / "columns.csv").write_bytes(damaged(column_text.encode(), random))
    with suppress(InputError):
        added = import_columns(study, tmp_path / "columns.csv")
        assert own_columns(study, "image").loc[photo, added].notna().all()


@pytest.fixture(scope="module")
def selector(study, tmp_path_factory):
    """Return the path of a saved selector, after checking that it is read when undamaged."""
    study.save_selector(path := tmp_path_factory.mktemp("selector") / "saved.json")
    table, _ = study.apply_selector(path)
    saved = {
        key: np.array(value) for key, value in json.loads(path.read_text())["selector"].items()
    }
    expected = Selector(**saved).predict(study.results().statistics.to_numpy())
    assert len(table) and table.select_dtypes("number").to_numpy() == pytest.approx(expected)
    return path


@repeatedly(100)
def test_selectors(study, selector, tmp_path, random):
    (tmp_path / "selector.json").write_bytes(damaged(selector.read_bytes(), random))
    with suppress(InputError):
        table, scores = study.apply_selector(tmp_path / "selector.json")
        assert np.isfinite(table.select_dtypes("number")).all(axis=None)
        json.dumps(scores, allow_nan=False)


@pytest.fixture(scope="module")
def detectors(study, tmp_path_factory):
    """Return the exported files, after checking that they tell cats from other regions."""
    folder, run = tmp_path_factory.mktemp("detectors") / "saved", study.results().run
    write_detectors(workspace := study.workspace(run.settings), run, folder)
    is_cat = (study.dataset.regions["object"] == "cat").to_numpy()
    features = workspace.truth_features(
        TASKS["region_attribute"], Concept(), np.arange(len(is_cat))
    )
    assert roc_auc_score(is_cat, Detectors(folder).score("cat", features)) > 0.9
    assert Detectors(folder).score("wild cat", features).shape == is_cat.shape
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@repeatedly(40)
def test_detectors(detectors, tmp_path, random):
    width = safetensors.numpy.load(detectors["detectors.safetensors"])["weights"].shape[1] - 1
    for name, content in detectors.items():
        # Only the start of the weights has a structure. The rest is numbers.
        start, rest = (content, b"") if name.endswith("json") else (content[:2000], content[2000:])
        start = damaged(start, random) if random.random() < 0.6 else start
        (tmp_path / name).write_bytes(start + rest)
    with suppress(InputError):
        scores = Detectors(tmp_path).score("wild cat", np.ones((2, width)))
        assert scores.shape == (2,)
