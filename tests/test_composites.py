import pytest
from hypothesis import given
from hypothesis import strategies as st

from composite_core.composites import STRATEGIES, Composite, Concept, strategy_names

CHAIR = Composite("chair", ("wooden",))
RIDING = Composite("person", predicate="riding", target="horse")
word = st.text(min_size=1, max_size=6)


@given(word, st.lists(word, max_size=3), word, word)
def test_a_key_gives_its_composite_back(name, attributes, predicate, target):
    for composite in (Composite(name, tuple(attributes)), Composite(name, (), predicate, target)):
        assert Composite.from_key(composite.key) == composite


def test_equal_phrases_can_be_different_composites():
    first, second = Composite("car", ("light blue",)), Composite("blue car", ("light",))
    assert first.phrase == second.phrase
    assert first.key != second.key


@pytest.mark.parametrize(
    ("composite", "strategy", "phrases"),
    [
        (CHAIR, "independent", ["chair", "wooden"]),
        (CHAIR, "joint", ["wooden chair"]),
        (CHAIR, "conditional", ["chair", "wooden chair, given chair"]),
        (RIDING, "independent", ["person", "horse", "riding"]),
        (RIDING, "joint_subject", ["person riding", "horse", "riding"]),
        (RIDING, "joint_object", ["person", "riding horse", "riding"]),
        (RIDING, "joint", ["person riding", "riding horse", "riding"]),
        (RIDING, "union_box", ["person riding horse"]),
    ],
)
def test_strategies_multiply_the_published_factors(composite, strategy, phrases):
    assert [f.concept.phrase for f in STRATEGIES[strategy].factors(composite)] == phrases


def test_a_blend_is_the_mean_of_three_strategies():
    weights = {f.concept: f.weight for f in STRATEGIES["blend"].factors(CHAIR)}
    assert weights.pop(Concept("chair")) == pytest.approx(2 / 3)
    assert list(weights.values()) == pytest.approx([1 / 3] * 3)


def test_independent_comes_first_since_margins_are_taken_from_it():
    assert strategy_names(True)[0] == strategy_names(False)[0] == "independent"
