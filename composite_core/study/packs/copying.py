"""A study's own files as a pack holds them: without any path of this machine."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from composite_core.datasets.tables import Dataset
from composite_core.storage.atomic import read_json, write_json
from composite_core.study.editing.applying import apply_changes
from composite_core.study.editing.log import EditLog
from composite_core.study.packs.layout import RECORD_KEYS, STUDY_FILE
from composite_core.study.pipeline.requests import fingerprint
from composite_core.study.queries.record import write_record
from composite_core.study.study import Study
from composite_core.study.workspace import Workspace

_ROOTED = r"(?:[\\/~]|[A-Za-z]:[\\/]|file:)"


@dataclass(frozen=True)
class Folders:
    """The folders that some paths lie in, each with a number to stand for it."""

    numbers: dict[str, int]

    @classmethod
    def of(cls, *columns: pd.Series) -> Folders:
        texts = pd.concat(columns)
        found = texts[texts.str.match(_ROOTED)].map(lambda text: _split(text)[0])
        return cls({folder: number for number, folder in enumerate(sorted({*found} - {""}), 1)})

    def hidden(self, value: Any) -> Any:
        """In text, or anywhere in a JSON value. The id of a pair joins two others."""
        if isinstance(value, dict):
            return {self.hidden(key): self.hidden(own) for key, own in value.items()}
        if isinstance(value, list):
            return [*map(self.hidden, value)]
        if not isinstance(value, str):
            return value
        return " > ".join(
            f"folder {self.numbers[folder]}/{name}" if folder in self.numbers else part
            for part in value.split(" > ")
            for folder, name in [_split(part)]
        )

    def hidden_in(self, table: pd.DataFrame) -> pd.DataFrame:
        for name in table.select_dtypes(["str", "category"]):
            column = table[name]
            table[name] = column.map({one: self.hidden(one) for one in column.dropna().unique()})
            table[name] = table[name].astype(column.dtype.name)
        if table.index.dtype == "str":
            table.index = table.index.map(self.hidden).astype("str")
        return table


def copy_study(study: Study, to: Path) -> Folders:
    """Where labels named their photos by whole paths, the ids change, in every file."""
    images = study.imported.images
    folders = Folders.of(images["id"], images["group"], images["path"])
    ids_stay = not Folders.of(images["id"]).numbers
    for source in sorted(study.folder.rglob("*.*")):
        name = source.relative_to(study.folder).as_posix()
        if not STUDY_FILE.fullmatch(name) or name.startswith("queries/"):
            continue
        target = to / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".json":
            write_json(target, folders.hidden(_without_notices(name, read_json(source))))
        elif source.suffix == ".parquet" and not (ids_stay and name.startswith("runs/")):
            table = pd.read_parquet(source)
            if source.name == "images.parquet":
                table["path"] = [*map(_photo_path, table["path"], table["digest"], strict=True)]
            folders.hidden_in(table).to_parquet(target, compression="zstd")
        else:
            shutil.copyfile(source, target)
    _follow_labels(study, to)
    return folders


def _split(path: str) -> tuple[str, str]:
    cut = max(path.rfind("/"), path.rfind("\\"))
    return path[: max(cut, 0)], path[cut + 1 :]


def _photo_path(path: str, digest: str) -> str:
    """Where the original would lie in the study. Its name stays, since other files may use it."""
    if not digest:
        return ""
    name = re.sub(r"^[. ]+|:", "_", PureWindowsPath(path).name) or "_"
    return path if path == f"photos/{name}" else f"photos/{digest[:16]}/{name}"


def _without_notices(name: str, record: dict[str, Any]) -> dict[str, Any]:
    """Notices quote the files that were imported."""
    if name == "study.json":
        kept = {key: record[key] for key in RECORD_KEYS if key in record}
        return kept | {"skipped": [], "changed": []}
    return record | {"skipped": []} if name.startswith("predictions/") else record


def _follow_labels(study: Study, to: Path) -> None:
    """Runs and experiments name their labels by a digest, which new ids change."""
    before, after = study.imported, Dataset.load(to / "dataset")
    for run in study.runs if before.digest != after.digest else ():
        path = to / run.folder.relative_to(study.folder) / "run.json"
        workspace, record = Workspace(after, run.settings), read_json(path)
        if record.get("imported") == before.digest:
            record["imported"] = after.digest
        if record["fingerprint"] == fingerprint(workspace, before):
            record["fingerprint"] = fingerprint(workspace)
        write_json(path, record)
    if experiments := study.query_experiments():
        changes = EditLog(to / "edits").changes(study.edits)
        today = apply_changes(after, changes) if changes else after
        write_record(to, Workspace(today, study.settings), experiments)
