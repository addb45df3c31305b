import time

import pytest

from composite_core.study.workers.jobs import Job


def until(job, condition):
    for _ in range(6000):
        job = Job.read(job.folder)
        if condition(job.status):
            return job
        time.sleep(0.05)
    pytest.fail(f"The job is stuck at {job.status}")


def ended(job):
    return until(job, lambda status: not status.active)
