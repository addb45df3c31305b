import pandas as pd
import pytest
from scipy.stats import percentileofscore

from composite_core.composites import Composite
from composite_core.study.views import findings


@pytest.mark.parametrize(
    ("numbers", "words"),
    [
        ((0.02, 0.01, 0.03), "beats always-joint"),
        ((0.02, -0.01, 0.05), "no clear gain"),
        ((-0.02, -0.03, -0.01), "loses to"),
        ((2e-4, 1e-4, 3e-4), "next to nothing over always-joint on the test photos: +0.0002"),
        ((0.0, 0.0, 0.0), "the same as"),
    ],
)
def test_a_gain_is_claimed_only_when_its_interval_excludes_zero(numbers, words):
    differences = {"recommended": dict(zip(("difference", "low", "high"), numbers, strict=True))}
    summary = {"score": "ap", "evidence": {"best_uniform": "joint", "differences": differences}}
    assert words in findings.policy_sentence(summary, "recommended", "It")
    assert findings.policy_sentence(summary, "published_selector", "It") is None


def test_the_headline_tells_thin_evidence_from_none():
    named = {"joint": 2, "independent": 3, "undecided": 15}
    sentence = findings.headline({"composites": 20, "validated": 9, "verdicts": named})
    assert "2 of the 20" in sentence and "too thin for 4" in sentence and "yet: 11" in sentence


@pytest.mark.parametrize(
    ("verdict", "low", "explained"),
    [
        ("joint", -0.1, True),
        ("joint", 0.1, False),
        ("undecided", 0.1, True),
        ("undecided", -0.1, False),
    ],
)
def test_a_verdict_at_odds_with_its_interval_is_explained(verdict, low, explained):
    row = pd.Series(
        {"verdict": verdict, "validated": 0.2, "validated_low": low, "validated_high": 0.4}
    )
    assert bool(findings.pooling_note(row)) == explained


def test_statistics_are_ranked_as_scipy_ranks_them(bundled_demo):
    results = bundled_demo.results()
    placed = findings.placed_statistics(results, Composite.from_key(results.composites.index[2]))
    assert len(placed) == 18
    for name, row in placed.iterrows():
        expected = percentileofscore(results.statistics[name], row["value"], kind="mean")
        assert 100 * row["rank"] == pytest.approx(expected)
