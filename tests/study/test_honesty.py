"""The test split reaches no choice, chance looks like chance, and real winners are named."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from composite_core.datasets.demo.cast import PLANTED_INDEPENDENT, PLANTED_JOINT
from composite_core.datasets.tables import BOX_COLUMNS

FROM_TRAINING = [
    "examples",
    "predicted",
    "validated",
    "validated_low",
    "verdict",
    "recommended",
    "gain",
]


def shuffled(dataset, split):
    """The split's regions trade their words at random."""
    random = np.random.default_rng(0)
    regions = dataset.regions.copy()
    own = regions["image"].isin(dataset.images.query("split in @split")["id"])
    ids = regions.loc[own, "id"].to_numpy()
    moved = dict(zip(ids, random.permutation(ids), strict=True))
    attributes = dataset.attributes.assign(region=dataset.attributes["region"].replace(moved))
    regions["object"] = regions["id"].map(
        dict(zip(regions["id"].replace(moved), regions["object"], strict=True))
    )
    return replace(dataset, regions=regions, attributes=attributes)


def test_changing_test_labels_changes_no_prediction_margin_or_choice(
    small_demo, study_of, monkeypatch, tmp_path
):
    photo = small_demo.dataset.images["path"].iloc[-1]
    located = small_demo.locate("person riding horse", photo, "independent")
    dataset = shuffled(small_demo.dataset, ["test"])
    test = dataset.regions["image"].isin(dataset.images.query("split == 'test'")["id"])
    dataset.regions.loc[test, BOX_COLUMNS] *= 0.9
    # An empty cache, or the two studies would agree only by sharing their detectors.
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path))
    other = study_of(dataset, small_demo.settings)
    other.run()

    for task in ("object_attribute", "region_attribute", "triplet"):
        before, after = small_demo.results(task, run=1), other.results(task)
        pd.testing.assert_frame_equal(
            before.composites[FROM_TRAINING], after.composites[FROM_TRAINING], atol=1e-4
        )
        pd.testing.assert_series_equal(
            before.margins["validated"], after.margins["validated"], atol=1e-4
        )
        shared = before.policies.index.intersection(after.policies.index)
        blind = before.policies.columns.drop("oracle", errors="ignore").intersection(
            after.policies.columns
        )
        pd.testing.assert_frame_equal(
            before.policies.loc[shared, blind], after.policies.loc[shared, blind]
        )
        assert not before.composites["test"].equals(after.composites["test"])
    again = other.locate("person riding horse", photo, "independent")
    assert [one["boxes"] for one in again[0]["detections"]] == [
        one["boxes"] for one in located[0]["detections"]
    ]


def test_shuffled_labels_score_at_chance_and_name_almost_no_winners(full_demo, study_of):
    study = study_of(shuffled(full_demo.dataset, ["train", "test"]), full_demo.settings)
    results = study.run(tasks="region_attribute").results()
    regions = (
        study.dataset.regions["image"]
        .isin(study.dataset.images.query("split == 'test'")["id"])
        .sum()
    )
    random = np.random.default_rng(0)
    chance = np.mean(
        [
            (
                np.arange(1, count + 1) / np.sort(random.choice(regions, count, replace=False) + 1)
            ).mean()
            for count in results.composites.loc[results.policies.index, "test_instances"]
            for _ in range(20)
        ]
    )
    for policy in ("independent", "joint", "recommended"):
        assert results.summary["scores"]["ap"][policy] == pytest.approx(chance, abs=0.01)
    assert (results.composites["verdict"] != "undecided").mean() <= 0.03


@pytest.mark.parametrize("task", ["region_attribute", "object_attribute"])
def test_the_demos_planted_winners_are_named(full_demo, task):
    verdicts = full_demo.results(task).composites["verdict"]
    assert {verdicts[one.key] for one in PLANTED_JOINT} == {"joint"}
    assert {verdicts[one.key] for one in PLANTED_INDEPENDENT} == {"independent"}


def test_a_training_photos_boxes_do_not_reach_its_own_proposals(small_demo, study_of):
    dataset = small_demo.dataset
    first_fold = dataset.regions["image"].isin(dataset.images.query("fold == 0")["id"])
    regions = dataset.regions.copy()
    regions.loc[first_fold, BOX_COLUMNS] *= 0.5
    other = study_of(replace(dataset, regions=regions), small_demo.settings)
    task = small_demo.results("object_attribute").task
    before, after = (study.workspace().candidates(task) for study in (small_demo, other))
    same = [
        np.array_equal(before.boxes[a], after.boxes[b])
        for a, b in zip(before.fold_rows, after.fold_rows, strict=True)
    ]
    assert same == [True, False, False, False]
