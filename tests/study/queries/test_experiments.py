import json
import shutil

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from sklearn.svm import LinearSVC
from typer.testing import CliRunner

from composite_core import Study
from composite_core.cli import cli
from composite_core.commands.query_text import experiments_text
from composite_core.composites import Concept
from composite_core.datasets.tables import FOLDS
from composite_core.detectors import trainer
from composite_core.detectors.solver import solve
from composite_core.errors import InputError
from composite_core.plots import query_experiments as plots
from composite_core.selection.merging import partitions
from composite_core.study.queries.ranking import PRECISIONS, Ranked, Ranker
from composite_core.study.queries.timing import seconds_to_validate
from composite_core.study.queries.trial import Trial
from composite_core.study.settings import TASKS

QUERY = ("old", "red", "round")


@pytest.fixture(scope="module")
def record(study):
    command = ["query-experiments", study.name, "--queries", "8", "--bits", "8", "--json"]
    return json.loads(CliRunner().invoke(cli, command).stdout)


def test_recall_at_a_precision_is_the_best_of_any_cut():
    random = np.random.default_rng(0)
    score = np.sort(random.integers(20, size=80))[::-1].astype(float)
    right = random.random(80) < score / 25
    cuts = [(right[score >= t].mean(), right[score >= t].sum() / right.sum()) for t in score]
    expected = [max([0, *(r for p, r in cuts if p >= least)]) for least in PRECISIONS]
    assert Ranked(score, right, np.arange(80)).recalls() == pytest.approx(expected)


def test_policies_score_what_single_queries_do(study, rules):
    trial = Trial.run(study.workspace(), [QUERY])
    summary = trial.summary(trial.policies(rules))
    rankings = study.query(QUERY)["rankings"]
    for policy, name in zip(["independent", "merged", "learnt"], rankings, strict=True):
        assert summary[policy]["ap"] == pytest.approx(rankings[name]["test_ap"])
    validation, test = (Ranker.of(study.workspace(), split) for split in ("validation", "test"))
    combinations = partitions(QUERY)
    aps = test.aps(QUERY, combinations)
    best = max(QUERY, key=lambda word: validation.aps((word,), [((word,),)])[0])
    rest = tuple(word for word in QUERY if word != best)
    expected = {
        "random": aps.mean(),
        "upper_bound": aps.max(),
        "cross_validation": aps[validation.aps(QUERY, combinations).argmax()],
        "best_attribute_first": test.aps(QUERY, [((best,), rest)])[0],
    }
    assert {name: summary[name]["ap"] for name in expected} == pytest.approx(expected)


def test_uncalibrated_scores_are_those_of_plain_svms(study):
    workspace = study.workspace()
    rows, labels = workspace.candidates(TASKS["image_attribute"]), workspace.labels
    score = 0
    for word in QUERY:
        truth = labels.of(Concept(attributes=(word,)))[rows.training.image]
        svm = LinearSVC().fit(rows.training.features, truth)
        score -= np.logaddexp(0, -svm.decision_function(rows.test.features))
    right = labels.of(Concept(attributes=QUERY))[rows.test.image] > 0
    found = Trial.run(workspace, [QUERY]).uncalibrated[0]
    assert found[0] == pytest.approx(average_precision_score(right, score), abs=0.01)


def test_the_record_covers_every_experiment(record):
    assert {band: kind["queries"] for band, kind in record["kinds"].items()} == {
        "many": 8,
        "few": 8,
    }
    for kind in record["kinds"].values():
        policies = kind["policies"]
        assert policies.keys() == plots.POLICIES.keys()
        assert max(one["ap"] for one in policies.values()) == policies["upper_bound"]["ap"]
        assert policies["merged"]["low"] < policies["merged"]["difference"]
        assert policies["merged"]["uncalibrated_ap"] == pytest.approx(
            policies["merged"]["ap"], abs=0.01
        )
    assert [one["code"] for one in record["codes"]] == ["itq_pca", "itq_cca", "dbc", "random"]
    assert record["lemma"]["cases"] == 3 * 16
    assert sum(one["queries"] for one in record["readiness"]) == 3 * 16
    assert [row["length"] for row in record["timing"]][:3] == [2, 3, 4]
    assert f"{record['lemma']['held']} of 48" in "\n".join(experiments_text(record))


def test_the_record_is_kept_until_labels_or_settings_change(study, record, make_study):
    def with_record(other):
        shutil.copytree(study.folder / "queries", other.folder / "queries")
        return other

    same = with_record(make_study())
    assert same.query_experiments() == record
    same.save_settings(same.settings.changed(cost=2))
    assert Study(same.name).query_experiments() is None
    assert with_record(make_study(lambda marks: marks[1:])).query_experiments() is None
    assert make_study().query_experiments() is None


@pytest.mark.parametrize("arguments", [{"queries": 0}, {"queries": 10**6}, {"bits": [0]}])
def test_bad_sizes_are_refused_before_any_work(study, arguments):
    with pytest.raises(InputError, match="cannot"):
        study.run_query_experiments(**arguments, progress=lambda *_: pytest.fail("It began"))


def test_the_timed_baseline_trains_every_component_without_the_cache(study, monkeypatch):
    validation, problems = Ranker.of(study.workspace(), "validation"), []
    validation.aps(QUERY, partitions(QUERY))

    def counting(features, labels, cost):
        problems.extend(labels)
        return solve(features, labels, cost)

    monkeypatch.setattr(trainer, "solve", counting)
    seconds_to_validate(validation, QUERY, repeats=2)
    assert len(problems) == 2 * 7 * (FOLDS + 1)
