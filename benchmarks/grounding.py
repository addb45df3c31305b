"""Grounding a graph in a cached photo, as the number of its relations grows."""

from functools import partial

from benchmarks.measuring import Ratio, seconds
from composite_core import Study
from composite_core.localization.graphs import Edge, Graph, Node

RELATIONS = (9, 18, 36, 72)


def measure(study: Study) -> list[Ratio]:
    """Chains of different objects over all of a photo's proposals, each against the shortest."""
    searcher = study.searcher()
    objects, predicates = searcher.vocabulary.objects, searcher.vocabulary.predicates
    photo = study.dataset.images.query("split == 'test'")["id"].iloc[0]

    def time(relations: int) -> float:
        nodes = tuple(Node(objects[n % len(objects)]) for n in range(relations + 1))
        edges = tuple(Edge(n, predicates[n % len(predicates)], n + 1) for n in range(relations))
        return seconds(partial(searcher.ground_in, Graph(nodes, edges), photo), repeats=6)

    shortest, *others = RELATIONS
    base = time(shortest)
    return [
        Ratio(
            f"Grounding {count + 1} objects with {count} relations",
            f"{shortest + 1} objects with {shortest}",
            time(count),
            base,
            f"{count // shortest} times as long",
        )
        for count in others
    ]
