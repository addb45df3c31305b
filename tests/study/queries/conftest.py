"""Studies with planted features, so that no network is needed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import normalize

from composite_core.datasets.tables import TEST_FOLD, Dataset
from composite_core.features.candidates import Candidates, row_order
from composite_core.study import workspace
from composite_core.study.queries.rules import Rules
from composite_core.study.queries.training_set import TrainingSet
from composite_core.study.settings import Settings

PHOTOS = 600
SHARES = {"red": 0.7, "round": 0.7, "shiny": 0.7, "soft": 0.5, "old": 0.2, "wet": 0.2, "tiny": 0.15}


def planted():
    """Ruby is nearly red, and blue never is. Rare is in two photos, and late only in test ones."""
    random = np.random.default_rng(0)
    labels = pd.DataFrame({word: random.random(PHOTOS) < share for word, share in SHARES.items()})
    labels["ruby"] = labels["red"] & (random.random(PHOTOS) < 0.97)
    labels["blue"] = ~labels["red"]
    labels["rare"] = np.arange(PHOTOS) < 2
    labels["late"] = np.arange(PHOTOS) % 40 == TEST_FOLD
    looks = labels.to_numpy(float) @ random.normal(size=(labels.shape[1], 24))
    features = normalize(looks + 1.5 * random.normal(size=looks.shape)).astype(np.float32)
    ids, fold = np.arange(PHOTOS).astype(str), np.arange(PHOTOS) % (TEST_FOLD + 1)
    images = pd.DataFrame({"id": ids, "path": ids, "digest": "planted" + ids, "group": ids})
    split = np.where(fold == TEST_FOLD, "test", "train")
    images = images.assign(width=9, height=9, split=split, fold=fold)
    regions = pd.DataFrame(
        {"id": ids, "image": ids, "object": random.choice(["cup", "red"], PHOTOS)}
    )
    regions = regions.assign(x1=0.0, y1=0.0, x2=9.0, y2=9.0, ignore=False)
    row, column = np.nonzero(labels.to_numpy())
    label = np.where((row % 25 == 24) & (labels.columns[column] == "soft"), "unknown", "yes")
    marks = pd.DataFrame({"region": ids[row], "attribute": labels.columns[column], "label": label})
    relations = pd.DataFrame(columns=["subject", "predicate", "object"], dtype=str)
    return Dataset(images, regions, marks, relations), features


@pytest.fixture(scope="module")
def make_study(own_places, study_of):
    """`change` takes the planted table of attributes and gives another."""
    dataset, features = planted()

    def describe(extractor, photos, fold, progress):
        image = row_order(np.arange(len(photos)), fold)
        boxes = np.tile(np.float32([0, 0, 9, 9]), (len(image), 1))
        return Candidates(image, fold[image], boxes, np.zeros(len(image)), features[image])

    def make(change=lambda marks: marks):
        return study_of(replace(dataset, attributes=change(dataset.attributes)), Settings())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workspace, "describe_photos", describe)
        yield make


@pytest.fixture(scope="module")
def study(make_study):
    return make_study()


@pytest.fixture
def rules(study):
    return Rules(TrainingSet(study.workspace()))


@pytest.fixture(scope="module")
def own_places(tmp_path_factory):
    """Planted features must never reach a cache that outlives the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPOSITES_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("COMPOSITES_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
