"""Kill a job's worker, and then the server that started it, at random moments.

The server is a process that makes the dashboard's calls: it starts the job and edits labels. The
study is a zip of tiny photos with their own features, so that one kill takes seconds.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle, pairwise
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import psutil
from PIL import Image

from composite_core import CompositeError, Study
from composite_core.composites import Composite
from composite_core.storage.scratch import is_scratch
from composite_core.study.editing.log import Edit
from composite_core.study.workers.jobs import Job, list_jobs, start_job
from composite_core.study.workers.processes import start_module

NAME = "killed"
JOBS = {"import": "build", "run": "run", "edit": "run", "addition": "add"}
"""What is going on at a kill, and the kind of its job."""
CHECKS = ("opens", "edits kept", "interrupted", "same results", "nothing left")
_PATIENCE_SECONDS = 300


def series(kills: int = 50, seed: int = 0) -> dict[str, int]:
    """The number of `kills`, how many of them passed each of `CHECKS`, and the edits confirmed.

    A kill that comes after its job has ended is `late`, and is made again.
    """
    random, counts = Random(seed), Counter(dict.fromkeys(("kills", "late", *CHECKS), 0))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for part in ("build", "add"):
            write_source(folder / part, 120 if part == "build" else 40)
        calm = {kind: _undisturbed(folder, kind) for kind in dict.fromkeys(JOBS.values())}
        for _, during in zip(range(kills), cycle(JOBS)):
            stages, results = calm[JOBS[during]]
            own = [one for one in stages if JOBS[during] == "run" or one not in calm["run"][0]]
            while not (passed := _kill(folder, during, stages, own, results, random)):
                counts["late"] += 1
            counts.update(passed, kills=1)
    return dict(counts)


def write_source(folder: Path, photos: int) -> None:
    """photos.zip, with its labels, and features.npz."""
    random = np.random.default_rng(photos)
    (inside := folder / "photos").mkdir(parents=True)
    names = [f"{folder.name}-{number}.png" for number in range(photos)]
    for name in names:
        Image.fromarray(random.integers(256, size=(8, 8), dtype=np.uint8)).save(inside / name)
    kind, colour = random.integers(3, size=(2, photos))
    words = {"object": np.take(["cup", "hat", "pen"], kind)}
    words["attributes"] = np.take(["red", "blue", "green"], colour)
    pd.DataFrame({"image": names, **words}).to_csv(inside / "labels.csv", index=False)
    features = random.normal(size=(photos, 24)) + 2 * (np.eye(24)[kind] + np.eye(24)[3 + colour])
    np.savez(folder / "features.npz", ids=names, features=features)
    shutil.make_archive(str(inside), "zip", inside)


def source_options(folder: Path) -> dict[str, Any]:
    return {"source": str(folder / "photos.zip"), "features": str(folder / "features.npz")}


def results_of(study: Study) -> pd.DataFrame:
    results = study.results()
    return results.margins.drop(columns="run").join(results.composites.add_suffix(" of all"))


def rename_one(study: Study, region: Any) -> Edit:
    """Edit a row of the regions, as the Errors page would."""
    row = {"region": region.id, "item": region.id, "composite": Composite(region.object).key}
    return study.edit("rename", pd.DataFrame([row]), "mug")


def _undisturbed(folder: Path, kind: str) -> tuple[dict[str, float], pd.DataFrame]:
    """The seconds that each stage of the job takes, and its results."""
    with _fresh_places(folder, kind):
        began: dict[str, float] = {}
        for job in _watch(_start(folder, kind)):
            began.setdefault(job.status.stage, time.monotonic())
        seconds = [end - start for start, end in pairwise([*began.values(), time.monotonic()])]
        return dict(zip(began, seconds, strict=True)), results_of(Study(NAME))


def _kill(
    folder: Path,
    during: str,
    stages: dict[str, float],
    targets: list[str],
    results: pd.DataFrame,
    random: Random,
) -> dict[str, int]:
    """Nothing, if the job ended first."""
    stage = random.choice(targets)
    reached = [*stages][[*stages].index(stage) :]
    with _fresh_places(folder, JOBS[during]) as places:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with start_module("benchmarks.kills", str(folder), during, **pipes) as server:
            assert server.stdin and server.stdout
            try:
                server.stdout.readline()
                processes = psutil.Process(server.pid).children(recursive=True)
                next((job for job in _watch(*list_jobs()) if job.status.stage in reached), None)
                time.sleep(random.uniform(0, stages[stage]))
                for process in processes:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                os.write(server.stdin.fileno(), b"\n")
                confirmed = server.stdout.readline()
                time.sleep(random.uniform(0, 0.2))
            finally:
                server.kill()
            confirmed += server.stdout.read()
        *_, job = _watch(*list_jobs())
        if job.status.state == "done":
            return {}
        return _check(job, [*map(int, confirmed.split())], results, places)


def _check(job: Job, confirmed: list[int], results: pd.DataFrame, places: Path) -> dict[str, int]:
    passed = {"edits confirmed": len(confirmed), "interrupted": job.status.state == "interrupted"}
    with suppress(CompositeError):
        studies = [Study(name) for name in Study.names()]
        passed["opens"] = all(len(study.dataset.regions) for study in studies) and bool(
            studies or job.kind == "build"
        )
        kept = {edit.number for study in studies for edit in study.log.entries}
        passed["edits kept"] = kept >= set(confirmed)
        for study in studies:
            while study.edits:
                study.undo()
        *_, job = _watch(job.resume())
        passed["same results"] = job.status.state == "done" and results.equals(
            results_of(Study(NAME))
        )
        # A small file in the cache waits for the next eviction, and a new lock for a minute.
        left = [*(places / "studies").rglob(".*"), *(places / "cache").glob("[ru]*/.*")]
        passed["nothing left"] = not any(is_scratch(p) and p.suffix != ".lock" for p in left)
    return {name: int(value) for name, value in passed.items()}


@contextmanager
def _fresh_places(folder: Path, kind: str) -> Iterator[Path]:
    """With an empty cache, and the study if the job needs one."""
    places = Path(tempfile.mkdtemp(dir=folder))
    with mock.patch.dict(
        os.environ, COMPOSITES_HOME=str(places), COMPOSITES_CACHE=str(places / "cache")
    ):
        if kind != "build":
            Study.import_data(name=NAME, **source_options(folder / "build"))
        yield places


def _start(folder: Path, kind: str) -> Job:
    return start_job(kind, NAME, kind, **({} if kind == "run" else source_options(folder / kind)))


def _watch(job: Job) -> Iterator[Job]:
    """The job as it stands, again and again until it has ended."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (job := Job.read(job.folder)).status.active:
        if time.monotonic() > deadline:
            job.cancel()
            raise TimeoutError(f"The job is stuck at {job.status}")
        yield job
        time.sleep(0.005)
    yield job


def _serve(folder: Path, during: str) -> None:
    """Start the job. Once told that its worker is dead, edit labels and confirm each edit."""
    _start(folder, JOBS[during])
    print(flush=True)
    sys.stdin.readline()
    if during != "edit":
        print(flush=True)
        sys.stdin.readline()
        return
    study = Study(NAME)
    for region in cycle(study.dataset.regions.itertuples()):
        print(rename_one(study, region).number, flush=True)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), sys.argv[2])
