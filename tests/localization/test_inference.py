from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from composite_core.localization.inference import best_assignment


def field(random, nodes, edges):
    unary = [random.normal(size=random.integers(1, 5)) for _ in range(nodes)]
    return unary, {(a, b): random.normal(size=(len(unary[a]), len(unary[b]))) for a, b in edges}


def total(states, unary, pairwise):
    own = sum(scores[state] for scores, state in zip(unary, states, strict=True))
    return own + sum(scores[states[a], states[b]] for (a, b), scores in pairwise.items())


def brute_force(unary, pairwise):
    return max(total(s, unary, pairwise) for s in product(*(range(len(u)) for u in unary)))


@given(st.integers(0, 10_000), st.integers(1, 6))
def test_forests_are_solved_exactly(seed, nodes):
    random = np.random.default_rng(seed)
    name = random.permutation(nodes)
    edges = [(name[random.integers(n)], name[n]) for n in range(1, nodes) if random.random() < 0.85]
    unary, pairwise = field(random, nodes, edges)
    states, score = best_assignment(unary, pairwise)
    assert score == pytest.approx(total(states, unary, pairwise))
    assert score == pytest.approx(brute_force(unary, pairwise))


def test_belief_propagation_solves_most_graphs_with_cycles():
    random = np.random.default_rng(0)
    edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 1)]
    fields = [field(random, 5, edges) for _ in range(60)]
    solved = [best_assignment(*one)[1] == pytest.approx(brute_force(*one)) for one in fields]
    assert np.mean(solved) >= 0.85
