"""Packs for the web server, which has them made and opened in another process."""

from pathlib import Path

from composite_core.sharing.mode import refuse_change
from composite_core.storage import cache
from composite_core.study.study import Study
from composite_core.study.workers.background import call

LANE = "packs"


def make_pack(name: str) -> Path:
    """It lies in the cache, in place of the study's previous one."""
    refuse_change()
    return call(LANE, _make, name)


def open_pack(source: Path, name: str) -> None:
    refuse_change()
    call(LANE, Study.import_data, source, name)


def _make(name: str) -> Path:
    path = cache.entry("packs", cache.digest(name), ".zip")
    Study(name).pack(path)
    return path
