import json

import pytest

from composite_core import CompositeError
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.study.analysis.predictions import read_scores
from composite_core.study.exports.labels import coco_files
from tests.small_studies import BOX, import_box_study, import_study, write_images

pytestmark = pytest.mark.slow

SPLITS = ["train"] * 6 + ["test"] * 4


def import_boxes(study, table, directory):
    table.assign(phrase="red chair", score=0.9).to_csv(directory / "found.csv", index=False)
    record = study.import_predictions(directory / "found.csv", "model")
    return record, read_scores(study, "model")[BOX_COLUMNS].drop_duplicates().to_numpy().tolist()


@pytest.mark.parametrize(
    ("orientation", "label_size", "expected"),
    [
        (1, (50, 40), [20, 10, 80, 50]),
        (1, (200, 160), [5, 2.5, 20, 12.5]),
        (6, (100, 80), [55, 10, 75, 40]),
        (8, (50, 40), [10, 20, 50, 80]),
    ],
)
def test_boxes_in_the_labels_frame_land_on_the_labels(tmp_path, orientation, label_size, expected):
    size = dict(zip(["image_width", "image_height"], label_size, strict=True))
    study, labels = import_box_study(tmp_path, SPLITS, orientation=orientation, **size)
    record, boxes = import_boxes(study, labels[["image", *BOX]], tmp_path)
    assert boxes == [expected] == study.dataset.boxes[:1].tolist()
    assert record["changed"] == ["Boxes in 10 photos were scaled or rotated to fit the photos."]
    assert study.errors("red chair", model="model").breakdown().means["ap"].item() == 1


def test_both_boxes_of_a_pair_are_scaled(tmp_path):
    write_images(tmp_path, ["a.jpg"])
    header = "id,image,object,x1,y1,x2,y2,image_width,image_height\n"
    rows = "1,a.jpg,cup,2,2,8,8,50,40\n2,a.jpg,table,2,8,40,30,50,40\n"
    (tmp_path / "labels.csv").write_text(header + rows)
    (tmp_path / "relations.csv").write_text("subject,predicate,object\n1,on,2\n")
    study = import_study(tmp_path)
    header = "image,x1,y1,x2,y2,target_x1,target_y1,target_x2,target_y2,cup on table\n"
    (tmp_path / "pairs.csv").write_text(header + "a.jpg,2,2,8,8,2,8,40,30,0.9\n")
    study.import_predictions(tmp_path / "pairs.csv", "pairs")
    boxes = read_scores(study, "pairs").filter(regex=r"[xy][12]$").to_numpy().reshape(2, 4)
    assert boxes.tolist() == study.dataset.boxes.tolist()


def test_a_size_stated_with_the_predictions_overrides_the_labels(tmp_path):
    study, labels = import_box_study(tmp_path, SPLITS, image_width=50, image_height=40)
    table = labels[["image"]].assign(x1=20, y1=10, x2=80, y2=50, image_width=100, image_height=80)
    record, boxes = import_boxes(study, table, tmp_path)
    assert (boxes, record["changed"]) == ([[20, 10, 80, 50]], [])


def test_boxes_that_exceed_the_labels_frame_are_refused(tmp_path):
    study, labels = import_box_study(tmp_path, SPLITS, image_width=50, image_height=40)
    with pytest.raises(CompositeError, match=r"row 2.*image_width and image_height"):
        import_boxes(study, labels[["image"]].assign(x1=20, y1=10, x2=80, y2=50), tmp_path)


def test_results_for_exported_labels_are_not_transformed_again(tmp_path):
    size = {"image_width": 50, "image_height": 40}
    study, _ = import_box_study(tmp_path, SPLITS, orientation=6, **size)
    (tmp_path / "truth.json").write_bytes(coco_files(study.dataset)["instances_test.json"])
    annotations = json.loads((tmp_path / "truth.json").read_text())["annotations"]
    (tmp_path / "results.json").write_text(json.dumps([row | {"score": 1} for row in annotations]))
    study.import_predictions(tmp_path / "results.json", "model", tmp_path / "truth.json")
    assert read_scores(study, "model")[BOX_COLUMNS].to_numpy().tolist() == [[30, 20, 70, 80]] * 4
