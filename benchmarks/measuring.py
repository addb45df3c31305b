"""What every benchmark returns, and how it is timed."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    """The seconds that some work takes us, beside those of what it is measured against.

    `peak` is our bytes of memory, where the work has a process to itself.
    """

    work: str
    against: str
    ours: float
    theirs: float
    target: str
    note: str = ""
    peak: int = 0


def seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The best of some timings, since other load on the machine only ever adds time."""
    return min(timeit.repeat(function, number=1, repeat=repeats))
