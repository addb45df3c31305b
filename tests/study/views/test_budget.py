import pytest

from composite_core.composites import Composite
from composite_core.study.runs import Results
from composite_core.study.views.budget import affordable, extra_detectors, spending_plan


def recommending(results, strategy):
    """The results, as if every composite should gain from this strategy."""
    changed = Results(results.run, results.task)
    changed.composites["recommended"] = strategy
    changed.composites["gain"] = 1 / changed.composites["examples"]
    return changed


@pytest.mark.parametrize(
    ("strategy", "count"), [("independent", 0), ("joint", 1), ("conditional", 1), ("blend", 2)]
)
def test_single_words_are_free(strategy, count):
    assert len(extra_detectors(Composite("chair", ("wooden",)), strategy)) == count


def test_shared_detectors_count_once(bundled_demo):
    results = recommending(bundled_demo.results("triplet"), "joint")
    table = results.composites
    ends = sum(len(table.groupby([end, "predicate"])) for end in ("object", "target"))
    assert spending_plan(results)["detectors"].iloc[-1] == ends < 2 * len(table)


def test_the_whole_budget_buys_the_reported_score(bundled_demo):
    results = recommending(bundled_demo.results(), "blend")
    scores = results.summary["scores"]["ap"]
    plan = spending_plan(results)
    assert plan["test"].iloc[-1] == pytest.approx(scores["blend"] - scores["independent"], abs=1e-5)
    assert plan["expected"].iloc[-1] == pytest.approx(results.composites["gain"].mean())
    assert plan["gain"].is_monotonic_decreasing
    assert list(affordable(plan, 7).index) == list(plan.index[:3])


def test_test_scores_change_no_choice(bundled_demo):
    plain, flipped = (recommending(bundled_demo.results(), "joint") for _ in range(2))
    flipped.margins["test"] *= -1
    flipped.composites["test"] *= -1
    first, second = spending_plan(plain), spending_plan(flipped)
    assert first.drop(columns="test").equals(second.drop(columns="test"))
    assert not first["test"].equals(second["test"])
