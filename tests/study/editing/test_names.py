import pytest

from composite_core.errors import InputError
from tests.study.editing.crops import make_crop

CROP = make_crop("chair", "chair0")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Straße", "straße"),
        ("Cafe\N{COMBINING ACUTE ACCENT}  Table", "café table"),
        ("\N{FULLWIDTH LATIN CAPITAL LETTER T}V\N{ZERO WIDTH SPACE}", "tv"),
        ("Sofa", "couch"),
        ("x" * 500, "x" * 500),
    ],
    ids=["sharp s", "combining accent", "full width", "merged word", "longest"],
)
def test_a_new_name_is_normalized_as_the_import_does(create_study, text, expected):
    study = create_study(words={"merge": [["object:sofa", "Couch"]]})
    study.edit("rename", CROP, text)
    assert study.dataset.regions["object"].iloc[0] == expected


@pytest.mark.parametrize("text", ["x" * 501, "\N{ZERO WIDTH SPACE}", "a\udc80"], ids=range(3))
def test_a_name_that_an_import_refuses_is_refused(room, text):
    with pytest.raises(InputError, match=r"1 to 500 characters|not valid Unicode"):
        room.edit("rename", CROP, text)
    assert room.log.entries == ()
