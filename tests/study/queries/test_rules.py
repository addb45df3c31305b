from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from composite_core.selection.merging import partitions, singles
from composite_core.study.queries import regression
from composite_core.study.queries.regression import Regression
from composite_core.study.queries.rules import Rules
from composite_core.study.queries.sampling import BANDS, Sampler
from composite_core.study.queries.training_set import TrainingSet

LEARNING = ["learnt", "threshold", "exact"]


def taught(rules, margin):
    """Rules whose precedents have `margin(query, merged component)` for each combination."""
    aps = [
        [0, *(margin(query, max(one, key=len)) for one in partitions(query)[1:])]
        for query in rules.precedents.queries
    ]
    other = Rules(rules.training)
    other.precedents = replace(rules.precedents, aps=np.array(aps, float))
    return other


@pytest.mark.parametrize("band", BANDS)
def test_sampling_reaches_each_query_of_a_band_once(study, rules, band):
    images = study.dataset.images
    marks = study.dataset.attributes.query("label == 'yes'")
    marks = marks[marks["region"].isin(images["id"][images["split"] == "train"])]
    having = marks.groupby("attribute")["region"].agg(set)
    least, most = BANDS[band]
    expected = [
        query
        for query in combinations(having.index, 3)
        if least <= len(set.intersection(*having[list(query)])) <= most
    ]
    assert expected and sorted(Sampler(rules.training).queries(band)) == expected


def test_the_regression_is_weighted_ridge_and_its_caution_follows_its_real_error():
    random = np.random.default_rng(0)
    inputs, trust = random.normal(size=(150, 4, 3)), random.uniform(1, 3, 150)
    point, predictions, cautions = np.array([1.0, -1.0, 0.5]), [], []
    for _ in range(200):
        shared = random.normal(size=(150, 1))
        margins = inputs @ [1, 0, -2] + shared + random.normal(size=(150, 4))
        fitted = Regression.fit(inputs, margins, trust)
        predictions.append(np.append((point - fitted.centre) / fitted.scale, 1) @ fitted.weights)
        cautions.append(predictions[-1] - fitted.cautious_margin(point))
    rows = ((inputs - fitted.centre) / fitted.scale).reshape(-1, 3)
    ridge = Ridge(regression.PENALTY).fit(rows, margins.ravel(), np.repeat(trust / trust.mean(), 4))
    assert fitted.weights == pytest.approx([*ridge.coef_, ridge.intercept_])
    assert np.mean(cautions) == pytest.approx(regression.CAUTION * np.std(predictions), rel=0.15)


def test_the_learnt_rule_merges_just_where_merging_was_seen_to_help(rules):
    twins = taught(rules, lambda query, merged: 0.05 if merged == ("red", "ruby") else -0.02)
    chosen = twins.choose("learnt", ("old", "red", "ruby", "soft")).components
    assert chosen == (("old",), ("red", "ruby"), ("soft",))


@pytest.mark.parametrize("rule", LEARNING)
def test_a_rule_follows_its_precedents(rules, rule):
    query = ("red", "round", "shiny")
    assert taught(rules, lambda *_: -0.02).choose(rule, query).components == singles(query)
    eager = taught(rules, lambda _, merged: 0.02 * len(merged))
    assert eager.choose(rule, query).components == (query,)


@pytest.mark.parametrize("rule", LEARNING)
def test_a_rule_never_learns_from_the_query_that_it_answers(rules, rule):
    swayed, *others = rules.precedents.queries
    misled = taught(rules, lambda query, _: 1e3 if query == swayed else -0.02)
    assert misled.choose(rule, swayed).components == singles(swayed)
    if rule != "learnt":  # The regression distrusts one outlier anyway.
        assert any(len(misled.choose(rule, query).components) < 3 for query in others)
    plain = taught(rules, lambda *_: -0.02)
    assert misled.choose(rule, swayed) == plain.choose(rule, swayed)


def test_nothing_is_learnt_from_the_test_split(make_study, rules):
    other = make_study(lambda marks: marks[marks["region"].astype(int) % 8 != 3])
    changed = Rules(TrainingSet(other.workspace()))
    assert changed.precedents.queries == rules.precedents.queries
    assert np.array_equal(changed.precedents.aps, rules.precedents.aps)
    for rule in LEARNING:
        query = ("old", "red", "ruby")
        assert changed.choose(rule, query) == rules.choose(rule, query)


def test_precedents_are_validated_once_and_again_after_a_change_of_labels(make_study):
    def stages(study):
        seen = set()
        study.query(["red", "soft"], progress=lambda stage, *_: seen.add(stage))
        return seen

    def without(region):
        return make_study(lambda marks: marks[marks["region"] != region])

    assert "Learning when to merge" in stages(without("4"))
    assert not stages(without("4"))
    assert "Learning when to merge" in stages(without("5"))
