"""What must hold of an unpacked pack before it becomes a study. A breach raises ValueError."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from composite_core.composites import STRATEGIES
from composite_core.datasets.archives import FREE_BYTES, MAX_GROWTH
from composite_core.datasets.images import read_image
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import BOX_COLUMNS, TEST_FOLD, Dataset
from composite_core.datasets.vectors import Vectors
from composite_core.detectors.phrase_calibration import CalibrationPrior
from composite_core.storage.atomic import read_json, write_json
from composite_core.study.editing.applying import apply_changes
from composite_core.study.editing.log import EditLog
from composite_core.study.packs.layout import FEATURE_KINDS, PREVIEW_SIDE, RECORD_KEYS, Pack
from composite_core.study.pipeline.measurements import Measurements
from composite_core.study.runs import CALIBRATION_COLUMNS, Results, Run
from composite_core.study.settings import TASKS, Settings

_PHOTO_PATH = r"(photos/([0-9a-f]{16}/)?[^/\\:\x00. ][^/\\:\x00]{0,254})?"
_BACKBONE = r"(timm/)?\w[\w.-]*"
"""timm takes a name with a colon for a place to load from."""
_RUN_KEYS = {"fingerprint", "request", "seconds", "grounding"}
_BATCH_ROWS = 1024
_CELL_BYTES = 4


def check_pack(pack: Pack, size: int) -> None:
    """`size` is that of the zip."""
    folder = pack.study_folder
    files = sum(path.is_file() for path in folder.rglob("*"))
    _need(files == pack.manifest["files"], "files were added or taken out")
    _check_tables(folder, FREE_BYTES + MAX_GROWTH * size)
    dataset = _checked_dataset(folder / "dataset")
    if (folder / "pinned").exists():
        _checked_dataset(folder / "pinned")
    _check_record(folder / "study.json", dataset)
    log = EditLog(folder / "edits")
    Labels(apply_changes(dataset, [change for edit in log.active for change in edit.changes]))
    runs = {int(path.name): Run(path) for path in folder.glob("runs/*")}
    for run in runs.values():
        _check_run(run, runs, log)
    _need(pack.manifest["run"] in runs, "its run is missing")
    _need({"features", "cut_rankings"} <= pack.manifest.keys(), "its record is cut short")
    _check_settings(pack.manifest["settings"])
    for path in folder.glob("predictions/*"):
        _need(read_json(path / "predictions.json")["task"] in TASKS, "it names an unknown task")
        pq.read_schema(path / "scores.parquet")
    for kind in FEATURE_KINDS:
        _check_vectors(Vectors.load(pack.folder / kind))
    _check_rankings(pack, len(dataset.images))
    for digest in {*dataset.images["digest"]} - {""}:
        _need(max(read_image(pack.preview(digest)).size) <= PREVIEW_SIDE, "a photo is too large")


def _need(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _check_tables(folder: Path, room: int) -> None:
    """Parquet is compressed again inside the zip, so each is read through, a little at a time."""
    for path in folder.rglob("*.parquet"):
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                room -= max(batch.nbytes, len(batch) * batch.num_columns * _CELL_BYTES)
                _need(room >= 0, f"its tables unpack to over {MAX_GROWTH} times its size")


def _checked_dataset(folder: Path) -> Dataset:
    dataset = Dataset.load(folder)
    images = dataset.images
    _need(images.notna().all(axis=None), "a photo's row has gaps")
    _need(images["path"].str.fullmatch(_PHOTO_PATH).all(), "a photo lies outside the study")
    digest = "([0-9a-f]{64})" + "?" * bool(dataset.vectors)
    _need(images["digest"].str.fullmatch(digest).all(), "a photo has no digest")
    _need(images["id"].is_unique and dataset.regions["id"].is_unique, "an id is used twice")
    _need(images["fold"].between(0, TEST_FOLD).all(), "a photo is in no fold")
    _need(dataset.regions["image"].isin(images["id"]).all(), "a box is in no photo")
    _need(np.isfinite(dataset.boxes).all(), "a box is no number")
    _check_vectors(dataset.vectors)
    _need(not dataset.vectors or dataset.vectors.describe in ("images", "regions"), "odd vectors")
    return dataset


def _check_vectors(vectors: Vectors | None) -> None:
    if vectors:
        # Mapped, so that a header cannot claim more memory than the file has bytes.
        assert isinstance(vectors.source, Path)
        matrix = np.load(vectors.source, mmap_mode="r")
        fits = matrix.ndim == 2 and len(matrix) == len(vectors.ids) and vectors.ids.is_unique
        _need(fits and matrix.dtype.kind == "f", "its features do not fit their ids")
        _need(np.isfinite(matrix).all(), "a feature is no number")


def _check_record(path: Path, dataset: Dataset) -> None:
    """What can be told from the tables is not taken from the record."""
    record = read_json(path)
    _check_settings(record["settings"])
    datetime.fromisoformat(record["created"])
    told = {
        "counts": dataset.counts,
        "has_boxes": dataset.has_boxes,
        "own_features": bool(dataset.vectors),
        "synthetic": bool(record["synthetic"]),
        "imported": dataset.digest,
        "format": "pack",
        "skipped": [],
        "changed": [],
    }
    write_json(path, {key: record[key] for key in RECORD_KEYS if key in record} | told)


def _check_settings(settings: dict[str, Any]) -> None:
    backbone = Settings(**settings).backbone
    _need(re.fullmatch(_BACKBONE, backbone), f'"{backbone[:80]}" is not the name of a backbone')


def _check_run(run: Run, runs: dict[int, Run], log: EditLog) -> None:
    record = run.record
    _check_settings(record["settings"])
    datetime.fromisoformat(record["created"])
    _need(record.keys() >= _RUN_KEYS, "a run's record is cut short")
    log.changes(run.edits)
    tasks = {*run.tasks, *record["measured"]}
    _need(run.tasks and tasks <= TASKS.keys(), "it names an unknown task")
    for results in map(run.results, run.tasks):
        name, margins = results.task.name, results.margins
        _need({*results.summary["strategies"]} <= STRATEGIES.keys(), "it names an unknown strategy")
        _need(pd.api.types.is_integer_dtype(margins["run"]), "a run has no number")
        for number in margins["run"].dropna().unique():
            _need(number in runs, f"run {number} is missing")
            pq.read_schema(runs[number].folder / name / "detections.parquet")
        for table in (results.composites, results.statistics, results.terms):
            _need(table.index.isin(margins.index.levels[0]).all(), "a run's tables disagree")
        if record["measured"][name]:
            Measurements.load(results.folder)
        if run.is_calibrated:
            _check_calibrations(results)


def _check_calibrations(results: Results) -> None:
    parameters = results.margins.dropna(subset="run")[CALIBRATION_COLUMNS].to_numpy(float)
    is_valid = np.isfinite(parameters).all() and (parameters[:, 0] > 0).all()
    _need(is_valid, "a calibration is not finite, or its slope is not positive")
    for stored in results.run.record["calibration_priors"][results.task.name].values():
        prior = CalibrationPrior(**stored)
        is_valid = np.shape(prior.mean) == (2,) and np.shape(prior.covariance) == (2, 2)
        is_valid = is_valid and (np.linalg.eigvalsh(prior.covariance) > 0).all()
        _need(is_valid, "a calibration prior is not a Gaussian in two dimensions")


def _check_rankings(pack: Pack, images: int) -> None:
    for task in (task for task in TASKS.values() if pack.rankings(task.name).exists()):
        boxes, table = (pd.read_parquet(pack.rankings(name)) for name in ("boxes", task.name))
        pd.read_parquet(pack.rankings("proposed"), columns=["region"])
        rows, counts = np.concatenate([[0], *table["rows"]]), table["log_score"].map(len)
        fits = (
            task.localize
            and boxes["image"].between(0, images - 1).all()
            and np.isfinite(boxes[BOX_COLUMNS].to_numpy(float)).all()
            and 0 <= rows.min() <= rows.max() < len(boxes)
            and (table["rows"].map(len) == counts * (1 + task.triplets)).all()
            and not table.duplicated(["composite", "strategy", "split"]).any()
        )
        _need(fits, "its rankings do not fit its photos")
