import pytest

from composite_core.composites import Concept
from composite_core.datasets.labels import NO, UNKNOWN, YES, Labels
from composite_core.datasets.tables import REGION_COLUMNS, Dataset
from composite_core.errors import InputError

TABLE = """image,object,attributes,colour,split
a.jpg,glass,wood;glass,red,train
b.jpg,man,wooden,,train
c.jpg,person,wood;wooden,blue,train
d.jpg,man,,red,test
"""


def test_merging_and_dropping_one_kind_of_a_word(read_csv, labels_of, held):
    read = read_csv(TABLE, merge=(("Wood", "wooden"),), drop=("attribute:glass", "person", "x"))
    assert read.dataset.regions["object"].tolist() == ["glass", "man", "man"]
    assert labels_of(read.dataset) == [{"wooden"}, {"wooden"}, set()]
    assert held(read) == (4, 4, 0)
    assert any(notice.where == '"x"' for notice in read.changed)


def test_minimum_count(read_csv, labels_of, held):
    read = read_csv(TABLE, min_count=2)
    assert read.dataset.regions["object"].tolist() == ["man", "man"]
    assert held(read) == (4, 4, 0)
    with pytest.raises(InputError, match="fewer than 3"):
        read_csv(TABLE, min_count=3)


@pytest.mark.parametrize(
    ("missing", "second", "last"),
    [
        (None, {"wooden", "red?", "blue?"}, {"red"}),
        ("no", {"wooden"}, {"red"}),
        ("unknown", {"wooden", "red?", "blue?"}, {"red", "wood?", "wooden?", "glass?"}),
    ],
)
def test_what_a_missing_attribute_means(read_csv, labels_of, missing, second, last):
    labels = labels_of(read_csv(TABLE, attribute_columns=("colour",), missing=missing).dataset)
    assert (labels[1], labels[3]) == (second, last)


def test_parents(read_csv, tmp_path, labels_of):
    (tmp_path / "parents.csv").write_text("word,parent\nman,adult\nadult,person\nwood,plant\n")
    read_csv(TABLE, parents=tmp_path / "parents.csv").dataset.save(tmp_path / "saved")
    dataset = Dataset.load(tmp_path / "saved")
    labels = Labels(dataset)
    assert labels.of(Concept("person")).tolist() == [NO, YES, YES, YES]
    assert labels.of(Concept("adult")).tolist() == [NO, YES, UNKNOWN, YES]
    assert labels.of(Concept("man")).tolist() == [NO, YES, UNKNOWN, YES]
    assert [one.phrase for one in labels.composites(False, 2)] == ["wooden person"]
    assert "plant" in labels_of(dataset)[0]
    assert read_csv(TABLE).dataset.digest == dataset.digest
    (tmp_path / "parents.csv").unlink()
    assert read_csv(TABLE).dataset.digest != dataset.digest

    (tmp_path / "parents.csv").write_text("word,parent\nman,person\nperson,man\n")
    with pytest.raises(InputError, match="circle"):
        read_csv(TABLE, parents=tmp_path / "parents.csv")


def test_extra_columns_stay_with_their_regions_and_out_of_the_digest(read_csv):
    rows = ["image,object", "gone.jpg,cat", "a.jpg,cat", "b.jpg,dog"]
    extras = [",shop,price,code", ",x,1,01", ",north,2.5,007", ",south,,12"]
    dataset = read_csv("\n".join(map(str.__add__, rows, extras, strict=True))).dataset
    own = dataset.regions.drop(columns=REGION_COLUMNS).fillna(-1)
    assert own.to_dict("list") == {
        "shop": ["north", "south"],
        "price": [2.5, -1],
        "code": ["007", "12"],
    }
    assert dataset.digest == read_csv("\n".join(rows)).dataset.digest
