import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from composite_core.datasets.formats.lists import list_cell, list_items


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("old; red|tall,wet", ["old", "red", "tall", "wet"]),
        ("1,5 l", ["1,5 l"]),
        ("[old, red]", ["old", "red"]),
        ("['old' 'red']", ["old", "red"]),
        ("""["men's", 'black, white']""", ["men's", "black, white"]),
        (r'["caf\u00e9", "a \"b\""]', ["café", 'a "b"']),
    ],
)
def test_lists_as_people_and_programs_write_them(cell, names):
    assert list_items(cell) == names


@settings(max_examples=300)
@given(st.lists(st.text("a1 ,;|[]'\"\\é", min_size=1).filter(lambda x: x == x.strip()), min_size=1))
def test_any_names_come_back_from_their_cell(names):
    assert list_items(list_cell(names)) == names


def test_plain_names_stay_plain():
    assert list_cell(["old", "dark red"]) == "old;dark red"
