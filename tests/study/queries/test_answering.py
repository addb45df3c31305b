import json

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from typer.testing import CliRunner

from composite_core.cli import cli
from composite_core.composites import Composite, Concept
from composite_core.errors import InputError
from composite_core.study.queries.options import RULES
from composite_core.study.settings import TASKS

pytestmark = pytest.mark.slow

QUERY = ["soft", "red", "old"]


@pytest.mark.parametrize("object", ["", "cup", "red"])
def test_independent_and_merged_score_as_the_study_s_own_strategies(study, object):
    answer = study.query(QUERY, object)
    composite = Composite(object, tuple(sorted(QUERY)))
    for split, score in (("validation", "validated_ap"), ("test", "test_ap")):
        judge = study.workspace().judge(TASKS["image_attribute"], split)
        for one in judge.measure([composite], ["independent", "joint"]):
            name = "merged" if one.strategy == "joint" else "independent"
            assert answer["rankings"][name][score] == pytest.approx(one.resampled["ap"][0])


def test_a_combination_is_scored_by_the_product_of_its_components(study):
    workspace, task = study.workspace(), TASKS["image_attribute"]
    candidates = workspace.candidates(task).training
    truth = workspace.labels.of(Concept(attributes=tuple(QUERY)))[candidates.image]
    combinations = study.query(QUERY, explain=True)["combinations"]
    assert len(combinations) == 5 and (truth == 0).any()
    for one in combinations:
        concepts = [Concept(attributes=tuple(words)) for words in one["components"]]
        score = workspace.trainer(task).log_probabilities(concepts, candidates).sum(axis=0)
        expected = average_precision_score(truth[truth != 0] > 0, score[truth != 0])
        assert one["validated_ap"] == pytest.approx(expected)


def test_matches_are_test_photos_best_first_and_marked_by_their_labels(study):
    marks = study.dataset.attributes.query("attribute in @QUERY and label == 'yes'")
    having = marks["region"].value_counts() == len(QUERY)
    matches = study.query(QUERY)["rankings"]["chosen"]["matches"]
    assert {one["outcome"] for one in matches} >= {"right", "wrong"}
    assert (np.diff([one["probability"] for one in matches]) <= 0).all()
    for one in matches:
        assert study.dataset.images.set_index("id").loc[one["image"], "split"] == "test"
        assert (one["outcome"] == "right") == having.get(one["image"], False)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("word", "note"),
    [("blue", "may contradict itself"), ("rare", "would take 4"), ("late", 'has "late"')],
)
def test_a_merge_without_examples_enough_is_explained_and_never_chosen(study, rule, word, note):
    answer = study.query(["red", word], rule=rule, explain=True)
    assert answer["components"] == sorted([["red"], [word]])
    assert note in answer["notes"][0]
    assert list(answer["rankings"]) == ["independent", "chosen"]
    json.dumps(answer, allow_nan=False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[]], "is empty"),
        ([["", " "]], "is empty"),
        (["red"], "has one attribute"),
        ([["red", " RED"]], 'repeats "red"'),
        ([["red", "rond"]], 'no attribute "rond". The nearest are "round"'),
        ([["red"] * 9], "has 9 attributes. Give 2 to 8"),
        ([QUERY, "cap"], 'no object "cap"'),
        ([QUERY, "", "best"], 'no rule "best"'),
    ],
)
def test_a_bad_query_gets_a_plain_answer(study, arguments, message):
    with pytest.raises(InputError, match=message):
        study.query(*arguments)


def test_the_longest_query_is_answered_by_every_rule(study):
    words = ["red", "ruby", "round", "shiny", "soft", "old", "wet", "tiny"]
    for rule in RULES:
        answer = study.query(words, "cup", rule)
        assert sorted(w for one in answer["components"] for w in one) == answer["words"]
        assert len(answer["words"]) == 9


def test_a_study_with_too_few_queries_to_learn_from_merges_nothing_and_says_so(make_study):
    study = make_study(lambda marks: marks[marks["attribute"].isin(["red", "ruby"])])
    answer = study.query(["red", "ruby"])
    assert answer["components"] == [["red"], ["ruby"]]
    assert "the study has 0" in answer["notes"][0]
    assert study.query(["red", "ruby"], rule="published")["components"] == [["red", "ruby"]]
    with pytest.raises(InputError, match="no query to experiment on"):
        study.run_query_experiments()


def test_the_command_prints_the_same_answer(study):
    command = ["query", study.name, *QUERY, "--object", "cup", "--rule", "published", "--explain"]
    answer = study.query(QUERY, "cup", "published", explain=True)
    assert json.loads(CliRunner().invoke(cli, [*command, "--json"]).stdout) == answer
    text = CliRunner().invoke(cli, command).stdout
    assert text.startswith(answer["sentence"]) and "Step 3" in text and "15 combinations" in text
