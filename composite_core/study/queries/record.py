"""The experiments' record, in the study's folder. It is read only while it is still true."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from composite_core.storage.atomic import read_json, write_json
from composite_core.storage.cache import digest
from composite_core.study.settings import Settings
from composite_core.study.workspace import Workspace

_FILE = Path("queries", "experiments.json")


def key_of(workspace: Workspace) -> str:
    """Return a digest of the labels and settings. Like a run, a record outlasts code changes."""
    settings = replace(workspace.settings, score=Settings.score)  # No experiment reads `score`.
    # The constants are part of the stored format. Changing one would hide every stored record.
    return digest(1, digest(2, [1, 1, 1, 1, 2], settings, workspace.dataset.digest))


def write_record(folder: Path, workspace: Workspace, record: dict[str, Any]) -> None:
    write_json(folder / _FILE, {"key": key_of(workspace), "record": record})


def read_record(folder: Path, workspace: Workspace) -> dict[str, Any] | None:
    """None if the experiments have not run with these labels and settings."""
    try:
        stored = read_json(folder / _FILE)
    except FileNotFoundError, ValueError:
        return None
    return dict(stored["record"]) if stored["key"] == key_of(workspace) else None
