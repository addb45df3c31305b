"""The process behind a job: it waits for its turn, does the work and writes down where it is."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from composite_core.errors import CompositeError
from composite_core.storage.atomic import write_quickly
from composite_core.storage.locks import holding
from composite_core.storage.upkeep import using_cache
from composite_core.study.workers.job_kinds import KINDS
from composite_core.study.workers.jobs import Job, Status, list_jobs

POLL_SECONDS = 0.25
GRACE_SECONDS = 5
"""How long a cancelled job may take to clear away its scratch files."""


class StatusFile:
    def __init__(self, folder: Path) -> None:
        self.path, self.status = folder / "status.json", Status()
        self._written = 0.0

    def progress(self, stage: str, done: int, total: int) -> None:
        now, before = time.time(), self.status
        self.status = replace(before, stage=stage, done=done, total=total, updated=now)
        if stage != before.stage or done < before.done:
            self.write(stage_from=done, stage_started=now)
        elif done == total or now - self._written > POLL_SECONDS:
            self.write()

    def expect(self, seconds: float) -> None:
        self.write(expected_end=time.time() + seconds)

    def write(self, **changes: Any) -> None:
        self.status, self._written = replace(self.status, **changes), time.time()
        write_quickly(self.path, json.dumps(asdict(self.status)).encode())


def work(folder: Path) -> None:
    report = StatusFile(folder)
    report.write()
    try:
        threading.Thread(target=_stop_when_cancelled, args=(folder,), daemon=True).start()
        job = Job.read(folder)
        with using_cache():  # Also while it waits, since what it imports may be an upload.
            while any(other.status.active for other in list_jobs() if other.number < job.number):
                time.sleep(2 * POLL_SECONDS)
            report.write(state="running")
            result = KINDS[job.kind](job.study, report, **job.arguments)
        report.write(state="done", result=result)
    except KeyboardInterrupt:
        pass
    except CompositeError as error:
        report.write(state="failed", error=str(error))
    except Exception as error:
        traceback.print_exc()
        cause = f"{type(error).__name__}: {error}"
        report.write(state="failed", error=f"{cause}. The details are in {folder / 'log.txt'}.")


def _stop_when_cancelled(folder: Path) -> None:
    while not (folder / "cancel").exists():
        time.sleep(POLL_SECONDS)
    signal.raise_signal(signal.SIGINT)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # The parent may have ignored it.
    with holding(Path(sys.argv[1]) / "alive.lock"):
        work(Path(sys.argv[1]))
