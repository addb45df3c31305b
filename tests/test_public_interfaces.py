"""The product keeps to what its libraries document."""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
SOURCES = [ROOT / "app.py", *ROOT.glob("pages/**/*.py"), *ROOT.glob("composite_core/**/*.py")]


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (module + alias.name for alias in node.names)


def test_nothing_private_is_imported():
    names = {name for path in SOURCES for name in imported(path)}
    assert [name for name in names if re.search(r"(^|\.)_(?!_)", name)] == []
    streamlit = {".".join(name.split(".")[:2]) for name in names if name.startswith("streamlit")}
    assert streamlit == {"streamlit", "streamlit.typing"}


def test_every_streamlit_option_is_one_that_streamlit_lists(tmp_path):
    command = [sys.executable, "-m", "streamlit", "config", "show"]
    shown = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    listed = {
        f"{section}.{name}"
        for section, text in re.findall(r"^\[(\S+)\]$(.*?)(?=^\[|\Z)", shown, re.M | re.S)
        for name in re.findall(r"^(?:# )?(\w+) =", text, re.M)
    }
    ours = pd.json_normalize(tomllib.loads((ROOT / ".streamlit/config.toml").read_text("utf-8")))
    assert set(ours) - listed == set()


def test_nothing_is_kept_in_the_caches_that_any_visitor_can_have_streamlit_clear():
    assert [path for path in SOURCES if "st.cache_" in path.read_text("utf-8")] == []
