"""CVAT and Pascal VOC files as labelling tools write them."""

from pathlib import Path

import pytest

from composite_core.datasets.formats import cvat, voc
from composite_core.datasets.importing import ImportOptions, read_dataset

BOX = 'xtl="1" ytl="2" xbr="30" ybr="40"'
VOC_BOX = "<bndbox><xmin>2</xmin><ymin>3</ymin><xmax>30</xmax><ymax>40</ymax></bndbox>"


@pytest.fixture
def write_cvat(tmp_path):
    def write(body):
        (path := tmp_path / "annotations.xml").write_text(f"<annotations>{body}</annotations>")
        return path

    return write


def write_voc(path, body=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<annotation><object><name>car</name>{VOC_BOX}{body}</object></annotation>")
    return path


def test_each_task_of_a_video_project_has_its_own_frames_size_and_split(write_cvat):
    tasks = "".join(
        f"<task><id>{id}</id><subset>{subset}</subset><original_size><width>{width}</width>"
        "<height>80</height></original_size></task>"
        for id, subset, width in ((1, "Train", 100), (2, "Test", 200))
    )
    shapes = f'<box frame="3" {BOX}/><box frame="4" {BOX}/>'
    tracks = "".join(f'<track id="0" label="car" task_id="{id}">{shapes}</track>' for id in (1, 2))
    path = write_cvat(f"<meta><project><tasks>{tasks}</tasks></project></meta>{tracks}")
    draft = cvat.read([path], ImportOptions())
    assert draft.images[["frame", "width", "split"]].to_numpy().tolist() == [
        [3, 100, "train"],
        [4, 100, "train"],
        [3, 200, "test"],
        [4, 200, "test"],
    ]
    assert draft.images["sequence"].factorize()[0].tolist() == [0, 0, 1, 1]
    assert draft.regions["track"].factorize()[0].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(("mode", "is_video"), [("interpolation", True), ("annotation", False)])
def test_images_are_frames_only_in_a_video_task(write_cvat, mode, is_video):
    path = write_cvat(f'<meta><job><mode>{mode}</mode></job></meta><image id="7" name="a"/>')
    image = cvat.read([path], ImportOptions()).images.iloc[0]
    assert (image["sequence"] != "", image["frame"] == 7) == (is_video, is_video)


def test_cuboids_and_skeletons_become_boxes(write_cvat, photo):
    photo("a.jpg")
    cuboid = " ".join(
        f'x{corner}{face}="{10 * face + index}" y{corner}{face}="{20 * face + index}"'
        for face in (1, 2)
        for index, corner in enumerate(["tl", "bl", "tr", "br"])
    )
    joints = [("5,6", 0), ("50,60", 0), ("99,79", 1)]
    skeleton = "".join(f'<points points="{xy}" outside="{outside}"/>' for xy, outside in joints)
    shapes = f'<cuboid label="car" {cuboid}/><skeleton label="dog">{skeleton}</skeleton>'
    imported = read_dataset(write_cvat(f'<image name="a.jpg">{shapes}</image>'))
    assert imported.dataset.boxes.tolist() == [[10, 20, 23, 43], [5, 6, 50, 60]]


def test_unread_cvat_elements_and_subsets_are_reported(write_cvat, photo):
    photo("a.jpg")
    image = f'<image name="a.jpg" subset="night"><box label="car" {BOX}/></image>'
    (notice,) = read_dataset(write_cvat(f'<version/>{image}<tag frame="0" label="x"/>')).changed
    assert notice.why == 'Not read: the subset "night" (1), <tag> (1).'


def test_equal_names_in_train_and_validation_directories(write_cvat, photo):
    subsets = ["Train", "Validation"]
    paths = [photo(f"images/{subset}/0.jpg") for subset in subsets]
    images = [f'<image name="0.jpg" subset="{s}"><box label="car" {BOX}/></image>' for s in subsets]
    dataset = read_dataset(write_cvat("".join(images))).dataset
    assert list(map(Path, dataset.images["path"])) == paths


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ({"car_train": "a b.jpg 1", "car_val": "c.JPG -1"}, ["train", "val"]),
        ({"Train": "a b", "Test": "c"}, ["train", "test"]),
        ({"trainval": "a b\nc", "val": "c", "train_test": "a b 1"}, ["trainval", "val"]),
    ],
    ids=["VoTT", "CVAT", "official"],
)
def test_voc_split_lists(tmp_path, lists, expected):
    files = [write_voc(tmp_path / "Annotations" / f"{stem}.xml") for stem in ("a b", "c")]
    (tmp_path / "ImageSets/Main").mkdir(parents=True)
    for name, text in lists.items():
        (tmp_path / f"ImageSets/Main/{name}.txt").write_text(text)
    assert voc.read(files, ImportOptions()).images["split"].tolist() == expected


def test_voc_takes_the_split_from_above_its_annotations_directory(tmp_path):
    directories = ["train/Annotations", "test/Annotations", "toy_train"]
    files = [write_voc(tmp_path / directory / "a.xml") for directory in directories]
    assert voc.read(files, ImportOptions()).images["split"].tolist() == ["train", "test", ""]


def test_unread_voc_elements_share_one_notice(tmp_path):
    body = "<truncated>0</truncated><colour>red</colour><part/><part/>"
    files = [write_voc(tmp_path / f"{stem}.xml", body) for stem in "ab"]
    (notice,) = voc.read(files, ImportOptions()).changed
    assert notice.why == "Not read: <part> in <object> (4), <colour> in <object> (2)."
