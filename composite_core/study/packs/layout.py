"""What a pack holds. It is a zip of a study's folder, without photos and with one folder more.

pack/pack.json            the format version, and the run that the rest belongs to
pack/previews/            a small copy of each photo
pack/KIND/vectors.*       features of the true regions, the relations or the whole photos
pack/rankings/            that run's rankings of boxes, for the analysis of errors
pack/opened.json          never in the zip: written by the machine that opens it
"""

import re
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from composite_core.storage.atomic import read_json, write_json
from composite_core.study.settings import TASKS

PACK_VERSION = 1
PREVIEW_SIDE = 400
MANIFEST = "pack/pack.json"
FEATURE_KINDS = ("regions", "relations", "photos")
RECORD_KEYS = (
    *("format_version", "created", "counts", "has_boxes", "synthetic", "settings", "format"),
    *("own_features", "words", "column_options"),
)
"""Of study.json. The others tell of the files that were imported, and where those lay."""

_NUMBER, _TASK = r"[1-9][0-9]{0,8}", "|".join(TASKS)
_RUN_TABLES = "composites|margins|statistics|terms|policies|detections"
STUDY_FILE = re.compile(
    "|".join(
        [
            r"study\.json",
            r"(dataset|pinned)/(images|regions|attributes|relations)\.parquet",
            r"(dataset|pinned)/(parents|families|statements)\.parquet",
            r"dataset/vectors\.(json|npy)",
            rf"edits/{_NUMBER}\.json",
            rf"runs/{_NUMBER}/run\.json",
            rf"runs/{_NUMBER}/({_TASK})/({_RUN_TABLES})\.parquet",
            rf"runs/{_NUMBER}/({_TASK})/measurements\.(json|safetensors)",
            r"predictions/\w([\w .-]{0,62}\w)?/(predictions\.json|scores\.parquet)",
            r"columns/(image|region)\.parquet",
            r"queries/experiments\.json",
        ]
    )
)
"""The files of a study that travel."""
PACK_FILE = re.compile(
    rf"{STUDY_FILE.pattern}|pack/pack\.json|pack/previews/[0-9a-f]{{16}}\.webp"
    rf"|pack/({'|'.join(FEATURE_KINDS)})/vectors\.(json|npy)"
    rf"|pack/rankings/({_TASK}|boxes|proposed)\.parquet"
)
"""All that a pack may hold."""


def is_pack(source: object) -> bool:
    """Whether this is the path of a zip that claims to be a pack."""
    if not isinstance(source, Path | str):
        return False
    try:
        with zipfile.ZipFile(Path(source).expanduser()) as archive:
            return MANIFEST in archive.namelist()
    except OSError, ValueError, RuntimeError, zipfile.BadZipFile:
        return False


@dataclass(frozen=True)
class Pack:
    """What a pack supplies to the one study that was opened from it, in that study's folder."""

    study_folder: Path

    @classmethod
    def of(cls, study_folder: Path) -> Pack | None:
        return cls(study_folder) if (study_folder / MANIFEST).exists() else None

    @property
    def folder(self) -> Path:
        return self.study_folder / "pack"

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return dict(read_json(self.study_folder / MANIFEST))

    @property
    def identity(self) -> str:
        """A digest of the zip. Whatever is computed from the pack is cached under it."""
        return str(self._opened["identity"])

    @property
    def ready_made(self) -> bool:
        """Whether it is our own demo, whose photos can be drawn again."""
        return bool(self._opened["ready_made"])

    def mark_opened(self, identity: str, ready_made: bool = False) -> None:
        write_json(self.folder / "opened.json", {"identity": identity, "ready_made": ready_made})

    def preview(self, digest: str) -> Path:
        return self.folder / "previews" / f"{digest[:16]}.webp"

    def rankings(self, name: str) -> Path:
        return self.folder / "rankings" / f"{name}.parquet"

    def lesson(self, name: str) -> Path:
        """Only the ready-made demo has these."""
        return self.folder / "lesson" / name

    @cached_property
    def _opened(self) -> dict[str, Any]:
        return dict(read_json(self.folder / "opened.json"))
