from dataclasses import replace

import pytest

from benchmarks.simulation import NOISE, create_study
from composite_core.evaluation.intervals import TOO_FEW_GROUPS
from composite_core.study.analysis import sentences


@pytest.mark.slow
def test_one_test_group_gives_no_interval_and_no_conclusion(home):
    study = create_study("noise", replace(NOISE, group_counts=(3, 1)), 0)
    study.run()
    scores = study.errors(split="test", strategies=["joint"]).compare(1, "independent").scores
    assert scores[["low", "high"]].isna().all(axis=None)
    sentence = sentences.difference(scores.iloc[0], "independent", "joint")
    assert sentence.startswith("No conclusion.") and sentence.endswith(TOO_FEW_GROUPS)
