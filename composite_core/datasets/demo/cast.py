"""Who appears, how often, in what looks and doing what."""

import math
from collections import Counter
from random import Random

from composite_core.composites import Composite

LOOKS: dict[str, tuple[str, ...]] = {
    "person": (
        "red 30, blue 34, green 4, yellow 3, white 14, black 15",
        "striped 22, spotted 3, 75",
        "old 20, 80",
        "muddy 12, 88",
    ),
    "horse": (
        "white 40, brown 35, yellow 19, red 6",
        "striped wild 18, spotted 42, 40",
        "muddy 15, 85",
    ),
    "dog": ("brown 35, white 30, black 29, blue 6", "spotted 35, striped 6, 59", "muddy 25, 75"),
    "cat": ("yellow 40, white 25, brown 20, black 15", "spotted wild 16, striped 46, 38"),
    "bicycle": ("red 40, blue 35, green 21, yellow 4", "metal 100"),
    "car": (
        "red metal 30, blue metal 28, yellow metal 18, green metal 8, black metal 12, "
        "brown wooden 4",
        "striped 20, spotted 10, 70",
        "old 25, 75",
        "muddy 25, 75",
    ),
    "boat": ("brown wooden 40, red metal 25, blue metal 25, green 10", "striped 25, 75"),
    "chair": ("brown wooden 45, red 20, green metal 28, blue 7", "spotted 20, 80"),
    "table": ("brown wooden 55, white metal 20, blue metal 15, red 10",),
    "tree": ("green 65, yellow 25, red 10",),
    "house": ("brown wooden 30, white 25, yellow 25, red 14, blue 6", "striped 6, 94"),
    "umbrella": ("red 30, blue 30, green 20, black 20", "striped 30, spotted 30, 40"),
    "hat": ("black 35, yellow 28, red 27, green 10", "striped 20, 80"),
    "kite": ("red 35, blue 35, yellow 30", "striped 35, spotted 30, 35"),
    "apple": ("red ripe 36, yellow 46, green 18",),
    "banana": ("yellow ripe 23, green 40, red 24, black 13",),
}
"""Decks of attributes with their weights. An object gets one card from each of its decks."""

ACTS = (
    "person 5, horse 10, dog 5, cat 9, bicycle 2, car 11, boat 11, chair 3, table 1, tree 7, "
    "house 10, umbrella 3, hat 2, kite 2, apple 6, banana 7, "
    "person/riding/horse 5, person/riding/bicycle 4, person/holding/umbrella 4, "
    "person/holding/kite 5, person/on/chair 2, person/in/boat 3, dog/on/chair 2, cat/on/chair 2, "
    "cat/on/table 1.5, apple/on/table 3, banana/on/table 3, dog/under/table 3, cat/under/table 0.7,"
    "person/next to/horse 2, person/next to/bicycle 1.5, dog/next to/chair 1.5, "
    "tree/next to/house 2"
)
"""What a scene is made of: lone objects and related pairs."""

HAT_SHARE = 0.3
"""Of the people in scenes that have room for one more object."""

PLANTED_JOINT = (
    Composite("horse", ("wild",)),
    Composite("cat", ("wild",)),
    Composite("banana", ("ripe",)),
)
"""The attribute's look on this object is an ordinary look of another.

A wild horse is striped and a wild cat spotted, while spotted horses and striped cats are tame.
A ripe banana is yellow, as an unripe apple is; a ripe apple is red, as an unripe banana may be.
"""
PLANTED_INDEPENDENT = (
    Composite("hat", ("green",)),
    Composite("car", ("green",)),
    Composite("horse", ("red",)),
)
"""Rare phrases whose attribute is common elsewhere, and looks the same on everything."""


def cards(deck: str) -> dict[str, float]:
    """The weight of each card of a deck such as "red 30, brown wooden 20, 50"."""
    entries = (entry.strip().rpartition(" ") for entry in deck.split(","))
    return {card: float(weight) for card, _, weight in entries}


class Dealer:
    """Deals looks so that any run of scenes holds each in its share, give or take one or two.

    Independent draws would let a phrase meant to have ten examples end up with three. Here the
    n-th card of a deck lies at n times an irrational step; different steps keep decks unrelated.
    """

    _STEPS = tuple(math.sqrt(square) % 1 for square in (2, 3, 7, 13))

    def __init__(self, rng: Random) -> None:
        self._turns = Counter({name: rng.randrange(10_000) for name in LOOKS})

    def look(self, name: str) -> tuple[str, ...]:
        self._turns[name] += 1
        words: list[str] = []
        for deck, step in zip(LOOKS[name], self._STEPS, strict=False):
            weights = cards(deck)
            depth = self._turns[name] * step % 1 * sum(weights.values())
            for card, weight in weights.items():
                depth -= weight
                if depth < 0:
                    words += card.split()
                    break
        return tuple(words)
