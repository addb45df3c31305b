import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from composite_core.study.analysis.sentences import describe_coverage
from tests.small_studies import BOX, generate_feature_data, import_box_study, import_study

pytestmark = pytest.mark.slow

SPLITS = ["train"] * 24 + ["val"] * 8 + ["test"] * 16


def import_table(study, table, path):
    table.to_csv(path, index=False)
    return study.import_predictions(path, path.stem)


def import_perfect_boxes(study, labels, path):
    return import_table(study, labels[["image", *BOX]].assign(phrase="red chair", score=0.9), path)


def compute_ap(study, model, split, phrase="red chair"):
    return study.errors(phrase, model=model, split=split).breakdown().means["ap"].item()


@pytest.fixture(scope="module")
def box_study(tmp_path_factory):
    return import_box_study(tmp_path_factory.mktemp("boxes"), SPLITS)


@pytest.mark.parametrize(
    ("source_split", "split", "image_count", "total"),
    [("test", "test", 4, 16), ("train", "validation", 6, 32), ("val", "validation", 8, 32)],
)
def test_a_perfect_model_on_part_of_a_split_scores_1(
    box_study, tmp_path, source_split, split, image_count, total
):
    study, labels = box_study
    name = f"part of {source_split}"
    subset = labels[labels["split"] == source_split].head(image_count)
    record = import_perfect_boxes(study, subset, tmp_path / f"{name}.csv")
    assert compute_ap(study, name, split) == pytest.approx(1)
    assert record["images"] == {split: image_count}
    view = study.errors(model=name, split=split).view
    assert f"{image_count} of {total}" in describe_coverage(study, view)


@pytest.mark.parametrize(
    ("source_split", "split", "named_count", "covered_count"),
    [("val", "validation", 2, 8), ("test", "test", 12, 16)],
)
def test_images_without_detections_in_a_covered_source_split_are_misses(
    box_study, tmp_path, source_split, split, named_count, covered_count
):
    study, labels = box_study
    name = f"misses in {source_split}"
    subset = labels[labels["split"] == source_split].head(named_count)
    record = import_perfect_boxes(study, subset, tmp_path / f"{name}.csv")
    assert record["images"] == {split: covered_count}
    assert record["images_without_predictions"] == covered_count - named_count
    assert compute_ap(study, name, split) == pytest.approx(named_count / covered_count, abs=0.01)


def test_the_images_that_a_coco_file_lists_are_covered(box_study, tmp_path):
    study, labels = box_study
    names = labels["image"][labels["split"] == "test"].head(8)
    images = [{"id": index, "file_name": name} for index, name in enumerate(names)]
    listing = {"images": images, "categories": [{"id": 1, "name": "red chair"}]}
    results = [
        {"image_id": index, "category_id": 1, "bbox": [10, 5, 30, 20], "score": 0.9}
        for index in range(2)
    ]
    (tmp_path / "listing.json").write_text(json.dumps(listing))
    (tmp_path / "results.json").write_text(json.dumps(results))
    record = study.import_predictions(tmp_path / "results.json", "coco", tmp_path / "listing.json")
    assert record["images"] == {"test": 8}
    assert compute_ap(study, "coco", "test") == pytest.approx(0.25, abs=0.01)


def test_a_row_with_only_an_image_name_adds_that_image(box_study, tmp_path):
    study, labels = box_study
    test_labels = labels[labels["split"] == "test"]
    found = test_labels[["image", *BOX]].head(2).assign(phrase="red chair", score=0.9)
    import_table(study, pd.concat([found, test_labels[["image"]].tail(2)]), tmp_path / "empty.csv")
    assert compute_ap(study, "empty", "test") == pytest.approx(0.5, abs=0.01)


def test_two_imported_models_are_compared_on_the_images_that_both_cover(box_study, tmp_path):
    study, labels = box_study
    import_perfect_boxes(study, labels[:8], tmp_path / "first.csv")
    import_perfect_boxes(study, labels[2:10], tmp_path / "second.csv")
    contrast = study.errors("red chair", model="second").compare("first")
    assert contrast.image_count == 6
    assert contrast.scores[["first", "second"]].to_numpy() == pytest.approx(1)


def test_a_namesake_in_another_directory_is_not_taken_for_a_study_image(box_study, tmp_path):
    study, labels = box_study
    table = labels[["image", *BOX]][:1].assign(phrase="red chair", score=0.9)
    table = pd.concat([table, table.assign(image="other/" + table["image"])])
    record = import_table(study, table, tmp_path / "namesakes.csv")
    assert record["rows"] == 1
    assert "other/" in record["skipped"][0]


@pytest.mark.parametrize("regions_per_image", [1, 2])
def test_a_run_is_compared_on_the_rows_that_the_model_scored(tmp_path, regions_per_image):
    labels = generate_feature_data(tmp_path / "features.npz", 240)
    if regions_per_image > 1:
        labels["image"] = [f"image{index // regions_per_image}x" for index in range(len(labels))]
    study = import_study(labels, features=tmp_path / "features.npz")
    study.run()
    rows = study.errors("red fruit0", strategies=["joint"]).breakdown(everything=True).rows
    rows = rows[rows["region"].isin(labels["id"][::4])]
    is_positive = rows["region"].isin(labels.query("object == 'fruit0' and attributes == 'red'").id)
    table = pd.DataFrame({"id": rows["region"], "red fruit0": np.where(is_positive, 0.9, 0.1)})
    import_table(study, table, tmp_path / "perfect.csv")
    scores = study.errors("red fruit0", model="perfect").compare(1).scores.iloc[0]
    assert scores["second"] == pytest.approx(1)
    assert scores["first"] == pytest.approx(average_precision_score(is_positive, rows["score"]))


def test_only_the_best_100_detections_of_an_image_count(box_study, tmp_path):
    study, labels = box_study
    correct = labels[["image", *BOX]][:1].assign(phrase="red chair", score=0.1)
    background = correct.assign(x1=60, y1=50, x2=90, y2=70, score=0.9)
    for count, expected in ((99, 0.01), (100, 0)):
        import_table(study, pd.concat([correct] + [background] * count), tmp_path / f"n{count}.csv")
        assert compute_ap(study, f"n{count}", "validation") == pytest.approx(expected)
