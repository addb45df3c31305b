from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from composite_core import CompositeError, Study
from composite_core.composites import Composite
from composite_core.datasets.labels import NO, UNKNOWN, YES
from composite_core.detectors.trainer import Trainer
from composite_core.study.editing.families import find_family
from composite_core.study.editing.marks import with_marks
from composite_core.study.settings import TASKS
from composite_core.study.workers.background import opened
from tests.copies import copy_of


@pytest.fixture
def study(small_demo):
    return copy_of(small_demo)


def wrong(study, outcome, task="object_attribute", split="validation"):
    rows = study.errors(task=task, split=split, strategies=["independent"]).breakdown(True).rows
    return rows[rows["outcome"] == outcome]


def status(study, row):
    labels = study.labels_after(study.edits)
    position = pd.Index(study.dataset.regions["id"]).get_loc(row["region"].iloc[0])
    return labels.of(Composite.from_key(row["composite"].iloc[0]).whole)[position]


def test_edits_lie_over_the_imported_labels_and_can_be_undone(study):
    files = {path: path.read_bytes() for path in (study.folder / "dataset").iterdir()}
    before, other_tab = study.dataset.digest, opened(study.name)
    row = wrong(study, "wrong_attribute").head(1)
    assert status(other_tab, row) == NO
    for action, expected in (("yes", YES), ("unknown", UNKNOWN)):
        study.edit(action, row)
        assert status(other_tab, row) == expected
    assert study.pinned.digest == before
    assert study.dataset.images.equals(study.imported.images)
    study.undo()
    assert status(other_tab, row) == YES
    study.undo()
    assert other_tab.dataset.digest == before
    assert {path: path.read_bytes() for path in files} == files
    with pytest.raises(CompositeError, match="no such edit"):
        study.undo()


def test_a_found_box_is_added_once_and_becomes_right(study):
    row = wrong(study, "background").head(1)
    first = study.edit("yes", pd.concat([row, row]))
    second = Study(study.name).edit("yes", row)
    assert len(study.dataset.regions) == len(study.imported.regions) + 1
    added = study.dataset.regions["id"].iloc[-1]
    stated = study.dataset.attributes.set_index("region").loc[added]
    (word,) = stated.loc[stated["label"] == "yes", "attribute"]
    labels = study.labels_after(())
    ruled_out = set(find_family(labels, word).attributes) - {word}
    assert set(stated["attribute"]) == labels.attributes.keys() - ruled_out
    phrase = Composite.from_key(row["composite"].iloc[0]).phrase
    rows = study.errors(phrase, strategies=["independent"]).breakdown().rows
    assert rows.loc[rows["instance"] == added, "outcome"].item() in ("right", "late")
    with pytest.raises(CompositeError, match=f"Undo edit {second.number} first"):
        study.undo(first.number)


def test_relations_names_and_exclusions(study):
    pair = wrong(study, "wrong_relation", "triplet").query("region != target").head(1)
    study.edit("yes", pair)
    assert len(study.dataset.relations) == len(study.imported.relations) + 1
    study.edit("no", pair.assign(labelled=True))
    assert study.dataset.relations.equals(study.imported.relations)
    row = wrong(study, "wrong_object").head(1)
    study.edit("rename", row, " Foot  Stool ")
    study.edit("exclude", row)
    region = study.dataset.regions.set_index("id").loc[row["region"].item()]
    assert (region["object"], region["ignore"]) == ("foot stool", True)
    for action, rows, why in (
        ("tag", row, "Type"),
        ("yes", row[:0], "Nothing"),
        ("x", row, "no action"),
    ):
        with pytest.raises(CompositeError, match=why):
            study.edit(action, rows)


def test_marks_change_no_label(study):
    rows = wrong(study, "wrong_attribute").drop_duplicates("item").head(2)
    for action, text in (("confirm", ""), ("tag", "dark"), ("tag", "small"), ("note", "Look")):
        study.edit(action, rows.head(1), text)
    marked = with_marks(rows, study.log)[["may_be_right", "tags", "note"]]
    assert marked.to_numpy().tolist() == [[False, "dark; small", "Look"], [True, "", ""]]
    assert study.edits == ()


def test_tabs_that_edit_at_once_lose_nothing(study):
    rows = wrong(study, "wrong_attribute").drop_duplicates(["item", "composite"]).head(24)
    singles = [rows.iloc[[n]] for n in range(len(rows))]
    with ThreadPoolExecutor(6) as tabs:
        list(tabs.map(lambda row: Study(study.name).edit("yes", row), singles))
    assert study.edits == tuple(range(1, 25))
    assert all(status(study, row) == YES for row in singles)


