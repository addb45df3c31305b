"""Intervals of whole runs, on simulated features whose true margins are known."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from benchmarks.simulation import NOISE, Design, create_study
from composite_core.evaluation.intervals import SELECTED_ON_TEST, TOO_FEW_GROUPS
from composite_core.study.views import findings
from composite_core.study.views.sentences import verdict_sentence
from composite_core.study.views.training import score_table

pytestmark = pytest.mark.slow


def test_one_test_group_gives_no_interval_and_says_why(home, composites):
    results = create_study("noise", replace(NOISE, group_counts=(3, 1)), 0).run().results()
    table = results.composites
    assert table["test"].notna().all()
    assert table[["test_low", "test_high"]].isna().all(axis=None)
    sentence = findings.policy_sentence(results.summary, "blend", "It")
    assert sentence.endswith(f"which may be chance. {TOO_FEW_GROUPS}")
    paragraph = findings.describe_policies(results.summary, {"blend": "A", "light_blend": "B"})
    assert (paragraph.count("may be chance"), paragraph.count(TOO_FEW_GROUPS)) == (2, 1)

    status, output, _ = composites("report", "noise", "--evidence")
    assert status == 0 and "(no interval)" in output and TOO_FEW_GROUPS in output
    status, output, _ = composites("report", "noise", "--json")
    differences = json.loads(output)["tasks"]["image_attribute"]["evidence"]["differences"]
    assert {(row["low"], row["high"]) for row in differences.values()} == {(None, None)}


def test_a_phrase_in_two_training_groups_has_no_interval_and_no_verdict(home):
    design = Design(16, group_counts=(3, 1), has_equal_groups=False, test_ratio=0.3)
    results = create_study("unequal", design, 0).run().results()
    rows = results.composites[results.composites["validated_low"].isna()]
    assert len(rows) and set(rows["verdict"]) == {"undecided"}
    assert verdict_sentence(rows.iloc[0]).endswith(TOO_FEW_GROUPS)
    assert findings.pooling_note(rows.iloc[0]) is None
    scores = score_table(results, rows.index[0], None)
    assert scores["Margin over independent"].iloc[1].endswith("(no interval)")


def test_the_oracle_has_no_interval(home):
    summary = create_study("noise", NOISE, 0).run().results().summary
    differences = summary["evidence"]["differences"]
    assert differences["oracle"]["no_interval_reason"] == SELECTED_ON_TEST
    assert differences["blend"]["low"] < 0 < differences["blend"]["high"]


def test_validated_intervals_cover_the_margin_on_new_data(home):
    design = Design(64, 4, 3, 0, test_ratio=5)
    table = pd.concat(
        create_study(f"study {seed}", design, seed).run(strategies=["joint"]).results().composites
        for seed in range(4)
    )
    assert table["test"].between(table["validated_low"], table["validated_high"]).mean() >= 0.92
    assert (table["validated_high"] - table["validated_low"]).median() < 0.3
