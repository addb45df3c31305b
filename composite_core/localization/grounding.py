"""Grounding a scene graph: one box per object, so that the product of all factors is largest."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from composite_core.arrays import Floats, Ints
from composite_core.composites import STRATEGIES, Composite, Concept, Factors, Slot
from composite_core.detectors.spatial import SpatialTerms
from composite_core.features.candidates import Candidates
from composite_core.localization.graphs import Graph
from composite_core.localization.inference import best_assignment

SHORTLIST = 48
"""Boxes per object when a graph is grounded in many photos."""
_FORBIDDEN = np.float32(-1e4)


@dataclass(frozen=True)
class Term:
    """What one phrase says of one node, or of where two lie, by one strategy."""

    node: int
    composite: Composite
    strategy: str
    slot: Slot

    @property
    def factors(self) -> Factors:
        factors = STRATEGIES[self.strategy].factors(self.composite)
        return tuple(factor for factor in factors if factor.slot == self.slot)


@dataclass(frozen=True)
class Query:
    """A graph, with a strategy for each of its phrases. There is a layout for each edge."""

    graph: Graph
    terms: tuple[Term, ...]
    layouts: tuple[Term, ...]

    @classmethod
    def of(
        cls, graph: Graph, choose: Callable[[Composite], str], trainable: Callable[[Concept], bool]
    ) -> Query:
        """Where a strategy needs a detector that has too few examples, the parts stand in."""

        def terms() -> Iterator[Term]:
            for position, node in enumerate(graph.nodes):
                for word in node.attributes:
                    composite = Composite(node.object, (word,))
                    yield Term(position, composite, choose(composite), "first")
            for edge in graph.edges:
                triplet = graph.triplet(edge)
                yield Term(edge.subject, triplet, choose(triplet), "first")
                yield Term(edge.target, triplet, choose(triplet), "second")

        def usable(term: Term) -> Term:
            ready = term.factors and all(trainable(factor.concept) for factor in term.factors)
            return term if ready else replace(term, strategy="independent")

        triplets = [(edge.subject, graph.triplet(edge)) for edge in graph.edges]
        layouts = (Term(node, triplet, choose(triplet), "spatial") for node, triplet in triplets)
        return cls(graph, tuple(map(usable, terms())), tuple(map(usable, layouts)))

    def weights(self, node: int) -> dict[Concept, float]:
        """The power to which each concept's probability is raised on a node."""
        # "person wearing hat" and "person wearing shirt" say one thing of the person.
        sayings = defaultdict(list)
        for term in self.terms:
            if term.node == node:
                sayings[term.slot, term.composite.attributes, term.composite.predicate].append(term)
        weights: dict[Concept, float] = defaultdict(float)
        for terms in sayings.values():
            for factor in (factor for term in terms for factor in term.factors):
                names_object = factor.concept.object and not factor.concept.conditional
                sharing = len(terms) * (len(sayings) if names_object else 1)
                weights[factor.concept] += factor.weight / sharing
        return weights or {Concept(self.graph.nodes[node].object): 1.0}

    @property
    def concepts(self) -> set[Concept]:
        objects = {Concept(node.object) for node in self.graph.nodes}
        return objects | {factor.concept for term in self.terms for factor in term.factors}


@dataclass(frozen=True)
class Grounding:
    """A candidate row per node. The rest are log probabilities at those rows."""

    rows: Ints
    score: float
    objects: list[float]
    terms: list[float]
    relations: list[float]


def ground(
    query: Query,
    candidates: Candidates,
    scores: Mapping[Concept, Floats],
    spatial: SpatialTerms,
    shortlist: int | None = None,
) -> Grounding:
    """`candidates` are one photo's, and `scores` give each concept's log probability for them.

    An object's word counts once: where several phrases bring a detector that includes it, they
    share its weight. Related objects never share a box. With a `shortlist`, a node considers that
    many boxes only.
    """
    graph, boxes = query.graph, candidates.boxes
    unary = [
        candidates.log_prior
        + sum(w * scores[concept] for concept, w in query.weights(node).items())
        for node in range(len(graph.nodes))
    ]
    kept = [np.argsort(-score, kind="stable")[:shortlist] for score in unary]

    pairwise: dict[tuple[int, int], Floats] = {}
    fold = int(candidates.fold[0])
    layouts = []
    for edge, term in zip(graph.edges, query.layouts, strict=True):
        a, b = kept[edge.subject], kept[edge.target]
        layouts.append(spatial.log_probability(term.factors, boxes[a, None], boxes[b], fold))
        ends, potential = (edge.subject, edge.target), layouts[-1] + _FORBIDDEN * (a[:, None] == b)
        if edge.subject > edge.target:  # Relations between the same two objects make one edge.
            ends, potential = ends[::-1], potential.T
        pairwise[ends] = pairwise.get(ends, 0) + potential

    states, total = best_assignment(
        [u[rows] for u, rows in zip(unary, kept, strict=True)], pairwise
    )
    rows = np.array([rows[state] for rows, state in zip(kept, states, strict=True)])
    return Grounding(
        rows,
        total,
        [float(scores[Concept(n.object)][row]) for n, row in zip(graph.nodes, rows, strict=True)],
        [
            float(sum(f.weight * scores[f.concept][rows[term.node]] for f in term.factors))
            for term in query.terms
        ],
        [
            float(layout[states[edge.subject], states[edge.target]])
            for edge, layout in zip(graph.edges, layouts, strict=True)
        ],
    )
