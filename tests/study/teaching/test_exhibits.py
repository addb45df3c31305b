from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from composite_core.composites import Composite
from composite_core.datasets.labels import UNKNOWN, YES
from composite_core.datasets.tables import FOLDS
from composite_core.errors import InputError
from composite_core.selection.selector import cross_fit
from composite_core.study.teaching import rows as rows_module
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.many_maps import ManyMaps
from composite_core.study.teaching.merge_stages import stages, validated_aps
from composite_core.study.teaching.retraining import (
    Calibration,
    Copies,
    LearningCurve,
    RedrawnFolds,
)
from composite_core.study.teaching.rows import JOINT, Rows
from composite_core.study.teaching.two_ways import TwoWays
from composite_core.study.teaching.what_if import WhatIf
from composite_core.study.workers import background


@pytest.fixture(scope="module")
def course(small_demo):
    return Course.of(small_demo, 1)


@pytest.fixture(scope="module")
def composite(course):
    """Common enough for every step, and neither hopeless nor perfect."""
    table = course.results.composites.query("images >= 9")
    aps = course.results.margins["validation_ap"].xs("joint", level="strategy")
    return Composite.from_key((aps[table.index] - 0.7).abs().idxmin())


@pytest.fixture(scope="module")
def rows(course, composite):
    return Rows.of(course.workspace, composite)


def test_rows_train_the_detectors_of_the_trainer(course, composite, rows):
    theirs = course.workspace.trainer(course.results.task).detectors([*composite.parts.values()])
    ours = rows.log_probabilities(rows.train())
    np.testing.assert_allclose(np.exp(ours), np.exp(rows.log_probabilities(theirs)), atol=0.02)


def test_ap_is_that_of_scikit_learn(rows):
    detectors, known = rows.train(), rows.labels[JOINT] != UNKNOWN
    thing, word, joint = rows.log_probabilities(detectors)[:, known]
    right = rows.labels[JOINT, known] == YES
    expected = [average_precision_score(right, score) for score in (thing + word, joint)]
    assert rows.aps(detectors) == pytest.approx(expected)


def test_a_large_split_is_sampled_and_keeps_the_examples(course, composite, rows, monkeypatch):
    monkeypatch.setattr(rows_module, "MOST_ROWS", 100)
    sample = Rows.of(course.workspace, composite)
    assert len(sample.candidates) == 100 < len(rows.candidates)
    assert len(sample.examples) == len(rows.examples)


def test_the_first_few_examples_cover_every_fold(rows):
    for seed in range(5):
        order = rows.shuffled_examples(seed)
        assert sorted(order) == list(rows.examples)
        assert len(set(rows.candidates.fold[order[:FOLDS]])) == FOLDS


def test_a_rare_phrase_is_refused(course):
    rare = Composite.from_key(course.results.composites["examples"].idxmin())
    with pytest.raises(InputError, match="Choose a commoner phrase"):
        Rows.of(course.workspace, rare)


def test_the_photo_holds_the_phrase_and_something_else(course, composite):
    found = TwoWays.of(course, composite)
    assert len(set(found.image)) == 1
    assert 0 < (found.labels[JOINT] == YES).sum() < len(found.boxes)


def test_the_learning_curve_ends_at_the_validated_scores(course, composite):
    curve = LearningCurve.of(course, composite)
    run = course.results.margins.loc[composite.key, "validation_ap"][["independent", "joint"]]
    assert curve.aps[-1, 0] == pytest.approx(run.to_numpy(), abs=0.02)
    assert curve.aps[0, :, 1].mean() < curve.aps[-1, 0, 1]


@pytest.mark.parametrize(
    ("margins", "crossing", "words"),
    [
        ([-0.1, 0.1, 0.2], 8, "cross at about 8"),
        ([0.1, -0.1, 0.1], 32, "cross at about 32"),
        ([0.1, 0.1, 0.1], None, "leads even with 4"),
        ([-0.1, 0.1, -0.1], None, "does not lead with all 64"),
    ],
)
def test_the_crossing_is_where_joint_goes_ahead_for_good(margins, crossing, words):
    curve = LearningCurve(np.array([4, 16, 64]), np.array([[[0.5, 0.5 + m]] for m in margins]))
    assert curve.crossing == pytest.approx(crossing)
    assert words in curve.sentence


