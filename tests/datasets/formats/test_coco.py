"""COCO files as labelling tools and data sets write them."""

import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from composite_core.datasets.formats import coco
from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.errors import InputError

BOX = [10, 20, 30, 40]
MASK = {"size": [80, 100], "counts": [820, *[40, 40] * 29, 40, 4820]}


def build_content(annotations, file_name="a.jpg", **fields):
    """Return a file of one image, with a chair for each entry of `annotations`."""
    return {
        "images": [{"id": 1, "file_name": file_name, "width": 100, "height": 80}],
        "categories": [{"id": 1, "name": "chair"}],
        "annotations": [
            {"id": index, "image_id": 1, "category_id": 1, "bbox": [index, 20, 30, 40], **entry}
            for index, entry in enumerate(annotations)
        ],
        **fields,
    }


@pytest.fixture
def write_coco(tmp_path, photo):
    def write(name, annotations=({},), file_name="a.jpg", **fields):
        photo(file_name)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(build_content(annotations, file_name, **fields)))
        return path

    return write


@pytest.fixture
def read_coco(write_coco):
    return lambda annotations, **fields: read_dataset(write_coco("x.json", annotations, **fields))


def format_notices(imported):
    return "\n".join(f"{notice.where}: {notice.why}" for notice in imported.changed)


def get_file_splits(files):
    images = coco.read(coco.find(sorted(files)), ImportOptions()).images
    return dict(zip(images["file"], images["split"], strict=True))


def test_a_cvat_mask_is_an_object_with_its_attributes(read_coco, labels_of):
    bbox = coco_mask.toBbox(coco_mask.frPyObjects(MASK, 80, 100)).tolist()
    mask = {"bbox": bbox, "segmentation": MASK, "iscrowd": 1}
    imported = read_coco(
        [
            mask | {"attributes": {"colour": "red", "occluded": False}},
            {"iscrowd": 0, "attributes": {"colour": "blue", "occluded": False}},
        ]
    )
    assert imported.dataset.regions["ignore"].tolist() == [False, False]
    assert imported.dataset.boxes[0].tolist() == [10, 20, 40, 60]
    assert labels_of(imported.dataset) == [{"red"}, {"blue"}]
    assert "Masks are read as objects" in format_notices(imported)


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ([{"iscrowd": 1, "segmentation": MASK}] * 2, [False, False]),
        ([{"iscrowd": 1, "segmentation": MASK}, {"iscrowd": 0}], [True, False]),
        ([{"iscrowd": 1, "attributes": {"occluded": False}}, {}], [True, False]),
        ([{"iscrowd": 1}], [True]),
    ],
    ids=["only masks", "official crowd", "box", "only a box"],
)
def test_only_real_crowds_are_ignored(read_coco, annotations, expected):
    imported = read_coco(annotations)
    assert imported.dataset.regions["ignore"].tolist() == expected
    assert ("ignored in scoring" in format_notices(imported)) == any(expected)


def test_a_split_file_beside_the_instances_is_read(write_coco, tmp_path):
    write_coco("instances_train.json", file_name="a.jpg")
    write_coco("test.json", file_name="b.jpg")
    write_coco("captions_train.json", [{"caption": "A chair."}], file_name="a.jpg")
    write_coco("train_old.json", [{"bbox": BOX}], file_name="a.jpg")
    imported = read_dataset(tmp_path)
    assert imported.dataset.images["split"].tolist() == ["train", "test"]
    assert imported.dataset.regions["id"].tolist() == ["train/0", "test/0"]
    assert "captions_train.json, train_old.json: Not read" in format_notices(imported)


def test_test_images_with_withheld_labels_are_not_negatives(write_coco, tmp_path):
    write_coco("train.json", file_name="a.jpg")
    write_coco("test.json", [], file_name="b.jpg")
    imported = read_dataset(tmp_path)
    assert len(imported.dataset.images) == 1
    assert 'test.json: Not read: it has no "annotations"' in format_notices(imported)


@pytest.mark.parametrize(
    ("directories", "expected"),
    [
        (["train", "valid"], ["train", "val"]),
        (["Train2017", "test_set"], ["train", "test"]),
        (["train/annotations", "test/annotations"], ["train", "test"]),
        (["cars_train", "cars_test"], ["train", "test"]),
        (["train_station", "test_track"], ["", ""]),
    ],
)
def test_a_directory_name_must_state_its_split(write_coco, directories, expected):
    files = [write_coco(f"{d}/x.json", file_name=f"{i}.jpg") for i, d in enumerate(directories)]
    assert get_file_splits(files) == {"0.jpg": expected[0], "1.jpg": expected[1]}


def test_fashionpedia_attribute_ids(read_coco, labels_of):
    table = [{"id": 0, "name": "red", "level": 1}, {"id": 17, "name": "floral", "level": 1}]
    ids = [[0, 17], [], [17, 99]]
    imported = read_coco([{"attribute_ids": entry} for entry in ids], attributes=table)
    assert labels_of(imported.dataset) == [{"red", "floral"}, set(), {"floral"}]
    assert 'undefined ids in "attribute_ids" (1)' in format_notices(imported)


def test_unknown_attributes_as_the_export_writes_them(read_coco, labels_of):
    annotations = [
        {"attributes": ["red", "old"]},
        {"attributes": [], "unknown_attributes": ["red"]},
        {"attributes": ["old"], "unknown_attributes": ["*"]},
    ]
    assert labels_of(read_coco(annotations).dataset) == [{"red", "old"}, {"red?"}, {"old", "red?"}]


