"""How long work tells its caller where it is."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Sized

Progress = Callable[[str, int, int], None]
"""Called with the stage in plain words, the steps done and the steps in all."""


def silent(stage: str, done: int, total: int) -> None:
    """Report to nobody."""


def track[T](items: Collection[T], stage: str, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting before the first and after each."""
    if len(items):
        progress(stage, 0, len(items))
    for done, item in enumerate(items, start=1):
        yield item
        progress(stage, done, len(items))


def finish(
    batches: Sequence[Sized], work: Iterable[object], stage: str, progress: Progress
) -> None:
    """Go through `work`, which yields once for each batch, and report the items that are done."""
    done, total = 0, sum(map(len, batches))
    if total:
        progress(stage, done, total)
    for batch, _ in zip(batches, work, strict=True):
        done += len(batch)
        progress(stage, done, total)
