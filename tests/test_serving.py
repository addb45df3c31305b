import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from benchmarks.servers import Server
from benchmarks.visitors import tab, visit
from composite_core.serving import app_path
from tests.copies import copy_of

START = [sys.executable, "-c", "from composite_core.cli import main; main()", "app", "--no-browser"]


@pytest.mark.parametrize("options", [[], ["--share"]])
def test_a_port_in_use_gets_a_sentence(composites, options):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, said = composites("app", "--no-browser", "--port", port, *options)
    assert status == 2 and f"Port {port} " in said and "--port" in said


def test_a_class_cannot_be_shown_a_study_that_is_not_there(composites):
    status, _, said = composites("app", "--no-browser", "--share", "--study", "absent")
    assert status == 2 and 'no study "absent"' in said


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
@pytest.mark.parametrize("launcher", ["composites", "streamlit"])
def test_it_listens_on_this_machine_only_and_leaves_nothing(launcher, tmp_path, small_demo):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = {
        "composites": [*START, "--port", str(port)],
        "streamlit": [
            *(sys.executable, "-m", "streamlit", "run", app_path()),
            *("--server.headless=1", f"--server.port={port}"),
        ],
    }[launcher]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with psutil.Popen(command, cwd=tmp_path, start_new_session=True, **streams) as server:
        try:
            output = next(line for line in server.stdout if "token=" in line)
            with tab(Server.from_output(port, output)) as own:
                assert "Upload a zip" in visit(own, "data", study="demo").received
                assert not visit(own, "errors", study="demo").errors
                family = [server, *server.children(recursive=True)]
                commands = [" ".join(process.cmdline()) for process in family]
                sockets = [one for process in family for one in process.net_connections()]
                # A terminal sends it to the whole group, while the tab is still open.
                os.killpg(server.pid, signal.SIGINT)
                said = server.stdout.read()
        finally:
            if server.poll() is None:
                server.terminate()
    assert {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert any("lane_worker" in one for one in commands)
    assert "Traceback" not in said
    assert launcher == "streamlit" or "The dashboard has stopped." in said
    _, alive = psutil.wait_procs(family, timeout=20)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_class_is_not_shown_photos_that_are_named_by_their_paths(composites, small_demo):
    study = copy_of(small_demo)
    images = study.imported.images
    images.assign(id=images["path"]).to_parquet(study.tables / "images.parquet")
    status, _, said = composites(
        "app", "--no-browser", "--share", "--address", "127.0.0.1", "--study", study.name
    )
    assert status == 2 and "whole paths" in said


def test_a_prompted_password_reaches_the_server_but_not_its_command_line(composites, monkeypatch):
    started = {}

    def start(command, env):
        started.update(command=command, env=env)
        raise OSError("Not started")

    monkeypatch.setattr("typer.prompt", lambda *_, **__: "sesame")
    monkeypatch.setattr("composite_core.serving.subprocess.Popen", start)
    handler = signal.getsignal(signal.SIGTERM)
    composites("app", "--no-browser", "--ask-password")
    signal.signal(signal.SIGTERM, handler)
    assert started["env"]["COMPOSITES_PASSWORD"] == "sesame"
    assert "sesame" not in " ".join(started["command"])