def test_paco_unknown_flags(read_coco, labels_of):
    table = [{"id": id, "name": name} for id, name in enumerate(["red", "blue", "wood", "metal"])]
    imported = read_coco(
        [
            {"attribute_ids": [0, 2], "unknown_color": 0, "unknown_material": 0},
            {"attribute_ids": [1, 3], "unknown_color": 0, "unknown_material": 0},
            {"attribute_ids": [1, 3], "unknown_color": 0, "unknown_material": 1},
        ],
        attributes=table,
        attr_type_to_attr_idxs={"color": [0, 1], "material": [2, 3]},
    )
    expected = [{"red", "wood"}, {"blue", "metal"}, {"blue", "wood?", "metal?"}]
    assert labels_of(imported.dataset) == expected


def test_ovad_attribute_vectors(read_coco, labels_of):
    names = ["color:red", "hair color:red", "material:wood"]
    table = [{"id": id, "name": name} for id, name in enumerate(names)]
    imported = read_coco([{"att_vec": [1, 0, -1]}, {"att_vec": [0, 1, 1]}], attributes=table)
    assert labels_of(imported.dataset) == [{"red (color)", "wood?"}, {"red (hair color)", "wood"}]


def test_repeated_words_beside_the_bbox_are_attributes(read_coco, labels_of):
    colours = ["red", "blue", "red", "blue"]
    imported = read_coco(
        [
            {"colour": colour, "note": f"n{index}", "score": 0.5, "annotator": colour.upper() + "!"}
            for index, colour in enumerate(colours)
        ]
    )
    assert labels_of(imported.dataset) == [{colour} for colour in colours]
    assert '"score" of annotations (4), "note" of annotations (4)' in format_notices(imported)


def test_keys_beside_the_bbox_are_judged_across_files(write_coco, tmp_path, labels_of):
    write_coco("train.json", [{"colour": colour} for colour in ("red", "blue", "red")], "a.jpg")
    write_coco("val.json", [{"colour": "blue"}], "b.jpg")
    assert labels_of(read_dataset(tmp_path).dataset) == [{"red"}, {"blue"}, {"red"}, {"blue"}]


@pytest.mark.parametrize("values", [("#ff0000", "#00ff00"), ("train", "test")])
def test_display_colours_and_splits_are_not_attributes(read_coco, values):
    imported = read_coco([{"tag": value} for value in values * 2])
    assert imported.dataset.attributes.empty
    assert format_notices(imported) == 'x.json: Not read: "tag" of annotations (4).'


def test_bookkeeping_keys_get_no_notice(read_coco):
    image = {"id": 1, "file_name": "a.jpg", "license": 3, "coco_url": "x", "date_captured": 0}
    annotation = {"area": 5, "segmentation": [], "extra": {}, "source_id": "7"}
    assert read_coco([annotation], images=[image], info={"year": 2020}).changed == []


def test_unread_keys_share_one_notice(read_coco):
    image = {"id": 1, "file_name": "a.jpg", "weather": "rain"}
    imported = read_coco([{"keypoints": [1, 2, 2]}] * 2, images=[image], relations=[{"a": 1}])
    expected = 'x.json: Not read: "keypoints" of annotations (2), "relations" (1), "weather" of'
    assert format_notices(imported) == expected + " images (1)."


def test_lvis_labels_are_reported_as_not_exhaustive(read_coco):
    image = {"id": 1, "file_name": "a.jpg", "neg_category_ids": []}
    assert "not exhaustive" in format_notices(read_coco([{}], images=[image]))


@pytest.mark.parametrize("bbox", [[0.1, 0.25, 0.3, 0.5], [40, 60, -30, -40]])
def test_fractional_and_reversed_boxes(read_coco, bbox):
    assert read_coco([{"bbox": bbox}]).dataset.boxes == pytest.approx(np.array([[10, 20, 40, 60]]))


def test_files_that_disagree_on_the_unit_are_refused(write_coco, tmp_path):
    write_coco("train.json", file_name="a.jpg")
    write_coco("test.json", [{"bbox": [0.1, 0.1, 0.5, 0.5]}], file_name="b.jpg")
    with pytest.raises(InputError, match=r"test\.json gives boxes in fractions"):
        read_dataset(tmp_path)


def test_corner_boxes_are_refused(read_coco):
    corner_boxes = [[x, 10, x + 20, 30] for x in range(0, 80, 10)]
    with pytest.raises(InputError, match="x1, y1, x2, y2 where x, y, width, height"):
        read_coco([{"bbox": box} for box in corner_boxes])


def test_boxes_far_outside_the_stated_size_are_refused(read_coco):
    with pytest.raises(InputError, match="resized"):
        read_coco([{"bbox": [90, y, 60, 10]} for y in (0, 10, 20)])


def test_an_invalid_annotation_is_skipped_and_named(read_coco, held):
    imported = read_coco([{}, {"category_id": None}])
    assert held(imported) == (1, 2, 0)
    assert [notice.where for notice in imported.skipped] == ["x.json, annotation number 2"]
    assert "category_id" in imported.skipped[0].why


def test_tracks_and_frames_are_unique_per_video(write_coco):
    images = [
        {"id": id, "file_name": f"{id}.jpg", "video_id": id // 2, "frame_id": id % 2}
        for id in range(4)
    ]
    annotations = [
        {"image_id": 0, "attributes": {"track_id": 0}},
        {"image_id": 1, "track_id": 0},
        {"image_id": 2, "track_id": 0},
        {"image_id": 3, "track_id": -1},
    ]
    draft = coco.read([write_coco("x.json", annotations, images=images)], ImportOptions())
    assert draft.images["sequence"].factorize()[0].tolist() == [0, 0, 1, 1]
    assert draft.images["frame"].tolist() == [0, 1, 0, 1]
    first, second, third, fourth = draft.regions["track"]
    assert first == second != third != fourth == ""
