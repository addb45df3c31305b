"""A class opens maps that are not yet cached, all at once. Each visitor is one websocket."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode

import numpy as np
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.measuring import Ratio
from benchmarks.servers import Server, start_dashboard
from composite_core import Study
from composite_core.sharing.addresses import LOOPBACK
from composite_core.storage.places import cache_folder

_PATIENCE = 600


@dataclass(frozen=True)
class Visit:
    """`received` is all that the server sent, as text."""

    seconds: float
    errors: list[str]
    received: str


@dataclass(frozen=True)
class Crowd:
    """Waits are in seconds. `asked` counts different maps; `computed` includes those made ahead."""

    visitors: int
    alone: float
    median: float
    percentile_95: float
    errors: list[str]
    asked: int
    computed: int
    repeated: int


def measure(study: Study) -> list[Ratio]:
    found = crowd(study)
    note = (
        f"{len(found.errors)} errors; {found.asked} different maps asked for, {found.computed} "
        f"computed with those made ahead, {found.repeated} of them twice"
    )
    waits = {"median": found.median, "95th percentile": found.percentile_95}
    return [
        Ratio(
            f"{found.visitors} visitors' new maps, {name}",
            "one alone",
            wait,
            found.alone,
            "none",
            note,
        )
        for name, wait in waits.items()
    ]


def crowd(study: Study, visitors: int = 30, maps: int = 10) -> Crowd:
    """The lecturer has opened two maps before, so the server is warm, and UMAP is compiling."""
    keys = list(study.results().composites.nlargest(maps + 2, "examples").index)
    with TemporaryDirectory() as folder:
        cache = _without_maps(Path(folder))
        with shared(study, COMPOSITES_CACHE=str(cache)) as server:
            with tab(server) as lecturer:
                for _ in range(2):
                    alone = visit(lecturer, "composite", study=study.name, composite=keys.pop())
            together = threading.Barrier(visitors)

            def attend(number: int) -> Visit:
                with tab(server) as own:
                    together.wait(_PATIENCE)
                    key = keys[number % len(keys)]
                    return visit(own, "composite", study=study.name, composite=key)

            with _writes(cache / "maps") as writes, ThreadPoolExecutor(visitors) as pool:
                visits = list(pool.map(attend, range(visitors)))
    median, slow = np.percentile([one.seconds for one in visits], [50, 95]).tolist()
    errors = [error for one in visits for error in one.errors]
    errors += ["No map" for one in visits if "training examples" not in one.received]
    asked = min(len(keys), visitors)
    repeated = len(writes) - len({name for name, _ in writes})
    return Crowd(visitors, alone.seconds, median, slow, errors, asked, len(writes), repeated)


def tab(server: Server, **options: Any) -> ClientConnection:
    url = f"ws://{LOOPBACK}:{server.port}/_stcore/stream"
    options["additional_headers"] = {"Cookie": server.cookie}
    return connect(url, proxy=None, max_size=None, open_timeout=_PATIENCE, **options)


def visit(tab: ClientConnection, page: str, /, **parameters: str) -> Visit:
    """Ask for a page as a browser does, and read until its script has ended."""
    request, start = BackMsg(), time.perf_counter()
    request.rerun_script.page_name = page
    request.rerun_script.query_string = urlencode(parameters)
    tab.send(request.SerializeToString())
    frames, errors = [], []
    while True:
        frames.append(bytes(tab.recv(_PATIENCE, decode=False)))
        answer = ForwardMsg.FromString(frames[-1])
        element = answer.delta.new_element
        if element.HasField("exception") or element.alert.format == Alert.ERROR:
            errors.append(element.alert.body or element.exception.message)
        if answer.HasField("script_finished") and (
            answer.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        ):
            received = b"".join(frames).decode(errors="replace")
            return Visit(time.perf_counter() - start, errors, received)


def shared(study: Study, **environment: Any) -> AbstractContextManager[Server]:
    """`composites app --share` for this machine alone."""
    return start_dashboard("--share", "--study", study.name, **environment)


def _without_maps(folder: Path) -> Path:
    """A cache that has the usual one's features."""
    for kind in cache_folder().glob("*/"):
        if kind.name != "maps":
            (folder / kind.name).symlink_to(kind, target_is_directory=True)
    return folder


@contextmanager
def _writes(folder: Path) -> Iterator[set[tuple[str, int]]]:
    """Each file's name and number, for each write meanwhile: a file is replaced, never changed."""

    def files() -> set[tuple[str, int]]:
        return {(path.name, path.stat().st_ino) for path in folder.glob("[!.]*")}

    before, stop = files(), threading.Event()
    seen: set[tuple[str, int]] = set()

    def watch() -> None:
        while not stop.wait(0.02):
            seen.update(files() - before)

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            yield seen
        finally:
            stop.set()
        watching.result()
    seen.update(files() - before)
