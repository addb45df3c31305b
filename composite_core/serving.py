"""Starts the dashboard as a subprocess, so that the library never imports Streamlit."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

from composite_core.errors import InputError
from composite_core.sharing.addresses import get_local_host
from composite_core.sharing.audience import Audience, link
from composite_core.study.study import DEMO, Study

OPEN_BROWSER_FLAG = "--open-browser"
"""An argument of app.py. The server opens the browser, since it has the token."""
_USUAL_PORTS = range(8501, 8601)
_SECONDS_TO_STOP = 5


def serve(port: int | None, browser: bool, audience: Audience) -> int:
    """Serve until interrupted, and return the exit status."""
    own = get_local_host(audience.address)
    port = _free_port(audience.address, port, own)
    class_studies(audience)
    options = {
        "server.address": audience.address,
        "server.port": port,
        # Otherwise Streamlit may cover the page with offers that are meant for app developers.
        "server.headless": True,
        # Otherwise its greeting asks an outside service for this machine's address.
        "browser.serverAddress": audience.name or own,
        "browser.gatherUsageStats": False,
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    # -P keeps the working folder, which may hold any `pages` or `app.py`, off the import path.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(app_path()), *flags]
    if browser:
        command += ["--", OPEN_BROWSER_FLAG]
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with subprocess.Popen(command, env=os.environ | audience.environment) as server:
        try:
            return server.wait()
        except KeyboardInterrupt:
            _stop(server)
            return 0
        finally:
            signal.signal(signal.SIGTERM, previous)


def class_studies(audience: Audience) -> tuple[str, ...]:
    """What a class will see: only the demo, unless others were chosen. Each must have results."""
    if not audience.is_class:
        return ()
    names = audience.studies or (DEMO,)
    for name in names:
        study = Study(name)
        study.find_run()
        _check_photo_names(study)
        study.draw_photos()  # They could not be written later.
    return names


def app_path() -> Path:
    """A wheel carries the dashboard inside the package. A checkout has it beside the package."""
    package = Path(__file__).resolve().parent
    packed = package / "dashboard" / "app.py"
    return packed if packed.exists() else package.parent / "app.py"


def _check_photo_names(study: Study) -> None:
    """Visitors see each photo's id, in links and captions."""
    from composite_core.study.packs.copying import Folders

    if Folders.of(study.imported.images["id"]).numbers:
        raise InputError(
            f'The labels of "{study.name}" name photos by whole paths, which visitors would see. '
            f'Share a pack of it, which has none: composites pack "{study.name}" --to class.zip, '
            "and then composites import class.zip --name class"
        )


def _stop(server: subprocess.Popen[bytes]) -> None:
    server.terminate()
    try:
        server.wait(_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired, KeyboardInterrupt:
        server.kill()


def _free_port(address: str, wanted: int | None, own: str) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in [wanted] if wanted else _USUAL_PORTS:
        try:
            # Some systems let a wide binding share its port with a narrow one, which would win.
            for host in {address, own} if family == socket.AF_INET else {address}:
                socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = error.strerror.partition(" (while")[0] if error.strerror else error
        else:
            return port
    raise InputError(
        f"Port {port} of {address} cannot be used ({cause}). If the dashboard is already open, it "
        f"is at {link(own, port)}. Otherwise choose another port with --port."
    )