def test_copies_lower_the_entropy_and_help_less_than_new_examples(course, composite):
    found = Copies.of(course, composite)
    assert found.entropy[0, -1] < found.entropy[0, 0] < found.entropy[1, -1]
    assert found.ap[0, 0] == found.ap[1, 0]
    assert found.ap[0, -1] < found.ap[1, -1]


def test_calibrated_products_come_nearer_the_true_count(course, composite):
    found = Calibration.of(course, composite)
    without, with_it = (abs(found.expected(on) - found.right.sum()) for on in (False, True))
    assert with_it < without


def test_other_folds_give_other_margins(course, composite):
    assert RedrawnFolds.of(course, composite).margins.std() > 0.001


def test_maps_change_with_their_settings_and_distances_count_every_pair(course, composite):
    found = ManyMaps.of(course, composite)
    flat = found.points.reshape(found.kept.size, -1)
    assert len(np.unique(flat, axis=0)) == len(flat)
    sizes = np.bincount(found.part)
    assert list(found.pairs.sum(axis=0)) == list(sizes * (sizes - 1) // 2)


def test_what_if_is_the_selector_of_the_run(course, composite):
    found, results = WhatIf.of(course, composite), course.results
    predicted = results.composites.loc[composite.key, "predicted"]
    assert found.start[0] + found.terms.sum() == pytest.approx(predicted, abs=1e-5)

    statistics, own = results.statistics.copy(), results.statistics.index.get_loc(composite.key)
    statistics.iloc[own, [5, 12]] = 2.5, 40
    margins = results.composites[["validated"]].to_numpy(float)
    moved, _ = cross_fit(statistics.to_numpy(), margins, np.isfinite(margins[:, 0]), 0)
    assert found.start[0] + found.terms_at({5: 2.5, 12: 40}).sum() == pytest.approx(moved[own, 0])


def test_stages_run_from_single_words_to_the_answer(small_demo):
    answer = small_demo.query(["red", "metal"], rule="published", explain=True)
    found, aps = stages(answer), validated_aps(answer)
    assert [one.combination.count("×") for one in found] == [1, 0]
    assert aps[found[-1].combination] == pytest.approx(answer["rankings"]["chosen"]["validated_ap"])
    assert found[-1].next_merge is None
    assert all(one.next_merge in after.combination for one, after in pairwise(found))


def test_an_exhibit_is_computed_once(course, composite, tmp_path, monkeypatch):
    expected = WhatIf.of(course, composite)
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path))
    np.testing.assert_allclose(course.exhibit(WhatIf, composite).terms, expected.terms)
    monkeypatch.delattr(background, "call")
    np.testing.assert_allclose(course.exhibit(WhatIf, composite).terms, expected.terms)


def test_rounds_pair_a_winner_with_a_clear_loser_of_like_count(course):
    columns = ["phrase", "object", "verdict", "examples", "validated_high"]
    table = pd.DataFrame(
        [
            ("wild cat", "cat", "joint", 30, 0.5),
            ("spotted cat", "cat", "independent", 30, -0.3),
            ("red car", "car", "independent", 33, -0.3),
            ("blue car", "car", "independent", 90, -0.3),
            *[(f"faint {n}", "hat", "independent", 30, 0.0) for n in range(3)],
        ],
        columns=columns,
    ).assign(pooled=0.0, predicted=0.0)

    def rounds(rows):
        own = replace(course)
        vars(own.results)["composites"] = rows
        return [[row["phrase"] for row in pair] for pair in own.rounds]

    assert rounds(table) == [["red car", "wild cat"]]
    assert rounds(table[1:]) == rounds(table[:1]) == []
