"""MATLAB files. A damaged one can crash SciPy's reader, so that runs in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from composite_core.datasets.formats.files import parsing

_READER = """
import json, sys, numpy, scipy.io
path, name = sys.argv[1:]
values = scipy.io.loadmat(path, variable_names=[name], simplify_cells=True)[name]
json.dump(numpy.asarray(values).tolist(), sys.stdout)
"""


def read_variable(path: Path, name: str, kind: type) -> NDArray[Any]:
    with parsing(path, f"a MATLAB file with the variable {name}"):
        command = [sys.executable, "-P", "-c", _READER, str(path), name]
        child = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if child.returncode:
            raise ValueError(child.stderr.strip().rpartition("\n")[2] or "it is damaged")
        return np.asarray(json.loads(child.stdout), kind)
