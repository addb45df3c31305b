"""Long work in detached processes, one job at a time. All their state is in files.

jobs/NUMBER/job.json      what was asked
jobs/NUMBER/status.json   where it is, or how it ended; only its worker writes this
jobs/NUMBER/alive.lock    held for as long as the worker lives
jobs/NUMBER/cancel        asks the worker to stop
jobs/NUMBER/log.txt       what the worker printed
"""

import json
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from composite_core.errors import CompositeError, InputError
from composite_core.sharing import mode
from composite_core.storage.atomic import read_json, write_json
from composite_core.storage.directories import create_directory
from composite_core.storage.failures import explaining_writes
from composite_core.storage.locks import holding, is_held
from composite_core.storage.places import studies_folder
from composite_core.storage.scratch import discard, sweep
from composite_core.study.store import Store, folder_of
from composite_core.study.workers.job_kinds import KINDS
from composite_core.study.workers.processes import start_module

MAX_JOBS = 8
"""Running and waiting together, over all studies."""
KEPT_JOBS = 50

State = Literal["waiting", "running", "stopping", "done", "failed", "cancelled", "interrupted"]


@dataclass(frozen=True)
class Status:
    """Times are seconds since the epoch. `expected_end` is the job's own estimate, if it gave one.

    `stage_started` is when the stage stood at `stage_from` steps.
    """

    state: State = "waiting"
    stage: str = "Starting"
    done: int = 0
    total: int = 1
    stage_from: int = 0
    stage_started: float = 0.0
    updated: float = 0.0
    expected_end: float | None = None
    result: Any = None
    error: str = ""

    @property
    def active(self) -> bool:
        return self.state in ("waiting", "running", "stopping")

    @property
    def fraction(self) -> float:
        """Of the present stage."""
        return min(self.done / max(self.total, 1), 1.0)

    @property
    def stage_seconds_left(self) -> float | None:
        """At the pace of the stage so far."""
        steps = self.done - self.stage_from
        if steps <= 0 or self.done >= self.total:
            return None
        return (self.updated - self.stage_started) / steps * (self.total - self.done)

    def seconds_left(self, now: float) -> float | None:
        """For the whole job. None without an estimate, or once that has proved too short."""
        if self.expected_end is None:
            return None
        left = self.expected_end - now
        return left if left > (self.stage_seconds_left or 0) else None


@dataclass(frozen=True)
class Job:
    """A job as it stood when it was read. Its `study` need not exist yet."""

    folder: Path
    kind: str
    study: str
    title: str
    arguments: dict[str, Any]
    status: Status

    @classmethod
    def read(cls, folder: Path) -> Job:
        status = _read_status(folder)
        alive = status.active and is_held(folder / "alive.lock")
        if status.active and not alive:
            status = _read_status(folder)  # The worker may have ended since.
        if status.active and (folder / "cancel").exists():
            status = replace(status, state="stopping" if alive else "cancelled")
        elif status.active and not alive:
            status = replace(status, state="interrupted")
        return cls(folder, status=status, **read_json(folder / "job.json"))

    @property
    def number(self) -> int:
        return int(self.folder.name)

    def cancel(self) -> None:
        mode.refuse_change()
        with suppress(FileNotFoundError), explaining_writes(self.folder):  # Dismissed meanwhile.
            (self.folder / "cancel").touch()

    def resume(self) -> Job:
        """Ask for the same again. Whatever the job had finished is in the cache."""
        job = start_job(self.kind, self.study, self.title, **self.arguments)
        self.dismiss()
        return job

    def dismiss(self) -> None:
        """Forget a job that has ended. What it made stays."""
        mode.refuse_change()
        if not self.status.active:
            with suppress(OSError):
                discard(self.folder)


def list_jobs(study: str | None = None) -> list[Job]:
    """The jobs of one study or of all, oldest first."""
    found = []
    for path in _jobs_folder().glob("[0-9]*/status.json"):
        # It may be dismissed meanwhile, or be one that a newer release wrote.
        with suppress(FileNotFoundError, TypeError, ValueError):
            found.append(Job.read(path.parent))
    own = (job for job in found if study is None or job.study.casefold() == study.casefold())
    return sorted(own, key=lambda job: job.number)


def start_job(kind: str, study: str, title: str, /, **arguments: Any) -> Job:
    """Queue a job of one of `KINDS`, with JSON arguments. An equal active job stands for it."""
    mode.refuse_change()
    if kind not in KINDS:
        raise InputError(f'There is no kind of job "{kind}". Choose from {", ".join(KINDS)}.')
    if (folder_of(study) / "study.json").exists():
        Store(study).check_changeable()
    arguments = json.loads(json.dumps(arguments))
    with explaining_writes(_jobs_folder()):
        create_directory(_jobs_folder())
    with holding(_jobs_folder() / "queue.lock"):
        sweep(_jobs_folder())
        jobs = list_jobs()
        active = [job for job in jobs if job.status.state in ("waiting", "running")]
        for job in active:
            if (job.kind, job.study, job.arguments) == (kind, study, arguments):
                return job
        if len(active) >= MAX_JOBS:
            raise InputError(
                f"At most {MAX_JOBS} jobs can run or wait at once. Let one finish, or cancel one."
            )
        for job in jobs[:-KEPT_JOBS]:
            job.dismiss()
        # The clock keeps a dismissed job's number from coming back.
        number = max([time.time_ns() // 1_000_000, *(job.number + 1 for job in jobs)])
        folder = _jobs_folder() / str(number)
        asked = {"kind": kind, "study": study, "title": title, "arguments": arguments}
        write_json(folder / "job.json", asked)
        _start_worker(folder)
        return Job.read(folder)


def _start_worker(folder: Path) -> None:
    """Returns once the worker holds its lock, which it shows by writing a status."""
    with explaining_writes(folder), (folder / "log.txt").open("wb") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = start_module("composite_core.study.workers.job_worker", str(folder), **streams)
    threading.Thread(target=process.wait, daemon=True).start()  # Leaves no zombie.
    while process.returncode is None and not (folder / "status.json").exists():
        time.sleep(0.02)
    if not (folder / "status.json").exists():
        raise CompositeError(f"The job could not start. {folder / 'log.txt'} says why.")


def _jobs_folder() -> Path:
    return studies_folder().with_name("jobs")


def _read_status(folder: Path) -> Status:
    try:
        return Status(**read_json(folder / "status.json"))
    except ValueError, PermissionError:  # Emptied by a power cut, or being replaced on Windows.
        return Status()
