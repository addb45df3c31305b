import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import composite_core


@pytest.mark.parametrize("first_import", ["composite_core", "numba"])
def test_kernels_import_where_only_the_products_cache_is_writable(tmp_path, first_import):
    """A file in place of each directory makes it unwritable, even for root."""
    package = tmp_path / "composite_core"
    ignored = shutil.ignore_patterns("__pycache__", "*.zip")
    shutil.copytree(Path(composite_core.__file__).parent, package, ignore=ignored)
    (package / "evaluation" / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    variables = {"HOME": home, "XDG_CACHE_HOME": home, "COMPOSITES_CACHE": tmp_path / "cache"}
    environment = os.environ | variables
    environment.pop("NUMBA_CACHE_DIR")
    program = f"import {first_import}, composite_core.evaluation.precision"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment, check=True)
    assert list((tmp_path / "cache" / "numba").glob("evaluation_*"))
