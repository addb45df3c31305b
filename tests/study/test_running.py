import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from composite_core import CompositeError, Settings, Study
from composite_core.composites import Composite
from composite_core.study.views.sentences import verdict_sentence
from tests.references import coco_ap


@pytest.fixture
def fresh(small_demo, study_of):
    return study_of(small_demo.dataset, small_demo.settings)


def test_a_sample_is_validated_the_rest_predicted_and_later_runs_add_to_it(small_demo, fresh):
    table = fresh.run(sample=20, tasks="region_attribute").results().composites
    assert table["validated"].notna().sum() == 20
    assert table["predicted"].notna().all()

    phrase = table[table["validated"].isna()].iloc[0]["phrase"]
    assert fresh.run(only=phrase, tasks="region_attribute").results().summary["validated"] == 21

    last = fresh.run(tasks="region_attribute")
    assert len(last.record["measured"]["region_attribute"]) == len(table) - 21
    whole = small_demo.results("region_attribute", run=1)
    pd.testing.assert_frame_equal(last.results().composites, whole.composites, atol=1e-4)
    assert all(len(last.results().detections(key, "joint", "test")) for key in table.index)
    assert fresh.run(tasks="region_attribute").number == last.number


def test_with_nothing_validated_every_composite_gets_a_sentence(fresh):
    results = fresh.run(sample=0).results()
    assert results.summary["scores"] == {}
    assert all(
        "has not been validated" in verdict_sentence(row)
        for _, row in results.composites.iterrows()
    )


def test_an_experiment_leaves_the_studys_settings_and_results_alone(fresh):
    request = {"sample": 3, "tasks": "region_attribute"}
    first = fresh.run(**request)
    other = fresh.run(**request, settings=fresh.settings.changed(cost=0.01), experiment=True)
    assert (fresh.current_run, fresh.settings.cost) == (first, 1)
    scores = [run.results().margins["validation_ap"] for run in (first, other)]
    assert not scores[0].equals(scores[1])


def test_a_stopped_run_leaves_no_results(fresh):
    def stop(stage, done, total):
        if stage == "Weighing the evidence":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fresh.run(sample=2, progress=stop)
    assert list((fresh.folder / "runs").iterdir()) == []
    (fresh.folder / "runs" / ("." + "0" * 32)).mkdir()
    finished = fresh.run(sample=2, tasks="region_attribute")
    assert list((fresh.folder / "runs").iterdir()) == [finished.folder]


def test_self_pairs_are_never_found(small_demo):
    found = small_demo.searcher().find(Composite("person", (), "riding", "person"), "independent")
    same = found[["x1", "y1", "x2", "y2"]].to_numpy() == found.filter(like="target_").to_numpy()
    assert len(found)
    assert not same.all(axis=1).any()


@pytest.mark.parametrize("strategy", ["independent", "union_box"])
def test_locating_in_a_test_photo_repeats_the_runs_best_pair(small_demo, strategy):
    results = small_demo.results("triplet", run=1)
    key = results.composites["examples"].idxmax()
    best = results.detections(key, strategy, "test").iloc[0]
    path = small_demo.dataset.images.set_index("id").loc[best["image"], "path"]
    located = small_demo.locate(Composite.from_key(key).phrase, path, strategy)[0]["detections"][0]
    assert located["probability"] == pytest.approx(best["probability"], abs=0.02)
    assert located["boxes"][0] == pytest.approx(best[["x1", "y1", "x2", "y2"]].tolist(), abs=1)


def test_pycocotools_agrees_on_the_exported_detections(full_demo, tmp_path):
    full_demo.export(tmp_path / "out")
    folder = tmp_path / "out" / "object_attribute"
    scores = full_demo.report()["tasks"]["object_attribute"]["scores"]["ap"]
    for policy in ("independent", "joint", "recommended"):
        truth, found = (
            json.loads((folder / f"{name}.json").read_text()) for name in ("truth", policy)
        )
        assert coco_ap(truth, found) == pytest.approx(scores[policy], abs=0.002)
    with pytest.raises(CompositeError, match="not an empty folder"):
        full_demo.export(tmp_path / "out")


