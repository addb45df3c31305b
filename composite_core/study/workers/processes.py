"""Starting a module of this library in a process of its own."""

import os
import subprocess
import sys
from typing import Any


def start_module(module: str, *arguments: str, **streams: Any) -> subprocess.Popen[bytes]:
    """It imports what this process would, and Ctrl+C in this terminal does not reach it."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        **streams,
    )
