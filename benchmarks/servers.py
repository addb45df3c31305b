"""Starts a dashboard on loopback, and authenticates with the link that it prints."""

import os
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from composite_core.sharing.addresses import LOOPBACK
from composite_core.sharing.audience import Audience
from composite_core.sharing.credentials import Credentials
from composite_core.storage.secret_key import get_secret_key

TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Server:
    """A running dashboard. `token` and the header `cookie` are empty if it has a password."""

    port: int
    token: str = ""
    cookie: str = ""

    @classmethod
    def from_output(cls, port: int, output: str) -> Self:
        """Exchange the token in the server's `output` for a cookie."""
        if not (match := re.search(r"token=(\w+)", output)):
            return cls(port)
        with closing(HTTPConnection(LOOPBACK, port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("GET", f"/?token={match[1]}")
            cookie = connection.getresponse().getheader("set-cookie", "")
        return cls(port, match[1], cookie.partition(";")[0])

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"


def build_owner_cookie() -> Any:
    """Return, in Playwright's format, the cookie of the private dashboards of COMPOSITES_HOME."""
    credentials = Credentials.from_secret_key(get_secret_key(), Audience())
    name, value = credentials.cookie_name, credentials.cookie_value
    return {"name": name, "value": value, "domain": LOOPBACK, "path": "/"}


def find_free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def start_dashboard(
    *options: str, port: int = 0, working_directory: Path | None = None, **environment: str
) -> Iterator[Server]:
    """Run `composites app` with `options` on loopback; by default, on a free port."""
    port = port or find_free_port()
    start = "from composite_core.cli import main; main()"
    command = [sys.executable, "-c", start, "app", "--no-browser", "--address", LOOPBACK]
    with subprocess.Popen(
        [*command, "--port", str(port), *options],
        cwd=working_directory,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        assert process.stdout
        # A full pipe would block the server.
        reader = threading.Thread(target=process.stdout.read, daemon=True)
        try:
            output = ""
            while "Ctrl+C" not in output:
                if not (line := process.stdout.readline()):
                    raise RuntimeError(f"The dashboard did not start. It printed: {output}")
                output += line
            reader.start()
            yield Server.from_output(port, output)
        finally:
            process.terminate()
            if reader.is_alive():
                reader.join()
