"""Which attributes of a query should share a detector, judged from their examples alone.

After Rastegari, Diba, Parikh and Farhadi, "Multi-Attribute Queries: To Merge or Not to Merge?".
A component is a set of attributes that gets one detector; a combination covers a query with them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from composite_core.arrays import Floats, Mask
from composite_core.errors import InputError

EXACT_LIMIT = 9
"""The longest query for the exact search. Eight attributes and an object have 21,147 partitions."""

MIN_EXAMPLES = 4

Component = tuple[str, ...]
"""Attribute names, sorted."""
Partition = tuple[Component, ...]
"""Components that hold each attribute of a query once, sorted."""


@dataclass(frozen=True, eq=False)
class Summary:
    """All that mean distances need to know of a set: a pair is `scale * (1 - x . y)` apart.

    Its `count` examples are in `photos` different photos.
    """

    count: int
    photos: int
    mean: Floats
    scale: float = 1.0


Summaries = Callable[[Component], Summary]
"""Gives the summary of the examples that have all of a component's attributes."""


@dataclass(frozen=True)
class Merge:
    """Two components that could become one, which would have examples in so many `photos`."""

    first: Component
    second: Component
    photos: int
    gain: float

    @property
    def merged(self) -> Component:
        return join(self.first, self.second)


@dataclass(frozen=True)
class Step:
    """The components at one point of the greedy search, and every merge weighed, best first."""

    components: Partition
    candidates: tuple[Merge, ...]
    chosen: Merge | None


@dataclass(frozen=True)
class Combination:
    """A partition of a query. The objective is its learnability less a penalty per component."""

    components: Partition
    learnability: float
    objective: float


@dataclass(frozen=True)
class LemmaCase:
    """The gain with a third attribute after a merge, and what each part's was before."""

    merge: Merge
    third: str
    after: float
    before: tuple[float, float]

    @property
    def holds(self) -> bool:
        return self.after >= max(self.before)


def singles(query: Sequence[str]) -> Partition:
    """The partition that merges nothing."""
    if not query:
        raise InputError("The query is empty. Give at least one attribute.")
    if repeated := [name for name in query if query.count(name) > 1]:
        raise InputError(f'The query repeats "{repeated[0]}". Give each attribute once.')
    return tuple((name,) for name in sorted(query))


def join(first: Component, second: Component) -> Component:
    return tuple(sorted(first + second))


def summarize(rows: Floats | Mask, photos: int | None = None) -> Summary:
    """Summarize (n, width) in one pass: unit features for cosine distance, booleans for Hamming.

    A code is a unit vector too, once its bits are `+-1 / sqrt(width)`. Its Hamming distances
    are then its cosine distances times `width / 2`. By default each row is a photo of its own.
    """
    count, width = rows.shape
    photos = count if photos is None else photos
    mean = rows.sum(axis=0, dtype=float) / max(count, 1)
    if rows.dtype == bool:
        return Summary(count, photos, (2 * mean - 1) / np.sqrt(width), width / 2)
    return Summary(count, photos, mean)


def separation(first: Summary, second: Summary) -> float:
    """K: the mean distance from an example of one set to one of the other. 0 if one is empty."""
    if not (first.count and second.count):
        return 0.0
    return first.scale * max(0.0, 1 - float(first.mean @ second.mean))


def spread(summary: Summary) -> float:
    """D: the mean distance between two different examples of a set. 0 if it has no pair."""
    if summary.count < 2:
        return 0.0
    return separation(summary, summary) * summary.count / (summary.count - 1)


def merge_gain(first: Summary, second: Summary, merged: Summary) -> float:
    """G: how far the merged examples lie from each part's, less how far from one another."""
    return separation(merged, first) + separation(merged, second) - spread(merged)


def weigh_merge(summaries: Summaries, first: Component, second: Component) -> Merge:
    merged = summaries(join(first, second))
    gain = merge_gain(summaries(first), summaries(second), merged)
    return Merge(first, second, merged.photos, gain)


def learnability(components: Sequence[Component], summaries: Summaries) -> float:
    """L: high if components are compact, and far from each other and from their sub-components."""
    sets = [summaries(component) for component in components]
    between = 2 * sum(separation(*pair) for pair in combinations(sets, 2))
    from_parts = sum(
        separation(summaries(component), summaries(part))
        for component in components
        if len(component) > 1
        for part in combinations(component, len(component) - 1)
    )
    return between + from_parts - sum(map(spread, sets))


def merge_greedily(
    query: Sequence[str],
    weigh: Callable[[Component, Component], Merge],
    threshold: float = 0.0,
    min_examples: int = MIN_EXAMPLES,
) -> list[Step]:
    """Make the best merge with enough examples, for as long as its gain is above `threshold`.

    The last step chooses nothing, and its components are the answer. The published rule weighs
    by `weigh_merge` with a threshold of zero, which nearly every merge passes.
    """
    components = singles(query)
    steps = []
    while True:
        merges = [weigh(*pair) for pair in combinations(components, 2)]
        merges.sort(key=lambda merge: -merge.gain)
        allowed = (m for m in merges if m.gain > threshold and m.photos >= min_examples)
        chosen = next(allowed, None)
        steps.append(Step(components, tuple(merges), chosen))
        if chosen is None:
            return steps
        kept = set(components) - {chosen.first, chosen.second}
        components = tuple(sorted([*kept, chosen.merged]))


def partitions(query: Sequence[str]) -> list[Partition]:
    """Every way to divide a query of at most `EXACT_LIMIT` attributes into components."""
    if len(query) > EXACT_LIMIT:
        raise InputError(
            f"The query has {len(query)} attributes, and the exact search takes at most "
            f"{EXACT_LIMIT}. Drop some, or merge greedily."
        )
    return [tuple(sorted(found)) for found in _partitions(singles(query))]


def rank_combinations(
    query: Sequence[str],
    summaries: Summaries,
    penalty: float = 0.0,
    min_examples: int = MIN_EXAMPLES,
) -> list[Combination]:
    """The exact search: every partition whose merges have enough examples, best first."""
    found = []
    for components in partitions(query):
        if all(len(part) == 1 or summaries(part).photos >= min_examples for part in components):
            value = learnability(components, summaries)
            found.append(Combination(components, value, value - penalty * len(components)))
    return sorted(found, key=lambda combination: -combination.objective)


def check_lemma(
    query: Sequence[str], summaries: Summaries, min_examples: int = MIN_EXAMPLES
) -> list[LemmaCase]:
    """Test the published claim that a merge never lowers the gain with a third attribute.

    There is a case for each pair with a positive gain and each third attribute that leaves
    enough examples. The claim can fail, so no search here relies on it.
    """
    words = singles(query)
    cases = []
    for pair in combinations(words, 2):
        merge = weigh_merge(summaries, *pair)
        for third in (single for single in words if single not in pair):
            after = weigh_merge(summaries, merge.merged, third)
            if merge.gain > 0 and after.photos >= min_examples:
                first, second = (weigh_merge(summaries, part, third).gain for part in pair)
                cases.append(LemmaCase(merge, third[0], after.gain, (first, second)))
    return cases


def _partitions(words: Partition) -> Iterator[Partition]:
    if not words:
        yield ()
        return
    first = words[0]
    for others in _partitions(words[1:]):
        yield (first, *others)
        for index, component in enumerate(others):
            yield (first + component, *others[:index], *others[index + 1 :])
