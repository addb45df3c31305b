"""Every sample against a count made here, with other tools than the readers use."""

import json
import re
from collections import Counter

import numpy as np
import pytest
from pycocotools.coco import COCO
from scipy.io import loadmat

from composite_core.datasets.formats import sun
from composite_core.datasets.importing import ImportOptions, read_dataset


def lines(path):
    return [line.split() for line in path.read_text().splitlines()]


def test_apascal(real_data, held, labels_of):
    folder = real_data / "apascal"
    rows = [row for path in sorted(folder.glob("*/apascal_*.txt")) for row in lines(path)]
    names = (folder / "attribute_data/attribute_names.txt").read_text().lower().splitlines()
    photos = {path.name for path in folder.rglob("*.jpg")}
    kept = [row for row in rows if row[0] in photos]
    imported = read_dataset(folder)
    dataset = imported.dataset
    assert held(imported) == (len({row[0] for row in rows}), len(rows), 0)
    assert dataset.images["split"].value_counts().to_dict() == {"train": 2111, "test": 700}
    assert dataset.regions[["image", "object"]].to_numpy().tolist() == [row[:2] for row in kept]
    assert (dataset.boxes == np.array([row[2:6] for row in kept], int) - [1, 1, 0, 0]).all()
    assert labels_of(dataset) == [
        {name for name, flag in zip(names, row[6:], strict=True) if flag == "1"}
        or {f"{name}?" for name in names}
        for row in kept
    ]


def test_cub(real_data):
    folder = real_data / "cub/CUB_200_2011"
    labels = np.loadtxt(folder / "attributes/image_attribute_labels.txt", int, usecols=(0, 1, 2))
    blue_wing = next(id for id, code in lines(folder.parent / "attributes.txt") if "wing_c" in code)
    dataset = read_dataset(folder).dataset
    counts = {"images": 2903, "regions": 2903, "objects": 100, "attributes": 312, "relations": 0}
    assert dataset.counts == counts
    assert not dataset.has_boxes
    assert dataset.regions["object"][0] == "black footed albatross"
    assert len(dataset.attributes) == labels[:, 2].sum()
    expected = labels[(labels[:, 1] == int(blue_wing)) & (labels[:, 2] == 1), 0]
    found = dataset.attributes.query("attribute == 'blue wing'")["region"]
    assert found.astype(int).tolist() == expected.tolist()
    train = {id for id, flag in lines(folder / "train_test_split.txt") if flag == "1"}
    copy_of_a_training_image = "372"  # Another crop of 373.
    assert set(dataset.images.query("split == 'train'")["id"]) == {*train, copy_of_a_training_image}


def test_vrd(real_data, held):
    graphs = {}
    for path in (real_data / "vrd/json_dataset").glob("annotations_*.json"):
        graphs |= json.loads(path.read_text())
    triplets = [
        (file, str(link["subject"]), link["predicate"], str(link["object"]))
        for file, links in graphs.items()
        for link in links
    ]
    objects = {(triplet[0], triplet[end]) for triplet in triplets for end in (1, 3)}
    imported = read_dataset(real_data / "vrd")
    dataset = imported.dataset
    assert held(imported) == (1000, len(objects), len(triplets))
    assert len(dataset.images) == 1000
    assert len(dataset.relations) == len({each for each in triplets if each[1] != each[3]})
    # Its first box is rows 259 to 435 and columns 101 to 164 of a photo stored on its side.
    turned = dataset.boxes[dataset.regions["image"] == "194654941_052c0bd67f_o.jpg"]
    assert turned[0].tolist() == [259, 672 - 164, 435, 672 - 101]


def test_sun(real_data, held):
    path = real_data / "sun/SUNAttributeDB/attributeLabels_continuous.mat"
    votes = (loadmat(path)["labels_cv"] * 3).round()
    labels = sun.read([path], ImportOptions()).attributes["label"].value_counts()
    assert labels.to_dict() == {"yes": (votes >= 2).sum(), "unknown": (votes == 1).sum()}
    imported = read_dataset(path.parent)
    assert held(imported) == (14340, 14340, 0)
    assert len(imported.dataset.images) == 30
    assert "hockey arena" in set(imported.dataset.regions["object"])


