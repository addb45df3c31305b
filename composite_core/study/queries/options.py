"""Queries' options and names. This imports nothing slow, since the command line reads it."""

from collections.abc import Sequence

DEFAULT_RULE = "learnt"
RULES = {
    "learnt": "Merges where validated queries predict a clear rise in AP.",
    "published": "Merges for as long as the gain K + K − D is positive.",
    "threshold": "Merges while that gain is above a threshold learnt on validated queries.",
    "exact": "Takes the most learnable of all combinations, less a learnt price per detector.",
}

QUERIES = 400
"""Of each kind, in the experiments."""
BITS = (16, 64, 256)


def combination_name(components: Sequence[Sequence[str]]) -> str:
    return " | ".join(" + ".join(component) for component in components)
