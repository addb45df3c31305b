"""Composites, the concepts that detectors learn, and the strategies that join the two."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import quote, unquote

Role = Literal["box", "subject", "target", "union", "spatial"]
Slot = Literal["first", "second", "union", "spatial"]


@dataclass(frozen=True, order=True)
class Concept:
    """What one detector learns.

    With the role `box` it is an object, some attributes, or both. `subject` and `target` are an
    object at one end of a predicate ("person riding", "riding horse"). `union` is the box around
    a whole triplet, and `spatial` is where the two boxes of a predicate or a triplet lie. A
    conditional concept is learnt among regions of its own object only.
    """

    object: str = ""
    attributes: tuple[str, ...] = ()
    predicate: str = ""
    target: str = ""
    role: Role = "box"
    conditional: bool = False

    @property
    def phrase(self) -> str:
        words = [*self.attributes, self.object, self.predicate, self.target]
        if self.role == "target":
            words = [self.predicate, self.object]
        text = " ".join(word for word in words if word)
        return f"{text}, given {self.object}" if self.conditional else text


@dataclass(frozen=True, order=True)
class Composite:
    """A phrase: attributes and an object, or the triplet `object predicate target`."""

    object: str = ""
    attributes: tuple[str, ...] = ()
    predicate: str = ""
    target: str = ""

    @property
    def is_triplet(self) -> bool:
        return bool(self.predicate)

    @property
    def phrase(self) -> str:
        return self.whole.phrase

    @property
    def key(self) -> str:
        """Names the composite in tables and URLs. Unlike the phrase, it is never ambiguous."""
        attributes = ",".join(quote(word, safe=" ") for word in self.attributes)
        others = (quote(word, safe=" ") for word in (self.object, self.predicate, self.target))
        return ":".join([attributes, *others]).rstrip(":")

    @classmethod
    def from_key(cls, key: str) -> Composite:
        attributes, *others = [*key.split(":"), "", "", ""][:4]
        words = tuple(unquote(word) for word in attributes.split(",") if word)
        return cls(unquote(others[0]), words, unquote(others[1]), unquote(others[2]))

    @property
    def whole(self) -> Concept:
        """The concept whose examples are the composite's own."""
        role: Role = "union" if self.is_triplet else "box"
        return Concept(self.object, self.attributes, self.predicate, self.target, role)

    @property
    def parts(self) -> dict[str, Concept]:
        """The sets of examples that describe a two-word composite or a triplet, by part name."""
        if not self.is_triplet:
            return {
                "object": Concept(self.object),
                "attribute": Concept(attributes=self.attributes),
                "joint": self.whole,
            }
        return {
            "subject": Concept(self.object),
            "predicate": Concept(predicate=self.predicate, role="union"),
            "object": Concept(self.target),
            "joint_subject": Concept(self.object, predicate=self.predicate, role="subject"),
            "joint_object": Concept(self.target, predicate=self.predicate, role="target"),
            "joint": self.whole,
        }


@dataclass(frozen=True)
class Factor:
    """One term of a score: a concept's probability on one slot, raised to a weight."""

    concept: Concept
    slot: Slot = "first"
    weight: float = 1.0


Factors = tuple[Factor, ...]


@dataclass(frozen=True)
class Strategy:
    """Says which concepts score which box, and with what weights."""

    name: str
    description: str
    factors: Callable[[Composite], Factors]

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")


def _independent(composite: Composite) -> Factors:
    if composite.is_triplet:
        return (
            Factor(Concept(composite.object)),
            Factor(Concept(composite.target), "second"),
            Factor(Concept(predicate=composite.predicate, role="spatial"), "spatial"),
        )
    attributes = [Concept(attributes=(word,)) for word in composite.attributes]
    words = [Concept(composite.object), *attributes] if composite.object else attributes
    return tuple(Factor(concept) for concept in words)


def _joint_subject(composite: Composite) -> Factors:
    _, second, spatial = _independent(composite)
    return Factor(composite.parts["joint_subject"]), second, spatial


def _joint_object(composite: Composite) -> Factors:
    first, _, spatial = _independent(composite)
    return first, Factor(composite.parts["joint_object"], "second"), spatial


def _joint(composite: Composite) -> Factors:
    if composite.is_triplet:
        return _joint_subject(composite)[0], *_joint_object(composite)[1:]
    return (Factor(composite.whole),)


def _conditional(composite: Composite) -> Factors:
    given = [
        Factor(replace(factor.concept, conditional=True), factor.slot)
        for factor in _joint(composite)
        if factor.slot != "spatial"
    ]
    if composite.is_triplet:
        given.append(Factor(replace(composite.whole, role="spatial"), "spatial"))
    return *(factor for factor in _independent(composite) if factor.concept.object), *given


def _blend(independent: float) -> Callable[[Composite], Factors]:
    """A weighted mean of log probabilities; joint and conditional share the remaining weight."""
    rest = (1 - independent) / 2

    def factors(composite: Composite) -> Factors:
        weights: dict[tuple[Concept, Slot], float] = defaultdict(float)
        for share, part in ((independent, _independent), (rest, _joint), (rest, _conditional)):
            for factor in part(composite):
                weights[factor.concept, factor.slot] += share * factor.weight
        return tuple(Factor(concept, slot, weight) for (concept, slot), weight in weights.items())

    return factors


STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        Strategy("independent", "One detector per word, multiplied.", _independent),
        Strategy("joint", "Detectors trained on the phrase itself.", _joint),
        Strategy("joint_subject", "The subject is learnt with its predicate.", _joint_subject),
        Strategy("joint_object", "The object is learnt with its predicate.", _joint_object),
        Strategy(
            "union_box",
            "One detector on the box around both objects.",
            lambda composite: (Factor(composite.whole, "union"),),
        ),
        Strategy("conditional", "The object, then the rest within that object.", _conditional),
        Strategy("blend", "Independent, joint and conditional in equal parts.", _blend(1 / 3)),
        Strategy("light_blend", "A blend that is two thirds independent.", _blend(2 / 3)),
    )
}
_TRIPLETS_ONLY = ("joint_subject", "joint_object", "union_box")


def strategy_names(triplets: bool) -> list[str]:
    return [name for name in STRATEGIES if triplets or name not in _TRIPLETS_ONLY]
