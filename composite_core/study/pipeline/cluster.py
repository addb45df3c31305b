"""An executor that spreads shards over a Dask cluster, whose workers share our two folders."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from composite_core.errors import CompositeError, InputError
from composite_core.features.precision import PRECISION_VARIABLE, get_precision
from composite_core.parallel import on_one_core
from composite_core.storage.places import cache_folder, studies_folder
from composite_core.storage.references import set_cache_owner
from composite_core.storage.scratch import claiming
from composite_core.study.pipeline import shards
from composite_core.study.settings import Settings
from composite_core.study.store import folder_of
from composite_core.study.study import Study
from composite_core.study.workspace import Workspace

if TYPE_CHECKING:
    from distributed import Client

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_LOOKS = 0.2


@dataclass(frozen=True)
class _Site:
    """What a worker needs to open the same workspace. `marker` is this run's, in the cache."""

    home: Path
    marker: Path
    study: str
    settings: Settings
    edits: tuple[int, ...]
    precision: str


@contextmanager
def executor(
    address: str | None, study: str, settings: Settings, edits: tuple[int, ...]
) -> Iterator[shards.Executor]:
    """The cluster of the scheduler at that address; without one, this machine."""
    if address is None:
        yield shards.here
        return
    with claiming(cache_folder()) as marker, _connect(address) as client:
        marker.mkdir()
        site = _Site(studies_folder().parent, marker, study, settings, edits, get_precision())
        yield _Cluster(client, site)


def _connect(address: str) -> Client:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A cluster needs Dask: pip install "composite-explorer[cluster]"'
        ) from None
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise InputError(
            f'No Dask scheduler answers at "{address}" ({error}). Start one with TLS, as '
            "docs/cluster.md shows, and set DASK_CONFIG here as you did there."
        ) from None


@dataclass(frozen=True)
class _Cluster:
    client: Client
    site: _Site

    def __call__(
        self,
        workspace: Workspace,
        shard: shards.Shard,
        batches: Sequence[Sequence[Any]],
        stage: str,
    ) -> None:
        """If a worker dies, Dask gives its shards to the others."""
        from distributed import KilledWorker

        done, total = 0, sum(map(len, batches))
        try:
            pending = {*self._connected.map(_run, batches, shard=shard, site=self.site, pure=False)}
            while pending:
                working = self._connected.nthreads()
                workspace.progress(stage if working else "Waiting for a Dask worker", done, total)
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                finished = {future for future in pending if future.done()}
                done += sum(future.result() for future in finished)
                pending -= finished
        except (KilledWorker, OSError, CancelledError) as error:
            raise CompositeError(
                f"The cluster failed while {stage.lower()}: {error}. What was finished is kept, "
                "so look at the workers' logs and memory, and run again."
            ) from None
        if total:
            workspace.progress(stage, total, total)

    @property
    def _connected(self) -> Client:
        """A client that has lost its scheduler closes itself, and then fails in other ways."""
        if self.client.status == "closed":
            raise ConnectionError("its scheduler no longer answers")
        return self.client


def _run(batch: Sequence[Any], shard: shards.Shard, site: _Site) -> int:
    with on_one_core():
        workspace = _workspace(site)
        set_cache_owner(folder_of(site.study))
        shard(workspace, batch)
    return len(batch)


@lru_cache(maxsize=1)
def _workspace(site: _Site) -> Workspace:
    if not (site.marker.exists() and site.home.exists()):
        raise InputError(
            f"A Dask worker does not see {site.home} and {site.marker.parent}. Put these and "
            "the photos on storage that all machines have at the same path."
        )
    os.environ.update(COMPOSITES_HOME=str(site.home), COMPOSITES_CACHE=str(site.marker.parent))
    # The precision is part of cache keys, and a worker's hardware may default to another.
    os.environ[PRECISION_VARIABLE] = site.precision
    return Study(site.study).workspace(site.settings, edits=site.edits)
