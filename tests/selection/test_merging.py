from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.preprocessing import normalize

from composite_core.errors import InputError
from composite_core.selection.merging import (
    EXACT_LIMIT,
    check_lemma,
    learnability,
    merge_gain,
    merge_greedily,
    partitions,
    rank_combinations,
    separation,
    spread,
    summarize,
    weigh_merge,
)

seeds = st.integers(0, 10_000)
QUERY = ["wing", "beak", "red", "tail"]


class BruteForce:
    """The definitions, from every pairwise distance."""

    def __init__(self, seed, binary, count=60):
        rng = np.random.default_rng(seed)
        labels = rng.random((count, len(QUERY))) < 0.6
        labels[:2] = True
        rows = labels @ rng.normal(size=(len(QUERY), 16)) + rng.normal(size=(count, 16))
        self.rows = rows > 0 if binary else normalize(rows).astype(np.float32)
        self.metric = "cityblock" if binary else "cosine"
        self.examples = dict(zip(QUERY, labels.T, strict=True))
        self.weigh = partial(weigh_merge, self.summaries)

    def summaries(self, names):
        return summarize(self.of(names))

    def of(self, names):
        return self.rows[np.all([self.examples[name] for name in names], axis=0)]

    def k(self, first, second):
        return cdist(self.of(first), self.of(second), self.metric).mean()

    def d(self, names):
        return pdist(self.of(names), self.metric).mean()

    def gain(self, first, second):
        both = first + second
        return self.k(both, first) + self.k(both, second) - self.d(both)

    def learnability(self, components):
        return sum(
            sum(self.k(c, other) for other in components if other != c)
            + sum(self.k(c, set(c) - {a}) for a in c if len(c) > 1)
            - self.d(c)
            for c in components
        )


def every_partition(query):
    return {
        tuple(
            sorted(
                tuple(sorted(a for a, g in zip(query, groups, strict=True) if g == group))
                for group in set(groups)
            )
        )
        for groups in product(range(len(query)), repeat=len(query))
    }


def close(value):
    return pytest.approx(value, abs=1e-5)


@given(seeds, st.integers(2, 30), st.integers(1, 30), st.integers(1, 70), st.booleans())
def test_separation_and_spread_equal_brute_force(seed, count, others, width, binary):
    rows = np.random.default_rng(seed).normal(0.4, size=(count + others, width))
    rows = rows > 0 if binary else normalize(rows).astype(np.float32)
    metric = "cityblock" if binary else "cosine"
    first, second = rows[:count], rows[count:]
    found = separation(summarize(first), summarize(second))
    assert found == close(cdist(first, second, metric).mean())
    assert spread(summarize(first)) == close(pdist(first, metric).mean())


@pytest.mark.parametrize("binary", [False, True])
def test_a_merge_without_examples_gains_nothing(binary):
    rows = BruteForce(0, binary).rows
    assert merge_gain(summarize(rows), summarize(rows[:9]), summarize(rows[:0])) == 0
    assert spread(summarize(rows[:1])) == 0


@given(seeds, st.booleans())
def test_learnability_equals_brute_force(seed, binary):
    truth = BruteForce(seed, binary)
    for components in partitions(QUERY):
        assert learnability(components, truth.summaries) == close(truth.learnability(components))


@given(seeds, st.booleans(), st.floats(0, 1.2), st.integers(2, 25))
def test_each_greedy_step_takes_the_best_allowed_merge(seed, binary, share, least):
    truth = BruteForce(seed, binary)
    threshold = share * truth.gain(("red",), ("wing",)) + 1e-3
    steps = merge_greedily(QUERY, truth.weigh, threshold, least)
    expected = {(name,) for name in QUERY}
    for step in steps:
        assert set(step.components) == expected
        gains = {pair: truth.gain(*pair) for pair in combinations(step.components, 2)}
        assert {(m.first, m.second): m.gain for m in step.candidates} == close(gains)
        allowed = [p for p in gains if gains[p] > threshold and len(truth.of(p[0] + p[1])) >= least]
        assert bool(allowed) == (step.chosen is not None) == (step is not steps[-1])
        if allowed:
            assert step.chosen.gain == close(max(gains[pair] for pair in allowed))
            expected ^= {step.chosen.first, step.chosen.second, step.chosen.merged}


def test_the_published_rule_merges_all_that_has_examples_in_any_order():
    weigh = BruteForce(0, binary=False).weigh
    assert merge_greedily(QUERY, weigh)[-1].components == (tuple(sorted(QUERY)),)
    assert merge_greedily(QUERY, weigh) == merge_greedily(QUERY[::-1], weigh)
    assert len(merge_greedily(QUERY, weigh, min_examples=61)) == 1


def test_many_examples_from_few_photos_are_too_few_to_merge():
    truth = BruteForce(0, binary=False)

    def crowded(names):
        return summarize(truth.of(names), photos=3)

    assert len(merge_greedily(QUERY, partial(weigh_merge, crowded))) == 1
    assert len(rank_combinations(QUERY, crowded)) == 1


@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_partitions_are_all_there_once_each(length):
    query = list("edcba")[:length]
    assert sorted(partitions(query)) == sorted(every_partition(query))


@given(seeds, st.booleans(), st.floats(0, 40), st.integers(2, 25))
def test_the_exact_search_finds_the_best_allowed_partition(seed, binary, penalty, least):
    truth = BruteForce(seed, binary)
    objectives = {
        components: truth.learnability(components) - penalty * len(components)
        for components in every_partition(QUERY)
        if all(len(c) == 1 or len(truth.of(c)) >= least for c in components)
    }
    ranked = rank_combinations(QUERY, truth.summaries, penalty, least)
    assert {found.components: found.objective for found in ranked} == close(objectives)
    assert ranked[0].objective == close(max(objectives.values()))


def test_the_exact_search_stops_at_its_limit():
    assert len(partitions(list("abcdefghi")[:EXACT_LIMIT])) == 21_147
    with pytest.raises(InputError, match="at most 9"):
        partitions(list("abcdefghij"))


@pytest.mark.parametrize("search", [merge_greedily, rank_combinations, check_lemma])
@pytest.mark.parametrize(("query", "message"), [([], "empty"), (["red", "red"], 'repeats "red"')])
def test_an_empty_or_repeated_query_is_refused(search, query, message):
    with pytest.raises(InputError, match=message):
        search(query, BruteForce(0, binary=False).summaries)


def test_the_lemma_is_checked_case_by_case_and_can_go_either_way():
    outcomes = set()
    for seed in range(30):
        truth = BruteForce(seed, binary=True, count=20)
        for case in check_lemma(QUERY, truth.summaries):
            third = (case.third,)
            after = truth.gain(case.merge.merged, third)
            before = truth.gain(case.merge.first, third), truth.gain(case.merge.second, third)
            assert (case.after, *case.before) == close((after, *before))
            assert case.holds == (after >= max(before))
            outcomes.add(case.holds)
    assert outcomes == {True, False}
