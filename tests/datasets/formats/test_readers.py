"""A tiny sample of each format: as it is, and damaged."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from composite_core.datasets.formats.recognizing import FORMATS
from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.datasets.tables import REGION_COLUMNS
from composite_core.errors import InputError
from tests.damage import damaged, repeatedly


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def matlab(**variables):
    return saved(lambda file: savemat(file, variables))


CAT, MAT = {"x": 10, "y": 20, "w": 30, "h": 40}, {"x": 0, "y": 50, "w": 90, "h": 30}
TABLE = (
    "image,object,attributes,x1,y1,x2,y2,id\n1.jpg,cat,red,10,20,40,60,1\n1.jpg,mat,,0,50,90,80,2"
)
FRAME = pd.read_csv(io.StringIO(TABLE))
VOC_BOX = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
SAMPLES = {
    "apascal": {
        "apascal_train.txt": "1.jpg cat 11 21 40 60 1 0\n1.jpg mat 1 51 90 80 0 0",
        "attribute_names.txt": "Red\nBig",
    },
    "coco": {
        "labels.json": {
            "images": [{"id": 0, "file_name": "1.jpg", "width": 100, "height": 80}],
            "categories": [{"id": 0, "name": "cat"}, {"id": 2**63, "name": "mat"}],
            "annotations": [
                {
                    "image_id": 0,
                    "category_id": 0,
                    "bbox": [5, 25, 40, 30],
                    "attributes": {"red": True, "rotation": 90.0, "occluded": True},
                },
                {
                    "image_id": "0",
                    "category_id": 2**63,
                    "segmentation": [[0, 50, 90, 60, 4, 80]],
                    "attributes": {"red": False},
                    "iscrowd": 0.0,
                },
            ],
        }
    },
    "cub": {
        "images.txt": "5 1.jpg\n7 2.jpg",
        "classes.txt": "1 001.Cat\n2 002.Mat",
        "image_class_labels.txt": "7 2\n5 1",
        "train_test_split.txt": "5 1\n7 0",
        "attributes.txt": "1 has_size::red\n2 has_size::big",
        "attributes/image_attribute_labels.txt": "5 1 1 3 0.0\n5 2 0 4 0 1.5\n7 1 0 1 0.0",
    },
    "cvat": {
        "labels.xml": """<annotations><image name="1.jpg" width="100" height="80">
        <box label="cat" xtl="5" ytl="25" xbr="45" ybr="55" rotation="90">
        <attribute name="red">true</attribute></box>
        <ellipse label="mat" cx="45" cy="65" rx="45" ry="15">
        <attribute name="red">false</attribute></ellipse></image></annotations>"""
    },
    "gqa": {
        "val_sceneGraphs.json": {
            "1": {
                "objects": {
                    "7": {
                        "name": "cat",
                        **CAT,
                        "attributes": ["red"],
                        "relations": [{"name": "on", "object": "8"}],
                    },
                    "8": {"name": "mat", **MAT},
                }
            }
        }
    },
    "scene_graph": {
        "sg_train_annotations.json": [
            {
                "filename": "1.jpg",
                "width": 100,
                "height": 80,
                "objects": [
                    {"names": ["cat", "pet"], "bbox": CAT, "attributes": [{"attribute": "red"}]},
                    {"names": ["mat"], "bbox": MAT, "attributes": []},
                ],
                "relationships": [{"objects": [0, 1], "relationship": "on"}],
            }
        ]
    },
    "sun": {
        "images.mat": matlab(images=np.array([["c/cat/1.jpg"], ["m/mat/2.jpg"]], object)),
        "attributes.mat": matlab(attributes=np.array([["red"], ["big"]], object)),
        "attributeLabels_continuous.mat": matlab(labels_cv=np.array([[2, 0], [1, 1]]) / 3),
    },
    "table": {"labels.csv": TABLE, "relations.csv": "subject,predicate,object\n1,on,2"},
    "table in Excel": {"labels.xlsx": saved(FRAME.to_excel)},
    "table in Parquet": {"labels.parquet": saved(FRAME.to_parquet)},
    "visual_genome": {
        "image_data.json": [{"image_id": 1, "width": 100, "height": 80}],
        "scene_graphs.json": [
            {
                "image_id": 1,
                "objects": [
                    {"object_id": 7, "name": "cat", **CAT, "attributes": ["Red "]},
                    {"object_id": 8, "names": ["mat"], **MAT},
                ],
                "relationships": [{"predicate": "ON", "subject_id": 7, "object_id": 8}],
            }
        ],
    },
    "voc": {
        "1.xml": f"""<annotation><filename>2.jpg</filename>
        <object><name>cat</name><actions><red>1</red></actions>
        <part><name>head</name>{VOC_BOX.format(1, 1, 5, 5)}</part>
        {VOC_BOX.format(11, 21, 40, 60)}</object>
        <object><name>mat</name><actions><red>0</red></actions>
        {VOC_BOX.format(0, 51, 90, 80)}</object></annotation>"""
    },
    "vrd": {
        "annotations_train.json": {
            "1.jpg": [
                {
                    "subject": {"category": 0, "bbox": [20, 60, 10, 40]},
                    "predicate": 0,
                    "object": {"category": 1, "bbox": [50, 80, 0, 90]},
                }
            ]
        },
        "objects.json": ["cat", "mat"],
        "predicates.json": ["on"],
    },
}


@pytest.fixture
def sample(tmp_path, photo):
    photo("1.jpg"), photo("2.jpg")

    def write(name):
        for file, content in SAMPLES[name].items():
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            (tmp_path / file).parent.mkdir(exist_ok=True)
            (tmp_path / file).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path

    return write


def test_every_format_has_a_sample():
    assert {name.split()[0] for name in SAMPLES} == set(FORMATS)


def assert_matches_sample(imported, name, labels_of):
    dataset = imported.dataset
    assert (imported.format, imported.skipped) == (name.split()[0], [])
    assert dataset.regions["object"].tolist() == ["cat", "mat"]
    assert dataset.images["path"][0].endswith("1.jpg")
    boxes = [[0, 0, 100, 80]] * 2 if name in ("cub", "sun") else [[10, 20, 40, 60], [0, 50, 90, 80]]
    assert dataset.boxes == pytest.approx(np.array(boxes))
    mat = {"red?", "big?"} if name in ("apascal", "cub", "sun") else set()
    if name in ("gqa", "visual_genome"):
        mat = {"red?"}
    assert labels_of(dataset) == [set() if name == "vrd" else {"red"}, mat]
    cat_id, mat_id = dataset.regions["id"]
    related = name in ("gqa", "scene_graph", "table", "visual_genome", "vrd")
    assert dataset.relations.to_numpy().tolist() == [[cat_id, "on", mat_id]] * related


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_tells_of_the_red_cat_on_the_mat(sample, labels_of, name):
    assert_matches_sample(read_dataset(sample(name)), name, labels_of)


def test_two_formats_in_one_folder_are_both_named(sample):
    sample("coco")
    with pytest.raises(InputError, match=r"coco \(labels.json\) and voc \(1.xml\)"):
        read_dataset(sample("voc"))
    assert read_dataset(sample("voc"), ImportOptions(format="COCO")).format == "coco"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"format": "yolo"}, "Choose from"), ({"group_column": "video"}, "for tables")],
)
def test_options_that_do_not_apply_are_refused(sample, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(sample("coco"), ImportOptions(**options))


def test_coco_numbers_may_be_text_or_have_a_decimal_point(sample):
    path = sample("coco") / "labels.json"
    text = path.read_text().replace("90.0", '"90"').replace('_id": 0,', '_id": 0.0,')
    path.write_text(text)
    assert read_dataset(path).dataset.boxes[0] == pytest.approx([10, 20, 40, 60])


def test_only_a_dry_run_goes_on_without_photos(sample):
    folder = sample("coco")
    (folder / "1.jpg").unlink()
    assert read_dataset(folder, dry_run=True).dataset.counts["regions"] == 2
    with pytest.raises(InputError, match="--images"):
        read_dataset(folder)


def test_cvat_tracks(tmp_path, photo):
    photo("images/frame_000003.PNG")
    box = '<box frame="{}" outside="{}" xtl="1" ytl="2" xbr="30" ybr="40"/>'
    track = f'<track id="0" label="car">{box.format(3, 0)}{box.format(4, 1)}</track>'
    (tmp_path / "video.xml").write_text(f"<annotations>{track}</annotations>")
    imported = read_dataset(tmp_path)
    assert (imported.dataset.boxes.tolist(), imported.skipped) == ([[1, 2, 30, 40]], [])


def test_voc_lists_its_split_and_reports_a_damaged_file(tmp_path, photo):
    (tmp_path / "ImageSets/Main").mkdir(parents=True)
    (tmp_path / "Annotations").mkdir()
    for stem, split in (("a", "val"), ("b", "train")):
        photo(f"JPEGImages/{stem}.jpg")
        (tmp_path / f"Annotations/{stem}.xml").write_text(SAMPLES["voc"]["1.xml"])
        (tmp_path / f"ImageSets/Main/{split}.txt").write_text(stem)
    (tmp_path / "Annotations/c.xml").write_text("")
    imported = read_dataset(tmp_path)
    assert imported.dataset.images["split"].tolist() == ["test", "train"]
    assert [notice.where for notice in imported.skipped] == ["c.xml"]


def test_voc_takes_the_photo_beside_it_or_the_one_that_it_names(tmp_path, photo):
    paths = [photo("a/1.jpg"), photo("b/1.jpg"), photo("c/named.jpg")]
    for path in paths:
        text = SAMPLES["voc"]["1.xml"].replace("2.jpg", path.name)
        path.with_name("labels.xml" if path.stem == "named" else "1.xml").write_text(text)
    assert read_dataset(tmp_path).dataset.images["path"].tolist() == list(map(str, paths))


def test_xml_entities_are_not_expanded(sample):
    path = sample("cvat") / "labels.xml"
    text = path.read_text().replace('"cat"', '"&pet;"')
    path.write_text(f'<!DOCTYPE annotations [<!ENTITY pet "cat">]>{text}')
    with pytest.raises(InputError, match="EntitiesForbidden"):
        read_dataset(path)


@pytest.mark.parametrize("depth", [3_000, 40_000, 100_000, 2_000_000])
@pytest.mark.parametrize(
    ("name", "file", "key"),
    [
        ("coco", "labels.json", '"images"'),
        ("coco", "labels.json", '"file_name"'),
        ("coco", "labels.json", '"image_id"'),
        ("gqa", "val_sceneGraphs.json", '"name"'),
    ],
)
def test_deeply_nested_json_is_read_or_refused(sample, name, file, key, depth):
    """The limit depends on the size of the C stack, and differs between decoding and skipping."""
    path = sample(name) / file
    nested = "[" * depth + "]" * depth
    path.write_text(path.read_text().replace(key, f'"nested": {nested}, {key}', 1))
    try:
        imported = read_dataset(path, ImportOptions(format=name))
    except InputError as error:
        assert depth > 3_000 and "nested too deeply" in str(error)
    else:
        assert depth < 2_000_000
        assert imported.dataset.regions["object"].tolist() == ["cat", "mat"]
        assert any('"nested"' in notice.why for notice in imported.changed)


def assert_valid(dataset):
    images, regions = dataset.images.set_index("id"), dataset.regions.set_index("id")
    assert images.index.is_unique and images["digest"].is_unique and regions.index.is_unique
    tables = dataset.images, dataset.regions[REGION_COLUMNS], dataset.attributes, dataset.relations
    assert not any(table.isna().any(axis=None) for table in tables)
    assert ((images["fold"] == 3) == (images["split"] == "test")).all()
    boxes, sizes = dataset.boxes, images.loc[regions["image"], ["width", "height"]].to_numpy()
    assert ((boxes[:, :2] >= 0) & (boxes[:, :2] < boxes[:, 2:]) & (boxes[:, 2:] <= sizes)).all()
    assert (regions["object"] != "").all() and (dataset.attributes["attribute"] != "").all()
    assert dataset.attributes["region"].isin(regions.index).all()
    assert not dataset.attributes.duplicated(["region", "attribute"]).any()
    for subject, _, target in dataset.relations.itertuples(index=False):
        assert subject != target and regions["image"][subject] == regions["image"][target]


def assert_refused_or_valid(path, **options):
    try:
        dataset = read_dataset(path, ImportOptions(**options)).dataset
    except InputError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert_valid(dataset)
        if dataset.vectors:
            assert np.linalg.norm(dataset.vectors.matrix, axis=1) == pytest.approx(1, abs=1e-5)


@pytest.fixture
def sample_control(sample, labels_of, name):
    """Read the undamaged sample once, so that a reader that rejects everything fails."""
    assert_matches_sample(imported := read_dataset(sample(name)), name, labels_of)
    assert_valid(imported.dataset)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.usefixtures("sample_control")
@repeatedly(20)
def test_damage_gives_our_error_or_a_valid_dataset(sample, name, random):
    folder = sample(name)
    path = folder / random.choice(sorted(SAMPLES[name]))
    path.write_bytes(damaged(path.read_bytes(), random))
    assert_refused_or_valid(folder)


VECTORS = pd.DataFrame({"id": [1, 2], "a": [0.5, 1.5], "b": [2.0, -1.0]})
SIDE_FILES = {
    "features.csv": VECTORS.to_csv(index=False).encode(),
    "features.parquet": saved(VECTORS.to_parquet),
    "features.npz": saved(lambda file: np.savez(file, ids=["1", "2"], features=np.eye(2))),
    "aliases.csv": b"word,alias\nkitten,cat\nrug,mat",
    "families.csv": b"word,family\nred,colour\nblue,colour",
    "parents.csv": b"word,parent\ncat,pet\npet,animal\nred,bright",
}


@pytest.fixture
def side_file_control(sample, labels_of, name):
    """Read the undamaged side file once, and check its effect on the labels."""
    path = sample("table") / name
    path.write_bytes(SIDE_FILES[name])
    options = ImportOptions(**{path.stem: path})
    dataset = read_dataset(path.with_name("labels.csv"), options).dataset
    assert_valid(dataset)
    objects = ["kitten", "rug"] if path.stem == "aliases" else ["cat", "mat"]
    assert dataset.regions["object"].tolist() == objects
    labels = {"families": [{"red"}, {"red?"}], "parents": [{"red", "bright"}, set()]}
    assert labels_of(dataset) == labels.get(path.stem, [{"red"}, set()])
    if path.stem == "features":
        matrix = np.eye(2) if path.suffix == ".npz" else VECTORS[["a", "b"]].to_numpy()
        expected = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
        assert dataset.vectors[dataset.regions["id"]] == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", SIDE_FILES)
@pytest.mark.usefixtures("side_file_control")
@repeatedly(20)
def test_a_damaged_side_file_gives_our_error_or_a_valid_dataset(sample, name, random):
    path = sample("table") / name
    path.write_bytes(damaged(SIDE_FILES[name], random))
    assert_refused_or_valid(path.with_name("labels.csv"), **{path.stem: path})


def test_a_matlab_file_that_crashes_its_reader_is_refused(sample):
    path = sample("sun") / "images.mat"
    content = path.read_bytes()
    kind_of_text = content.index(b"c/cat") - 8
    path.write_bytes(content[:kind_of_text] + b"\xff" + content[kind_of_text + 1 :])
    with pytest.raises(InputError, match=r"images\.mat cannot be read"):
        read_dataset(path.parent)
