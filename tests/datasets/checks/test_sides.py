import shutil

import pytest

from composite_core.errors import InputError


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("Training train VAL val", "train train test test"),
        ("train valid test Testing", "train train test test"),
    ],
)
def test_split_words(read_csv, given, expected):
    rows = [f"{name}.jpg,cat,{word}" for name, word in zip("abcd", given.split(), strict=True)]
    images = read_csv("\n".join(["image,object,split", *rows])).dataset.images
    assert images["split"].tolist() == expected.split()


def test_a_split_with_one_side_is_made_anew(read_csv):
    imported = read_csv("image,object,split\n" + "".join(f"{n}.jpg,cat,test\n" for n in "abcd"))
    assert sorted(imported.dataset.images["split"]) == ["test", "train", "train", "train"]
    assert "new split" in imported.changed[0].why


def test_an_unknown_split_is_named(read_csv):
    with pytest.raises(InputError, match=r'a\.jpg is "tarin"'):
        read_csv("image,object,split\na.jpg,cat,tarin")


def test_a_shared_photo_joins_two_groups(read_csv, tmp_path):
    shutil.copy(tmp_path / "a.jpg", tmp_path / "copy.jpg")
    text = "image,object,sku\na.jpg,x,1\nb.jpg,x,1\ncopy.jpg,x,2\nc.jpg,x,2\nd.jpg,x,"
    images = read_csv(text, group_column="SKU").dataset.images
    assert images["group"].tolist() == ["1", "1", "1", "d.jpg"]
    assert images["fold"][:3].nunique() == 1
