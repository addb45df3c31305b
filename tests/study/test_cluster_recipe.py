"""The recipe in docs/cluster.md, with its scheduler and its worker bound to loopback."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import dask.config
import distributed  # noqa: F401  It registers its configuration defaults.
import pytest

from benchmarks.servers import find_free_port
from composite_core.errors import InputError
from composite_core.study.pipeline import cluster

RECIPE = (Path(__file__).parents[2] / "docs/cluster.md").read_text("utf-8")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix" or not shutil.which("openssl"), reason="Needs openssl"),
]


def create_configuration(directory):
    directory.mkdir()
    script = re.search(r"```sh\n(.*?)```", RECIPE, re.S)[1]
    subprocess.run(["sh", "-ec", script], cwd=directory, check=True, capture_output=True)
    return directory / "cluster/dask.yaml"


def build_command(role, port):
    command = re.search(rf"`(dask {role} .*?)`", RECIPE)[1]
    command = command.replace("HOST:8786", f"127.0.0.1:{port}").replace("auto", "1")
    port_options = ["--port", str(port)] if role == "scheduler" else []
    return [sys.executable, "-m", *command.split(), "--host", "127.0.0.1", *port_options]


def use_configuration(path):
    tls = dask.config.collect([str(path)], {})["distributed"]["comm"]["tls"]
    return dask.config.set({"distributed.comm.tls": dask.config.get("distributed.comm.tls") | tls})


def test_the_scheduler_accepts_only_clients_with_its_certificate(tmp_path, monkeypatch):
    configuration, port = create_configuration(tmp_path / "owner"), find_free_port()
    environment = os.environ | {"DASK_CONFIG": str(configuration)}
    with ExitStack() as stack:
        for role in ("scheduler", "worker"):
            process = subprocess.Popen(build_command(role, port), env=environment, cwd=tmp_path)
            stack.enter_context(process)
            stack.callback(process.terminate)
        monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 60)
        with (
            use_configuration(configuration),
            cluster._connect(f"tls://127.0.0.1:{port}") as client,
        ):
            assert client.submit(sum, [1, 2]).result(60) == 3
        monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 1)
        for scheme in ("tcp", "tls"):
            with pytest.raises(InputError, match="DASK_CONFIG"):
                cluster._connect(f"{scheme}://127.0.0.1:{port}")
        # It trusts the scheduler, so only the scheduler can reject the connection.
        with (
            use_configuration(create_configuration(tmp_path / "other")),
            dask.config.set(
                {"distributed.comm.tls.ca-file": str(configuration.parent / "cert.pem")}
            ),
            pytest.raises(InputError, match="DASK_CONFIG"),
        ):
            cluster._connect(f"tls://127.0.0.1:{port}")


def test_the_scheduler_does_not_start_without_the_configuration(tmp_path):
    command = build_command("scheduler", find_free_port())
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert process.returncode != 0 and "TLS" in process.stderr
