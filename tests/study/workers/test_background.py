import os
import pickle
import subprocess
import sys
import time

import psutil
import pytest

from composite_core import CompositeError, Study
from composite_core.errors import InputError
from composite_core.study.workers.background import call, opened, submit
from composite_core.study.workers.processes import start_module


def test_a_lane_keeps_one_process_of_its_own():
    pid = call("first", os.getpid)
    assert call("first", os.getpid) == pid
    assert len({pid, os.getpid(), call("second", os.getpid)}) == 3


def test_a_lane_does_not_wait_for_another():
    pid = call("busy", os.getpid)
    slow = submit("busy", time.sleep, 600)
    assert submit("busy", time.sleep, 600) is slow
    assert call("first", abs, -3) == 3
    assert not slow.done()
    psutil.Process(pid).kill()


def test_errors_come_back_and_printing_does_no_harm():
    with pytest.raises(InputError, match='no study "absent"'):
        call("first", opened, "absent")
    assert call("first", os.write, 1, b"noise\n") == 6


def test_a_dead_worker_is_reported_and_replaced():
    pid = call("first", os.getpid)
    with pytest.raises(CompositeError, match="stopped"):
        call("first", os._exit, 1)
    assert call("first", os.getpid) != pid


def test_a_busy_worker_ends_when_its_parent_is_killed():
    script = (
        "import os, time; from composite_core.study.workers.background import call; "
        "print(call('a', os.getpid), flush=True); call('a', time.sleep, 600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        for _ in range(600):
            if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.1)
    worker.kill()
    pytest.fail("The worker outlived its parent")


def test_a_worker_ends_quietly_when_nobody_takes_its_answer():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with start_module("composite_core.study.workers.lane_worker", **pipes) as worker:
        worker.stdout.close()
        pickle.dump(pickle.dumps(({}, abs, (-1,))), worker.stdin)
        worker.stdin.flush()
        assert (worker.stderr.read(), worker.wait()) == (b"", 0)


def test_an_opened_study_is_kept_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    study = Study.demo("tiny", scenes=12)
    first = opened("tiny")
    assert opened("tiny") is first
    assert call("first", opened, "tiny").folder == study.folder
    study.save_settings(study.settings.changed(cost=2))
    assert opened("tiny") is not first


def test_a_full_lane_refuses_new_calls_but_shares_those_in_flight(monkeypatch):
    monkeypatch.setattr("composite_core.study.workers.background.MAX_WAITING", 2)
    pid = call("full", os.getpid)
    slow, quick = submit("full", time.sleep, 600), submit("full", abs, -1)
    with pytest.raises(CompositeError, match="busy"):
        submit("full", abs, -2)
    assert submit("full", time.sleep, 600) is slow
    psutil.Process(pid).kill()
    assert (quick.result(), call("full", abs, -2)) == (1, 2)
