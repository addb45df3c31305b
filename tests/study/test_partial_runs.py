"""Training a few phrases changes nothing that their own numbers do not."""

import pandas as pd
import pytest

from benchmarks.simulation import Design, create_study
from composite_core.study.pipeline import requests
from composite_core.study.views.planning import Form
from composite_core.study.views.training import Plan

pytestmark = pytest.mark.slow


@pytest.fixture
def study(home):
    study = create_study("simulated", Design(64, 4, 3, 0, test_ratio=0.3), 0)
    study.run()
    return study


@pytest.mark.parametrize("strategies", [(), ("joint",)])
def test_an_experiment_with_the_same_margins_gives_the_same_verdicts(study, strategies):
    expected = study.results().composites
    expected = expected.query("verdict == 'independent'").nlargest(2, "validated_high")
    assert len(expected) == 2 and (expected["validated_high"] > 0).all()
    # Every phrase has 10 images or more, so this setting changes no measurement.
    settings = study.settings.changed(min_images=5)
    results = study.run(
        only=list(expected.index), strategies=strategies, settings=settings, experiment=True
    ).results()
    columns = ["validated", "validated_low", "predicted", "verdict", "recommended"]
    pd.testing.assert_frame_equal(
        results.composites.loc[expected.index, columns], expected[columns], atol=1e-4
    )
    others = results.composites.drop(expected.index)
    assert others["validated"].isna().all() and set(others["verdict"]) == {"undecided"}
    assert (results.summary["validated"], results.summary["peer_run"]) == (2, 1)


def test_a_measured_phrase_is_not_measured_again(study, composites):
    phrase = study.results().composites["phrase"].iloc[0]
    assert study.run(only=phrase).number == 1
    assert Plan(study.settings, (phrase,)).find_completed_run(study) == 1
    status, output, _ = composites("run", study.name, "--only", phrase)
    assert status == 0 and output.count("In validation") == 1 and f'"{phrase}"' in output
    assert len(study.runs) == 1


@pytest.mark.parametrize(("text", "value"), [("5000", 5000), ("0", 0), ("nan", None), ("x", None)])
def test_an_invalid_cost_gives_no_plan_and_stays_in_its_input(study, text, value):
    form = Form(study, study.current_run, {"every": ["True"], "cost": [text], "seed": ["7"]})
    assert form.plan is None
    assert form.complaint == f'SVM cost cannot be "{text}". Enter a number from 0.001 to 1,000.'
    assert (form.entered_values["cost"], form.entered_values["seed"]) == (value, 7)


@pytest.mark.parametrize(("sample", "expected_count"), [(None, 24), (5, 6)])
def test_training_a_phrase_after_an_upgrade_keeps_the_others(
    home, monkeypatch, sample, expected_count
):
    study = create_study("upgraded", Design(16, test_ratio=0.3), 0)
    key = study.run(sample).results().composites.sort_values("validated").index[-1]
    monkeypatch.setattr(requests, "RESULTS_VERSION", requests.RESULTS_VERSION + 1)
    assert study.run(only=key) == study.current_run
    assert study.results().summary["validated"] == expected_count
