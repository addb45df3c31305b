from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from composite_core.composites import Concept
from composite_core.datasets.boxes import iou
from composite_core.features.candidates import Candidates
from composite_core.localization.graphs import Edge, Graph, Node
from composite_core.localization.grounding import Query, ground

BOXES = 6


def layout(word, a, b, fold):
    return -len(word) * (1 - iou(a, b))


SPATIAL = SimpleNamespace(
    log_probability=lambda factors, *boxes: layout(factors[0].concept.predicate, *boxes)
)


def scene(query, seed):
    random = np.random.default_rng(seed)
    corners = random.random((BOXES, 2))
    boxes, zeros = np.hstack([corners, corners + 0.5]), np.zeros(BOXES, int)
    scores = {concept: -3 * random.random(BOXES) for concept in sorted(query.concepts)}
    return Candidates(zeros, zeros, boxes, -random.random(BOXES), boxes), scores


def query_of(graph, strategy, trainable=lambda concept: True):
    return Query.of(graph, lambda composite: strategy, trainable)


@pytest.mark.parametrize("seed", range(8))
def test_a_tree_gets_the_largest_product_with_each_word_counted_once(seed):
    nodes = Node("person", ("tall",)), Node("horse"), Node("hat")
    graph = Graph(nodes, (Edge(0, "on", 1), Edge(1, "under", 0), Edge(2, "on", 0)))
    query = query_of(graph, "independent")
    candidates, scores = scene(query, seed)

    def product_at(rows):
        words = [scores[Concept(node.object)][row] for node, row in zip(nodes, rows, strict=True)]
        words.append(scores[Concept(attributes=("tall",))][rows[0]])
        boxes = candidates.boxes[list(rows)]
        pairs = [layout(e.predicate, boxes[e.subject], boxes[e.target], 0) for e in graph.edges]
        return sum(words) + sum(pairs) + candidates.log_prior[list(rows)].sum()

    allowed = [rows for rows in product(range(BOXES), repeat=3) if rows[0] not in rows[1:]]
    found = ground(query, candidates, scores, SPATIAL)
    assert tuple(found.rows) == max(allowed, key=product_at)
    assert found.score == pytest.approx(product_at(found.rows))


def test_a_phrase_without_examples_falls_back_on_its_parts():
    graph = Graph((Node("horse", ("green", "wild")),))
    query = query_of(graph, "joint", lambda concept: concept.attributes != ("green",))
    assert [term.strategy for term in query.terms] == ["independent", "joint"]


def test_a_photo_with_one_box_still_gets_an_answer():
    query = query_of(Graph((Node("dog"), Node("dog")), (Edge(0, "near", 1),)), "joint")
    candidates, scores = scene(query, 0)
    found = ground(query, candidates[:1], {c: own[:1] for c, own in scores.items()}, SPATIAL)
    assert found.rows.tolist() == [0, 0]
    assert -np.inf < found.score < -1000
