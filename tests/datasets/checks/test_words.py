import pytest

from composite_core.datasets.checks import attributes
from composite_core.errors import InputError


def test_spellings_merge_and_odd_names_survive(read_csv, labels_of):
    imported = read_csv(
        "image,object,attributes\na.jpg, Wine  GLASS ,Glass\nb.jpg,wine glass,glass \n"
        "c.jpg,None,NA\nd.jpg,椅子,Деревянный"
    )
    assert imported.dataset.regions["object"].tolist() == ["wine glass"] * 2 + ["none", "椅子"]
    assert labels_of(imported.dataset) == [{"glass"}, {"glass"}, {"na"}, {"деревянный"}]


def test_a_column_is_a_family(read_csv, labels_of):
    text = (
        "image,object,Colour,Material,Shiny,Legs\na.jpg,cup,silver,wood,TRUE,3\n"
        "b.jpg,cup,red;blue,silver,false,3\nc.jpg,cup,,Unknown,,4"
    )
    imported = read_csv(text, attribute_columns=("colour", "material", "shiny", "legs"))
    assert labels_of(imported.dataset) == [
        {"silver (colour)", "wood", "shiny", "legs 3"},
        {"red", "blue", "silver (material)", "legs 3"},
        {"silver (colour)?", "red?", "blue?", "wood?", "silver (material)?", "shiny?", "legs 4"},
    ]


def test_aliases_and_conflict_only_negatives(read_csv, tmp_path, labels_of):
    (tmp_path / "aliases.csv").write_text("word,alias\nred,Crimson\nchair,seat")
    (tmp_path / "families.csv").write_text("word,family\nred,colour\nblue,colour")
    imported = read_csv(
        "image,object,attributes\na.jpg,seat,crimson\nb.jpg,chair,blue\nc.jpg,chair,old",
        aliases=tmp_path / "aliases.csv",
        families=tmp_path / "families.csv",
    )
    assert set(imported.dataset.regions["object"]) == {"chair"}
    assert labels_of(imported.dataset) == [{"red"}, {"blue"}, {"old", "red?", "blue?"}]


@pytest.mark.parametrize("rows", ["a,b\nb,c", "a,c\nb,c", "a,"])
def test_unclear_aliases_are_refused(read_csv, tmp_path, rows):
    (tmp_path / "aliases.csv").write_text(f"word,alias\n{rows}")
    with pytest.raises(InputError, match=r"aliases\.csv"):
        read_csv("image,object\na.jpg,c", aliases=tmp_path / "aliases.csv")


def test_a_column_of_free_text_is_refused(read_csv, monkeypatch):
    monkeypatch.setattr(attributes, "MAX_UNKNOWN_LABELS", 3)
    text = "image,object,note\na.jpg,cup,one\nb.jpg,cup,two\nc.jpg,cup,\nd.jpg,cup,"
    with pytest.raises(InputError, match="free text"):
        read_csv(text, attribute_columns=("note",))
