"""One piece of work per core, for code that releases the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context

from joblib import cpu_count
from threadpoolctl import threadpool_limits

_cores: ContextVar[int | None] = ContextVar("cores", default=None)


@contextmanager
def on_one_core() -> Iterator[None]:
    """For work that is one of many on its machine already."""
    token = _cores.set(1)
    try:
        yield
    finally:
        _cores.reset(token)


def in_threads[T, R](
    function: Callable[[T], R], items: Sequence[T], workers: int | None = None
) -> Iterator[R]:
    """Results in order, computed only a little ahead of the reader.

    BLAS is held to one thread meanwhile: whole pieces of work share cores better than each matrix
    product does.
    """
    if len(items) <= 1:
        yield from map(function, items)
        return
    workers = _cores.get() or workers or cpu_count()
    pending: deque[Future[R]] = deque()
    with threadpool_limits(1, user_api="blas"):
        pool = ThreadPoolExecutor(workers)
        try:
            for item in items:
                pending.append(pool.submit(copy_context().run, function, item))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def chunks[T](items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def even_chunks[T](items: Sequence[T], size: int) -> list[Sequence[T]]:
    """Chunks of at most `size`, as many as keep every core busy to the end."""
    rounds = -(-len(items) // (size * cpu_count()))
    return chunks(items, -(-len(items) // (rounds * cpu_count())))
