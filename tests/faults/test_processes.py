import os
import signal

import psutil
import pytest
from filelock import FileLock

from benchmarks import kills
from composite_core import Study
from composite_core.errors import InputError
from composite_core.storage.scratch import is_scratch
from composite_core.study.workers import jobs
from tests.faults import scenes

pytestmark = pytest.mark.slow

PAUSING = """
import signal, time
from composite_core.detectors import trainer
signal.signal(signal.SIGINT, signal.default_int_handler)
fit = trainer.calibrated
trainer.calibrated = lambda *arguments: time.sleep(1) or fit(*arguments)
"""


def read_until(process, stage):
    assert any(line.startswith(stage) for line in process.stderr)


def test_two_runs_of_one_study_take_turns_and_do_the_work_once(shop, command):
    with FileLock(shop.folder / "run.lock"):
        both = [command("run", "shop") for _ in range(2)]
        for process in both:
            read_until(process, "Waiting for another run of this study")
    reports = [process.communicate()[0] for process in both]
    assert [process.returncode for process in both] == [0, 0]
    assert reports[0] == reports[1]
    assert [run.number for run in shop.runs] == [1]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_says_how_to_go_on_and_leaves_nothing_behind(shop, command, tmp_path):
    process = command("run", "shop", first=PAUSING)
    read_until(process, "Training detectors")
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    message = process.stderr.read()
    assert process.wait() == 130
    assert message.strip() == (
        "Stopped. What was finished is kept. Give the same command again to go on."
    )
    assert not psutil.wait_procs(children, timeout=30)[1]
    assert not shop.runs and not any(map(is_scratch, tmp_path.rglob(".*")))
    assert shop.run().number == 1


def test_a_model_that_cannot_be_downloaded_gets_a_sentence(command, tmp_path, monkeypatch):
    study = scenes.study_of(scenes.draw(tmp_path / "photos"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name in ("HF_HOME", "HF_HUB_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / "no models"))
    process = command("run", study.name, "--preset", "default")
    message = process.communicate()[1]
    assert process.returncode == 2
    assert "could not be loaded from huggingface.co" in message
    assert "Traceback" not in message
    assert not study.runs and study.settings == scenes.SETTINGS


def test_a_full_queue_refuses_a_job_without_starting_a_process(shop, monkeypatch):
    with FileLock(shop.folder / "run.lock"):
        monkeypatch.setattr(jobs, "MAX_JOBS", 1)
        jobs.start_job("run", "shop", "First")
        monkeypatch.delattr(jobs, "start_module")
        with pytest.raises(InputError, match="At most 1 jobs"):
            jobs.start_job("run", "shop", "Second", sample=1)
        assert len(jobs.list_jobs()) == 1


def test_a_study_that_was_deleted_meanwhile_is_not_brought_back(shop):
    region = shop.dataset.regions.iloc[0]
    Study("shop").delete()
    for verb in (shop.run, lambda: kills.rename_one(shop, region)):
        with pytest.raises(InputError, match="There is no study"):
            verb()
    assert not list(shop.folder.parent.iterdir())
