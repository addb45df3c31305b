"""The words of a query, and the concept that a set of them stands for."""

import difflib
from collections.abc import Collection, Sequence

from composite_core.composites import Concept
from composite_core.datasets.labels import Labels
from composite_core.errors import InputError
from composite_core.selection.merging import EXACT_LIMIT, Component

MAX_ATTRIBUTES = EXACT_LIMIT - 1
_OBJECT = " (object)"


def read_query(labels: Labels, attributes: Sequence[str], object: str = "") -> Component:
    """The query's words, sorted. An object is one more word, which can merge like any other."""
    typed = [name for name in attributes if name.strip()]
    if not 2 <= len(typed) <= MAX_ATTRIBUTES:
        found = {0: "is empty", 1: "has one attribute"}.get(len(typed))
        raise InputError(
            f"The query {found or f'has {len(typed)} attributes'}. "
            f"Give 2 to {MAX_ATTRIBUTES} attributes."
        )
    words = [_known(name, labels.attributes, "attribute") for name in typed]
    if repeated := [word for word in words if words.count(word) > 1]:
        raise InputError(f'The query repeats "{repeated[0]}". Give each attribute once.')
    if object.strip():
        words.append(_known(object, labels.objects, "object") + _OBJECT)
    return tuple(sorted(words))


def concept_of(labels: Labels, component: Component) -> Concept:
    objects = (word.removesuffix(_OBJECT) for word in component if word not in labels.attributes)
    attributes = tuple(word for word in component if word in labels.attributes)
    return Concept(next(objects, ""), attributes)


def _known(typed: str, names: Collection[str], kind: str) -> str:
    if typed in names:
        return typed
    plain = " ".join(typed.casefold().split())
    if match := next((name for name in names if name.casefold() == plain), None):
        return match
    if not names:
        raise InputError(f"This study has no {kind}s to ask for. Import labels that have some.")
    nearest = ", ".join(f'"{name}"' for name in difflib.get_close_matches(plain, names, 3, 0))
    raise InputError(f'This study has no {kind} "{typed}". The nearest are {nearest}.')
