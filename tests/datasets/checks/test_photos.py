import shutil
import unicodedata
from pathlib import Path

import pytest

from composite_core.errors import InputError


@pytest.mark.parametrize(
    ("written", "on_disk"),
    [
        ("x.jpg", "deep/er/x.jpg"),
        ("x.jpg", "X.JPG"),
        ("x", "x.png"),
        ("x.jpg", "x.gif"),
        ("my photos\\été 1.jpg", unicodedata.normalize("NFD", "my photos/été 1.jpg")),
        ("C:\\Users\\me\\shoot\\x.jpg", "shoot/x.jpg"),
        ("./shoot/x.v2.jpg", "shoot/x.v2.jpg"),
    ],
)
def test_a_photo_is_found(read_csv, photo, written, on_disk):
    path = photo(on_disk)
    assert read_csv(f"image,object\n{written},cat").dataset.images["path"].tolist() == [str(path)]


@pytest.mark.parametrize(
    ("kept", "missing"), [("dogs/x.jpg", "cats/x.jpg"), ("x.jpg", "cats/x.jpg"), ("x.png", "x.jpg")]
)
def test_a_missing_photo_never_takes_its_namesakes_file(read_csv, photo, kept, missing):
    photo(kept)
    imported = read_csv(f"image,object\n{missing},cat\n{kept},dog")
    assert imported.dataset.regions["object"].tolist() == ["dog"]
    assert [notice.where for notice in imported.skipped] == [missing]


def test_namesakes_are_told_apart_by_split_or_not_at_all(read_csv, photo):
    paths = [photo("train/x.jpg"), photo("test/x.jpg")]
    imported = read_csv("image,object,split\nx.jpg,cat,train\nx.jpg,dog,test")
    assert imported.dataset.images["path"].map(Path).tolist() == paths
    assert "could be" in read_csv("image,object\nx.jpg,cat\na.jpg,dog").skipped[0].why


def test_no_name_reaches_outside_the_folder(read_csv, photo, tmp_path):
    photo("inside/x.jpg")
    text = f"image,object\n../a.jpg,cat\n{tmp_path / 'b.jpg'},cat\nx.jpg,dog"
    assert read_csv(text, images=tmp_path / "inside").dataset.regions["object"].tolist() == ["dog"]


def test_bad_photos_are_skipped_and_shift_no_label(read_csv, tmp_path, labels_of, held):
    (tmp_path / "a.jpg").write_bytes(b"")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "b.jpg").read_bytes()[:-60])
    rows = [f"{name}.jpg,is {name},has {name}" for name in "abzcd"]
    imported = read_csv("\n".join(["image,object,attributes", *rows]))
    assert [notice.where for notice in imported.skipped] == ["a.jpg", "b.jpg", "z.jpg"]
    assert imported.dataset.regions["object"].tolist() == ["is c", "is d"]
    assert labels_of(imported.dataset) == [{"has c"}, {"has d"}]
    assert held(imported) == (5, 5, 0)


@pytest.mark.parametrize(("name", "message"), [("z.jpg", "--images"), ("a.jpg", "not a photo")])
def test_no_usable_photo_is_an_error(read_csv, tmp_path, name, message):
    (tmp_path / "a.jpg").write_bytes(b"")
    with pytest.raises(InputError, match=message):
        read_csv(f"image,object\n{name},cat")


def test_identical_files_are_one_training_image(read_csv, tmp_path, labels_of, held):
    shutil.copy(tmp_path / "a.jpg", tmp_path / "b.jpg")
    imported = read_csv(
        "image,object,attributes,unknown,split\n"
        "a.jpg,cat,old,wet;big;shy,test\nb.jpg,cat,wet,shy,train\nb.jpg,dog,,,train\nc.jpg,cat,,,test"
    )
    assert imported.dataset.images[["id", "split"]].to_numpy().tolist() == [
        ["a.jpg", "train"],
        ["c.jpg", "test"],
    ]
    assert labels_of(imported.dataset) == [{"old", "wet", "shy?"}, set(), set()]
    assert held(imported) == (3, 4, 0)
    assert any("Moved to training" in notice.why for notice in imported.changed)
