"""Where studies and the cache live."""

import os
import sys
from functools import cache
from pathlib import Path

import platformdirs

APPLICATION = "composite-explorer"


def studies_folder() -> Path:
    """Holds what the user would miss."""
    home = os.environ.get("COMPOSITES_HOME") or platformdirs.user_data_dir(APPLICATION)
    return Path(home).expanduser().resolve() / "studies"


def cache_folder() -> Path:
    """Holds what can be recomputed."""
    chosen = os.environ.get("COMPOSITES_CACHE")
    return _resolved(Path(chosen).expanduser().absolute()) if chosen else _usual_cache()


def configure_numba_cache() -> None:
    """Keep compiled kernels in the cache, unless NUMBA_CACHE_DIR is set.

    Numba fails on import of a kernel if it finds no writable directory. Child processes inherit
    the variable.
    """
    os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "numba"))
    if numba_config := sys.modules.get("numba.core.config"):
        numba_config.reload_config()


@cache
def _resolved(folder: Path) -> Path:
    """Remembered, since every entry of the cache asks."""
    return folder.resolve()


@cache
def _usual_cache() -> Path:
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / "pyproject.toml").exists():
        return checkout / "cache"
    return platformdirs.user_cache_path(APPLICATION)
