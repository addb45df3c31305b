"""Reading a typed phrase or scene graph in a study's own words."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

from composite_core.datasets.checks.words import normal_word
from composite_core.datasets.labels import Labels
from composite_core.errors import InputError
from composite_core.localization.graphs import Edge, Graph, Node

MAX_WORDS = 400
MAX_CHARACTERS = 10_000
MAX_OBJECTS = 40
_FILLERS = {"a", "an", "the", "and", "is", "are"}
# What may follow what. "number" tells two objects of one kind apart, as in "person 2".
_NEXT = {
    "start": ("object", "attribute"),
    "attribute": ("object", "attribute"),
    "object": ("predicate", "number"),
    "number": ("predicate",),
    "predicate": ("object", "attribute"),
}
Reading = tuple[tuple[str, str], ...]


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(normal_word(text).replace(",", " ").split())


def _stem(token: str) -> str:
    """Lets "riding" find "ride", "sitting" "sit", and "wooden" "wood"."""
    stem = re.sub(r"(?<=\w{3})(ing|ed|en|es|s|e)$", "", token)
    return re.sub(r"(\w)\1$", r"\1", stem)


@dataclass(frozen=True)
class Vocabulary:
    objects: tuple[str, ...]
    attributes: tuple[str, ...]
    predicates: tuple[str, ...]

    @classmethod
    def of(cls, labels: Labels) -> Vocabulary:
        return cls(tuple(labels.objects), tuple(labels.attributes), tuple(labels.predicates))

    def parse(self, text: str) -> Graph:
        """Clauses are parted by semicolons. A name that comes again is the same object."""
        if len(text) > MAX_CHARACTERS or len(_tokens(text.replace(";", " "))) > MAX_WORDS:
            raise InputError(
                f"A query can have at most {MAX_WORDS} words and {MAX_CHARACTERS:,} characters."
            )
        text = "\n".join(map(normal_word, text.splitlines()))
        whole = self._read(_tokens(text)) if ";" in text else None  # A name may hold a semicolon.
        clauses = [tokens for tokens in map(_tokens, re.split("[;\n]", text)) if tokens]
        readings = [whole] if whole else [self._read(c) or self._complain(c) for c in clauses]
        graph = _assemble(readings)
        if not graph.nodes:
            raise InputError("The query is empty. Type a phrase in this study's words.")
        if len(graph.nodes) > MAX_OBJECTS:
            raise InputError(f"A scene graph can have at most {MAX_OBJECTS} objects.")
        if len(graph.nodes) > 1 and not all(node.object for node in graph.nodes):
            raise InputError(f'In "{text.strip()}", some attributes have no object after them.')
        return graph

    @cached_property
    def _terms(self) -> dict[tuple[str, tuple[str, ...]], tuple[str, int]]:
        """From a kind and tokens to the name and the cost of reading it so."""
        kinds = {"object": self.objects, "attribute": self.attributes, "predicate": self.predicates}
        names = [(kind, name) for kind, words in kinds.items() for name in words]
        # Where names share a stem, the shortest stands for it. A name as typed always wins.
        names.sort(key=lambda pair: -len(pair[1]))
        loose = {(kind, tuple(map(_stem, _tokens(name)))): (name, 11) for kind, name in names}
        return loose | {(kind, _tokens(name)): (name, 10) for kind, name in names}

    def _matches(self, kind: str, tokens: tuple[str, ...]) -> Iterable[tuple[int, str, int]]:
        """The names of a kind that these tokens start with: tokens used, name and cost."""
        if kind == "number" and tokens[0].isdecimal():
            yield 1, tokens[0], 10
        for used in range(1, min(len(tokens), self._longest) + 1):
            if term := self._terms.get((kind, tokens[:used])):
                yield used, *term
            elif term := self._terms.get((kind, tuple(map(_stem, tokens[:used])))):
                yield used, term[0], 11

    @cached_property
    def _longest(self) -> int:
        return max((len(tokens) for _, tokens in self._terms), default=0)

    def _read(self, tokens: tuple[str, ...]) -> Reading | None:
        """The cheapest reading: few, exact names, and an object at the end if that is possible."""

        @cache
        def best(position: int, after: str) -> tuple[int, Reading] | None:
            if position == len(tokens):
                return {"object": (0, ()), "number": (0, ()), "attribute": (15, ())}.get(after)
            options = []
            for kind in _NEXT[after]:
                for used, name, cost in self._matches(kind, tokens[position:]):
                    if rest := best(position + used, kind):
                        options.append((cost + rest[0], ((kind, name), *rest[1])))
            if tokens[position] in _FILLERS and (rest := best(position + 1, after)):
                options.append((12 + rest[0], rest[1]))
            return min(options, default=None)

        for position in range(len(tokens), 0, -1):  # From the end, so that recursion stays shallow.
            for after in _NEXT:
                best(position, after)
        found = best(0, "start")
        return found[1] if found else None

    def _complain(self, tokens: tuple[str, ...]) -> Reading:
        covered = {position for position, token in enumerate(tokens) if token in _FILLERS}
        for position in range(len(tokens)):
            for kind in _NEXT:
                for used, _, _ in self._matches(kind, tokens[position:]):
                    covered |= set(range(position, position + used))
        unknown = [token for position, token in enumerate(tokens) if position not in covered]
        if not unknown:
            raise InputError(
                f'"{" ".join(tokens)}" is not a phrase. Put attributes before their object, and '
                "a relation between two objects. Part several phrases with semicolons."
            )
        names = sorted({*self.objects, *self.attributes, *self.predicates})
        holding = [name for name in names if unknown[0] in _tokens(name)]
        nearest = holding[:5] or difflib.get_close_matches(unknown[0], names, 3, cutoff=0)
        listed = ", ".join(f'"{name}"' for name in nearest)
        raise InputError(f'This study has no word "{unknown[0]}". The nearest are {listed}.')


def _assemble(readings: Iterable[Reading]) -> Graph:
    attributes: dict[tuple[str, str], set[str]] = {}
    relations = []
    for reading in readings:
        waiting: set[str] = set()
        previous, predicate = None, ""
        for position, (kind, name) in enumerate(reading):
            if kind == "attribute":
                waiting.add(name)
            elif kind == "predicate":
                predicate = name
            elif kind == "object":
                after = reading[position + 1 : position + 2]
                node = name, next((word for role, word in after if role == "number"), "1")
                if node == previous:  # "person next to person" means two people.
                    node = name, "1" if node[1] == "2" else "2"
                attributes.setdefault(node, set()).update(waiting)
                if previous:
                    relations.append((previous, predicate, node))
                previous, waiting = node, set()
        if waiting:
            attributes.setdefault(("", "1"), set()).update(waiting)
    order = list(attributes)
    nodes = tuple(Node(name, tuple(sorted(words))) for (name, _), words in attributes.items())
    edges = (Edge(order.index(a), word, order.index(b)) for a, word, b in dict.fromkeys(relations))
    return Graph(nodes, tuple(edges))
