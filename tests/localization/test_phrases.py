import pytest

from composite_core.composites import Composite
from composite_core.errors import InputError
from composite_core.localization.graphs import Edge, Graph, Node
from composite_core.localization.phrases import MAX_OBJECTS, Vocabulary

WORDS = Vocabulary(
    objects=("person", "horse", "hat", "orange", "traffic light", "café", "straße"),
    attributes=("tall", "brown", "orange", "wood", "light"),
    predicates=("ride", "wear", "next to"),
)


@pytest.mark.parametrize(
    ("text", "composite"),
    [
        ("  The BROWN horse ", Composite("horse", ("brown",))),
        ("wooden horses", Composite("horse", ("wood",))),
        ("orange", Composite("orange")),
        ("orange orange", Composite("orange", ("orange",))),
        ("light traffic light", Composite("traffic light", ("light",))),
        ("tall, brown", Composite("", ("brown", "tall"))),
        ("person riding a horse", Composite("person", (), "ride", "horse")),
        ("person next to person", Composite("person", (), "next to", "person")),
        ("ｔａｌｌ cafe\u0301\u200b", Composite("café", ("tall",))),
        ("Straße", Composite("straße")),
    ],
)
def test_a_phrase_is_read_in_the_studys_words(text, composite):
    assert WORDS.parse(text).composite == composite


@pytest.mark.parametrize("separator", ["; ", "\n", "；"])
def test_a_name_that_comes_again_is_the_same_object(separator):
    clauses = ["tall person riding brown horse", "person wearing hat", "person 2 next to horse"]
    graph = WORDS.parse(separator.join(clauses))
    assert graph == Graph(
        (Node("person", ("tall",)), Node("horse", ("brown",)), Node("hat"), Node("person")),
        (Edge(0, "ride", 1), Edge(0, "wear", 2), Edge(3, "next to", 1)),
    )
    assert graph.composite is None
    assert WORDS.parse(graph.text) == graph
    assert len(graph.phrases) == 5


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (" ; ", "empty"),
        ("brown hrose", 'no word "hrose". The nearest are "horse"'),
        ("traffic", 'nearest are "traffic light"'),
        ("horse person", "is not a phrase"),
        ("person riding brown", "no object after them"),
        ("tall " * 401, "at most 400 words"),
        ("hat;" * 401, "at most 400 words"),
        ("x" * 20_000, "characters"),
        (";".join(f"hat {n}" for n in range(MAX_OBJECTS + 1)), "at most 40 objects"),
    ],
    ids=lambda value: value[:20],
)
def test_a_query_that_cannot_be_read_says_why(text, complaint):
    with pytest.raises(InputError, match=complaint):
        WORDS.parse(text)
