import shutil
import subprocess
import sys
from dataclasses import asdict

import psutil
import pytest
from filelock import FileLock

from benchmarks import kills
from composite_core import Study
from composite_core.errors import InputError
from composite_core.study.workers import jobs
from composite_core.study.workers.jobs import Job, Status, list_jobs, start_job
from tests.jobs import ended, until

pytestmark = pytest.mark.slow


def blocked(job):
    return until(job, lambda status: status.stage.startswith("Waiting for another run"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    yield tmp_path
    for job in list_jobs():
        job.cancel()
        ended(job)


@pytest.fixture
def study(small_demo, home):
    shutil.copytree(small_demo.folder, home / "studies" / "copy")
    return Study("copy")


@pytest.fixture
def lock(study):
    """While it is held, a run of the study stays alive and gets nowhere."""
    with FileLock(study.folder / "run.lock") as held:
        yield held


def test_a_killed_job_is_interrupted_and_resumes(study, lock):
    key, settings = study.results().composites.index[0], asdict(study.settings.changed(cost=2))
    job = blocked(start_job("run", "copy", "Training", only=[key], settings=settings))
    assert job.status.state == "running"
    (worker,) = [p for p in psutil.Process().children() if str(job.folder) in p.cmdline()]
    worker.kill()
    job = ended(job)
    assert job.status.state == "interrupted"
    lock.release()
    resumed = ended(job.resume())
    assert (resumed.status.state, resumed.status.result) == ("done", {"run": 2})
    assert resumed.status.expected_end
    assert study.find_run(2).record["measured"]["object_attribute"] == [key]
    assert [one.number for one in list_jobs("copy")] == [resumed.number]


def test_jobs_take_turns_and_can_be_cancelled(study, lock, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_JOBS", 2)
    first = blocked(start_job("run", "copy", "First", sample=1))
    second = start_job("run", "absent", "Second")
    assert start_job("run", "copy", "First again", sample=1).number == first.number
    with pytest.raises(InputError, match="At most 2 jobs"):
        start_job("run", "copy", "Third", sample=3)
    assert Job.read(second.folder).status.state == "waiting"
    first.cancel()
    assert ended(first).status.state == "cancelled"
    assert 'There is no study "absent"' in ended(second).status.error
    assert len(study.runs) == 1


def test_a_job_outlives_the_process_that_started_it(lock):
    script = "from composite_core.study.workers import jobs; jobs.start_job('run', 'copy', 'Run')"
    subprocess.run([sys.executable, "-c", script], check=True)
    (job,) = list_jobs()
    assert blocked(job).status.state == "running"


def test_a_cancelled_job_leaves_no_half_made_study(home):
    kills.write_source(home / "source", 4000)
    job = start_job("build", "new", "Importing", **kills.source_options(home / "source"))
    job = until(job, lambda status: status.stage == "Checking photos")
    job.cancel()
    assert ended(job).status.state == "cancelled"
    assert not list((home / "studies").iterdir())


def test_an_unexpected_failure_points_to_its_log(study):
    job = ended(start_job("run", "copy", "Running", no_such_option=1))
    assert job.status.state == "failed"
    assert str(job.folder / "log.txt") in job.status.error
    assert "Traceback" in (job.folder / "log.txt").read_text()


@pytest.mark.parametrize(("kind", "name"), [("dance", "copy"), ("run", "../up")])
def test_a_bad_request_starts_nothing(home, kind, name):
    with pytest.raises(InputError):
        start_job(kind, name, "Bad")
    assert not list_jobs()


def test_time_left_follows_the_pace_and_drops_an_estimate_that_proved_short():
    status = Status(done=30, total=110, stage_from=10, stage_started=5, updated=15, expected_end=99)
    assert status.stage_seconds_left == 40
    assert status.seconds_left(now=15) == 84
    assert status.seconds_left(now=70) is None
