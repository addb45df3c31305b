"""Where networks run, and at what precision."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import torch

from composite_core.features.precision import get_precision
from composite_core.parallel import in_threads


@cache
def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def get_dtype() -> torch.dtype:
    return torch.bfloat16 if get_precision() == "bfloat16" else torch.float32


def on_device[T, R](
    function: Callable[[T], R], items: Sequence[T], workers: int | None = None
) -> Iterator[R]:
    """Results in order. Each core takes whole items, so that decoding overlaps the network."""
    if device().type == "mps" or len(items) <= 1:  # Apple's backend is not thread-safe.
        yield from map(function, items)
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield from in_threads(function, items, workers)
    finally:
        torch.set_num_threads(threads)