def test_voc(real_data, held):
    folder = real_data / "apascal/VOCdevkit/VOC2008/Annotations"
    text = "".join(path.read_text() for path in folder.iterdir())
    imported = read_dataset(folder)
    assert held(imported) == (200, text.count("<object>"), 0)
    assert imported.dataset.regions["ignore"].sum() == text.count("<difficult>1")
    poses = Counter(re.findall(r"<pose>(?!unspecified)(\w+)", text.lower()))
    assert Counter(imported.dataset.attributes.query("label == 'yes'")["attribute"]) == poses


def test_gqa(real_data, held):
    folder = real_data / "formats/gqa"
    graphs = json.loads((folder / "train_sceneGraphs.json").read_text())
    objects = [item for graph in graphs.values() for item in graph["objects"].values()]
    imported = read_dataset(folder)
    assert held(imported) == (100, len(objects), sum(len(item["relations"]) for item in objects))
    assert len(imported.dataset.images) == 10


def test_visual_genome_scene_graphs(real_data, held):
    folder = real_data / "formats/visual_genome"
    graphs = json.loads((folder / "scene_graphs.json").read_text())
    objects = [item for graph in graphs for item in graph["objects"]]
    imported = read_dataset(folder, dry_run=True)
    assert held(imported) == (100, len(objects), sum(len(g["relationships"]) for g in graphs))
    words = {" ".join(word.lower().split()) for o in objects for word in o.get("attributes", [])}
    assert set(imported.dataset.attributes["attribute"]) == words - {""} | {"*"}


def test_visual_genome_separate_files(real_data, tmp_path, held):
    content = {}
    for name in ("image_data", "objects", "attributes", "relationships"):
        text = (real_data / f"formats/visual_genome/{name}.json").read_text()
        (tmp_path / f"{name}.json").write_text(text)
        content[name] = json.loads(text)
    imported = read_dataset(tmp_path, dry_run=True)
    assert held(imported)[2] == sum(len(e["relationships"]) for e in content["relationships"])
    assert not any("not listed" in notice.why for notice in imported.skipped)
    # The sidewalk is 5046 in attributes.json, and was merged into 1058534 in objects.json.
    assert "5046" not in set(imported.dataset.regions["id"])
    assert "sidewalk" in set(imported.dataset.attributes.query("region == '1058534'")["attribute"])


def test_coco_from_cvat(real_data):
    path = real_data / "formats/cvat_coco/instances_default.json"
    truth = COCO(path)
    dataset = read_dataset(path, dry_run=True).dataset
    assert len(dataset.images) == len(truth.imgs)
    items = truth.loadAnns(dataset.regions["id"].astype(int).tolist())
    assert len(items) == len(truth.anns)
    sides = dataset.boxes[:, 2:] - dataset.boxes[:, :2]
    assert sides == pytest.approx(np.array([item["bbox"][2:] for item in items]), abs=0.02)
    assert len(dataset.attributes) == len(items)
    assert dataset.counts["attributes"] == len({item["attributes"]["Lane_id"] for item in items})


def test_coco_in_two_files(real_data):
    dataset = read_dataset(real_data / "formats/coco").dataset
    assert dataset.images["split"].tolist() == ["train", "test"]
    assert dataset.regions[["id", "object", "ignore"]].to_numpy().tolist() == [
        ["train/1", "b", False],
        ["val/1", "a", False],
        ["val/2", "b", True],
    ]


def test_cvat_xml(real_data, held):
    imported = read_dataset(real_data / "formats/cvat_xml")
    assert held(imported) == (2, 4, 0)
    assert imported.dataset.boxes.tolist() == [[0, 2, 4, 4], [1, 2, 5, 6]]
