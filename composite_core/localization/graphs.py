"""Scene graphs: objects with attributes, joined by relations."""

from dataclasses import dataclass

import numpy as np

from composite_core.arrays import Ints
from composite_core.composites import Composite
from composite_core.datasets.labels import Labels


@dataclass(frozen=True)
class Node:
    """`object` is empty where a query gives only attributes."""

    object: str
    attributes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edge:
    """The ends are positions among the graph's nodes."""

    subject: int
    predicate: str
    target: int


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()

    def triplet(self, edge: Edge) -> Composite:
        subject, target = self.nodes[edge.subject], self.nodes[edge.target]
        return Composite(subject.object, predicate=edge.predicate, target=target.object)

    @property
    def composite(self) -> Composite | None:
        """The graph as one composite: a single object, or a triplet without attributes."""
        if len(self.nodes) == 1:
            return Composite(self.nodes[0].object, self.nodes[0].attributes)
        plain = not any(node.attributes for node in self.nodes)
        if plain and len(self.nodes) == 2 and len(self.edges) == 1:
            return self.triplet(self.edges[0])
        return None

    @property
    def phrases(self) -> set[Composite]:
        """Its triplets and two-word composites, and the objects that are in none of them."""
        found = {self.triplet(edge) for edge in self.edges}
        found |= {Composite(n.object, (word,)) for n in self.nodes for word in n.attributes}
        named = {name for one in found for name in (one.object, one.target)}
        return found | {Composite(node.object) for node in self.nodes if node.object not in named}

    @property
    def names(self) -> list[str]:
        """Each node's object, numbered where the graph has several of one kind."""
        objects = [node.object for node in self.nodes]
        return [
            f"{name} {objects[: position + 1].count(name)}" if objects.count(name) > 1 else name
            for position, name in enumerate(objects)
        ]

    @property
    def text(self) -> str:
        """The graph as a user would type it."""
        names = self.names
        related = {end for edge in self.edges for end in (edge.subject, edge.target)}
        objects = [
            " ".join([*node.attributes, names[position]]).strip()
            for position, node in enumerate(self.nodes)
            if node.attributes or position not in related
        ]
        relations = [f"{names[e.subject]} {e.predicate} {names[e.target]}" for e in self.edges]
        return "; ".join(objects + relations)


def labelled_graphs(labels: Labels, images: Ints) -> dict[int, tuple[Graph, Ints]]:
    """Each image's own graph, with the region of each node. An image without objects has none."""
    wanted = np.isin(labels.image, images) & ~labels.ignored
    words: dict[int, list[str]] = {region: [] for region in np.flatnonzero(wanted).tolist()}
    for word, regions in labels.attributes.items():
        for region in regions[wanted[regions]].tolist():
            words[region].append(word)
    members: dict[int, list[int]] = {}
    for region in words:
        members.setdefault(int(labels.image[region]), []).append(region)
    edges: dict[int, list[Edge]] = {image: [] for image in members}
    for predicate, relations in labels.predicates.items():
        pairs = labels.pairs[relations]
        for subject, target in pairs[wanted[pairs].all(axis=1)].tolist():
            image = int(labels.image[subject])
            own = members[image]
            edges[image].append(Edge(own.index(subject), predicate, own.index(target)))
    names = labels.dataset.regions["object"].to_numpy(object)
    return {
        image: (
            Graph(tuple(Node(names[r], tuple(words[r])) for r in own), tuple(edges[image])),
            np.array(own),
        )
        for image, own in members.items()
    }
