"""Short calls that need slow or fragile libraries, run outside the web server.

Each lane has one long-lived process, which takes its calls in order. Neither standard pool fits:
`multiprocessing` would rerun the page that Streamlit puts in `__main__`, and loky restarts a worker
whose memory has grown, which is what a warm one's does.
"""

import pickle
import queue
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache
from typing import Any

from composite_core.errors import CompositeError
from composite_core.sharing import mode
from composite_core.storage.places import cache_folder, studies_folder
from composite_core.storage.references import set_cache_owner
from composite_core.study.store import folder_of
from composite_core.study.study import Study
from composite_core.study.workers.processes import start_module

MAX_WAITING = 100
"""Different calls in one lane at once."""
_READ_AFRESH = ("runs", "run", "edits", "predictions", "columns")
_lanes: dict[str, _Lane] = {}
_lock = threading.Lock()


def submit[T](lane: str, function: Callable[..., T], *args: Any) -> Future[T]:
    """Run a module-level function in the lane's process. Equal calls in flight share a future."""
    places = {
        "COMPOSITES_HOME": str(studies_folder().parent),
        "COMPOSITES_CACHE": str(cache_folder()),
    }
    request = pickle.dumps((places, mode.get_shared_studies(), function, args))
    with _lock:
        if lane not in _lanes:
            _lanes[lane] = _Lane()
        return _lanes[lane].submit(request)


def call[T](lane: str, function: Callable[..., T], *args: Any) -> T:
    """`submit`, and wait for the result."""
    return submit(lane, function, *args).result()


def waiting(lane: str) -> int:
    """How many calls the lane has yet to answer."""
    with _lock:
        return _lanes[lane].waiting if lane in _lanes else 0


def opened(name: str) -> Study:
    """The study, with its workspaces kept warm until its imported labels or settings change.

    The cache entries that the calling thread uses from now on are attributed to it.
    """
    set_cache_owner(folder_of(name))
    # Files are written by renaming, which dates their folder.
    stamp = []
    for entry in sorted(folder_of(name).glob("[!.]*")):
        if entry.stem not in _READ_AFRESH:
            with suppress(FileNotFoundError):
                stamp.append((entry, entry.stat().st_mtime_ns))
    return _opened(name, (mode.get_shared_studies(), *stamp))


@lru_cache(maxsize=3)
def _opened(name: str, stamp: tuple[Any, ...]) -> Study:
    return Study(name)


class _Lane:
    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._in_flight: dict[bytes, Future[Any]] = {}
        self._process: subprocess.Popen[bytes] | None = None
        threading.Thread(target=self._serve, daemon=True).start()

    @property
    def waiting(self) -> int:
        return len(self._in_flight)

    def submit(self, request: bytes) -> Future[Any]:
        if request not in self._in_flight:
            if self.waiting >= MAX_WAITING:
                raise CompositeError(
                    f"The server is busy: {MAX_WAITING} requests are waiting. Try again shortly."
                )
            self._in_flight[request] = Future()
            # Callers share the future, so none of them may cancel it.
            self._in_flight[request].set_running_or_notify_cancel()
            self._queue.put(request)
        return self._in_flight[request]

    def _serve(self) -> None:
        while True:
            self._answer(self._queue.get())

    def _answer(self, request: bytes) -> None:
        try:
            succeeded, value = pickle.loads(self._exchange(request))
        except Exception as error:
            succeeded, value = False, error
        with _lock:
            future = self._in_flight.pop(request)
        (future.set_result if succeeded else future.set_exception)(value)

    def _exchange(self, request: bytes) -> bytes:
        if self._process is None or self._process.poll() is not None:
            self._process = start_module(
                "composite_core.study.workers.lane_worker",
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        process = self._process
        assert process.stdin and process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return bytes(pickle.load(process.stdout))
        except EOFError, OSError, pickle.UnpicklingError:
            process.kill()
            with suppress(OSError), process:
                pass
            raise CompositeError(
                "The background process stopped, perhaps for lack of memory. Try again."
            ) from None