@pytest.fixture(scope="module")
def awkward(small_demo, tmp_path_factory):
    """Rare words, copies of one picture, a speck, an empty photo and a broken one."""
    folder = tmp_path_factory.mktemp("awkward")
    images = small_demo.dataset.images
    rows = []
    for number in range(16):
        Image.open(images["path"].iloc[number // 8 * number]).save(folder / f"{number}.png")
        with (folder / f"{number}.png").open("ab") as file:
            file.write(bytes([number]))  # The same pixels in different files.
        words = ["same"] * (number < 6) + [
            f"only{count}" for count in range(1, 5) if 8 <= number < 8 + count
        ]
        split = "test" if number > 13 else "train"
        rows.append(
            (
                f"{number}.png",
                "thing",
                ";".join(words + ["unseen"] * (number > 13)),
                40,
                40,
                200,
                200,
                split,
            )
        )
        rows.append((f"{number}.png", "speck", "tiny" * (number % 2), 7, 7, 8, 8, split))
    (folder / "broken.png").write_bytes(b"not a photo")
    rows.insert(3, ("broken.png", "ghost", "pale", 0, 0, 9, 9, "train"))
    rows[-2:] = [("15.png", "", "", "", "", "", "", "test")]
    columns = ["image", "object", "attributes", "x1", "y1", "x2", "y2", "split"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "labels.csv", index=False)
    study = Study.import_data(folder / "labels.csv", "awkward")
    study.run(settings=Settings(size=112, proposer="head", proposals=8))
    return study


def test_awkward_sets_give_finite_results_and_shift_no_label(awkward):
    assert any(
        "broken.png" in " ".join(map(str, one.values())) for one in awkward.record["skipped"]
    )
    for results in map(awkward.results, awkward.current_run.tasks):
        table = results.composites.set_index("phrase")
        assert table["examples"].to_dict() == {"tiny speck": 7, "only4 thing": 4, "same thing": 6}
        assert np.isfinite(table["validated"]).all()
        # The images of "same thing" are copies, and one group gives no interval.
        has_interval = np.isfinite(table[["validated_low", "validated_high"]]).all(axis=1)
        assert has_interval.index[~has_interval].tolist() == ["same thing"]
        assert np.isfinite(results.statistics).all(axis=None)
        assert not any("nan" in verdict_sentence(row) for _, row in results.composites.iterrows())


@pytest.mark.parametrize("word", ["unseen", "only1", "only2", "only3"])
def test_a_phrase_with_under_four_examples_works_through_its_parts(awkward, word):
    photo = awkward.dataset.images["path"].iloc[0]
    assert 0 <= awkward.locate(f"{word} thing", photo)[0]["detections"][0]["probability"] <= 1
    with pytest.raises(CompositeError, match="too few for joint"):
        awkward.locate(f"{word} thing", photo, "joint")


def test_a_study_without_boxes_ranks_photos_and_keeps_no_token_maps(
    small_demo, study_of, monkeypatch, tmp_path
):
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path))
    dataset = small_demo.dataset
    sizes = dataset.images.set_index("id").loc[dataset.regions["image"]]
    regions = dataset.regions.assign(
        x1=0.0, y1=0.0, x2=sizes["width"].to_numpy(), y2=sizes["height"].to_numpy()
    )
    study = study_of(replace(dataset, regions=regions, relations=dataset.relations[:0]), Settings())
    assert study.run(sample=10).tasks == ["image_attribute"]
    assert not {"tokens", "proposals", "heads"} & {path.name for path in tmp_path.iterdir()}


def test_selective_search_and_crops_run_as_in_the_paper(awkward):
    settings = Settings("resnet18.a1_in1k", crops=True, proposer="selective_search", proposals=5)
    results = awkward.run(settings=settings, experiment=True).results("object_attribute")
    assert results.composites["validated"].notna().all()


def test_a_study_of_format_version_1_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), tmp_path / "studies" / "old")
    study = Study("old")
    assert study.imported.counts == study.report()["counts"]
    assert [run.edits for run in study.runs] == [(), study.edits] != [(), ()]
    assert study.dataset.digest != study.imported.digest
    assert all(Path(path).exists() for path in study.dataset.images["path"])
    assert study.current_run.tasks == ["object_attribute", "region_attribute", "triplet"]
    for results in map(study.results, study.current_run.tasks):
        table = results.composites
        assert (
            len(table)
            == len(results.statistics)
            == len(results.terms)
            == results.summary["composites"]
        )
        mean = results.margins["test_ap"].unstack().loc[results.policies.index, "joint"].mean()
        assert mean == pytest.approx(results.summary["scores"]["ap"]["joint"])
        assert len(results.detections(table.index[0], "joint", "test"))
        assert table["phrase"].iloc[0] in verdict_sentence(table.iloc[0])


def test_a_study_from_a_newer_release_is_refused(fresh):
    (fresh.folder / "study.json").write_text(json.dumps(fresh.record | {"format_version": 99}))
    with pytest.raises(CompositeError, match="format version 99"):
        Study(fresh.name)
    shutil.rmtree(fresh.folder)