def test_retraining_does_only_what_is_stale_and_equals_a_run_from_nothing(study, monkeypatch):
    first = study.find_run()
    rows = wrong(study, "wrong_attribute")
    key = rows["composite"].iloc[0]
    (word,) = Composite.from_key(key).attributes
    crops = rows[rows["composite"] == key].drop_duplicates("item").head(2)
    study.edit("yes", crops, on_conflict="keep")
    stale = study.stale(first)
    listed = first.results("object_attribute").composites
    assert stale["object_attribute"] == set(listed.index[listed["attribute"] == word])
    assert stale["triplet"] == set()

    asked, train = [], Trainer._fit
    monkeypatch.setattr(
        Trainer, "_fit", lambda own, batch: asked.extend(batch) or train(own, batch)
    )
    second = study.run(stale=True)
    assert all(concept.attributes == (word,) for concept in asked)
    assert set(second.record["measured"]["object_attribute"]) == stale["object_attribute"]
    assert second.record["measured"]["triplet"] == []
    assert study.current_run == second == study.run(stale=True)

    fresh = copy_of(study)
    (fresh.folder / "runs").rename(fresh.folder / "earlier")
    whole = fresh.run()
    for task in whole.tasks:
        ours, theirs = (run.results(task).margins.drop(columns="run") for run in (second, whole))
        pd.testing.assert_frame_equal(ours, theirs, atol=1e-4)

    assert study.searcher(first.number).workspace.dataset is study.imported
    study.undo()
    assert study.current_run == first


def test_a_test_label_makes_only_its_composite_stale_and_is_scored_both_ways(study):
    first = study.find_run()
    row = wrong(study, "wrong_attribute", split="test").head(1)
    key = row["composite"].item()
    study.edit("yes", row, on_conflict="keep")
    assert study.stale(first)["object_attribute"] == {key}
    second = study.run(stale=True)
    phrase = Composite.from_key(key).phrase
    scores = study.errors(phrase, split="test").compare(first.number).scores
    expected = [
        run.results().margins.loc[(key, "independent"), "test_ap"] for run in (second, first)
    ]
    assert list(scores.index) == ["edited", "original"]
    assert np.allclose(scores["first"], expected) and np.allclose(scores["second"], expected)
    assert list(study.errors(phrase).compare(first.number).scores.index) == ["edited"]


def test_a_box_added_in_training_makes_everything_stale(study):
    run = study.find_run()
    study.edit("yes", wrong(study, "background").head(1))
    assert all(
        keys == set(run.results(task).composites.index) for task, keys in study.stale(run).items()
    )


def test_a_damaged_edit_is_named(study):
    study.edit("tag", wrong(study, "right").head(1), "x")
    (study.folder / "edits" / "1.json").write_text("{")
    with pytest.raises(CompositeError, match=r"1\.json is damaged"):
        Study(study.name).find_run()


def test_a_run_ignores_an_unknown_crop_as_the_analysis_does(study):
    first = study.find_run()
    rows = study.errors(split="test", strategies=["independent"]).breakdown().rows
    last_ranks = rows[rows["outcome"].isin(["right", "late"])].groupby("composite")["rank"].max()
    outranks_instance = rows["rank"] < rows["composite"].map(last_ranks)
    is_elsewhere = rows["outcome"].isin(["wrong_object", "background", "both", "loose"])
    crop = rows[outranks_instance & is_elsewhere].head(1)
    key = crop["composite"].item()
    study.edit("unknown", crop)
    assert study.stale(first)["object_attribute"] == {key}
    analysis = study.errors(Composite.from_key(key).phrase, split="test")
    expected_ap = analysis.breakdown().prices.loc[(key, "independent"), "ap"]
    before, after = (
        run.results().margins.loc[(key, "independent"), "test_ap"]
        for run in (first, study.run(stale=True))
    )
    assert before < after == pytest.approx(expected_ap)


def test_an_unknown_crop_retrains_only_the_detectors_of_its_phrase(study):
    crop = wrong(study, "wrong_object").sort_values("rank").head(1)
    composite = Composite.from_key(crop["composite"].item())
    concepts = [composite.whole, composite.parts["object"], composite.parts["attribute"]]

    def get_weights():
        return study.workspace().trainer(TASKS["object_attribute"]).detectors(concepts)

    before = get_weights()
    study.edit("unknown", crop)
    assert list(map(np.array_equal, before, get_weights(), strict=True)) == [False, True, True]
