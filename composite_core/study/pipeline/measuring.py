"""Scoring composites in validation and on the test split, and keeping their detections."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from composite_core.arrays import Arrays
from composite_core.composites import Composite
from composite_core.datasets.labels import UNKNOWN, YES
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.evaluation.judge import Judge, Measurement
from composite_core.evaluation.matching import best_overlap
from composite_core.parallel import even_chunks, in_threads
from composite_core.study.pipeline.calibration import BINS_ARRAY, bin_measurement
from composite_core.study.pipeline.measurements import Measurements
from composite_core.study.settings import SPLITS, Task
from composite_core.study.workspace import Workspace

HEAD = 50
PER_PHOTO = 3
TARGET_COLUMNS = [f"target_{name}" for name in BOX_COLUMNS]
_BATCH_CELLS = 2**19
"""Composites times photos. A batch of triplets reads every photo's tokens, so it is large."""
_OUTCOMES = pa.array(["wrong", "unknown", "right"])


def measure(
    workspace: Workspace,
    task: Task,
    composites: Sequence[Composite],
    strategies: Sequence[str],
    folder: Path,
) -> Measurements:
    """Score trained strategies on both splits, and write their detections into `folder`."""
    measured = Measurements([composite.key for composite in composites], strategies)
    position = {composite: row for row, composite in enumerate(composites)}
    judges = {split: workspace.judge(task, split) for split in SPLITS}
    image_ids = pa.array(workspace.dataset.images["id"])

    def one_batch(batch: Sequence[Composite]) -> tuple[list[tuple], pa.Table]:
        values, tables = [], []
        for split, judge in judges.items():
            kept = []
            for one in judge.measure(batch, strategies):
                scores = one.resampled | one.plain | {"instances": one.instances}
                cell = position[one.composite], strategies.index(one.strategy)
                values += [(f"{split}.{name}", cell, score) for name, score in scores.items()]
                if split == "validation":
                    values.append((BINS_ARRAY, cell, bin_measurement(one).ravel()))
                kept.append((one.composite.key, one.strategy, keep(one, judge)))
            tables.append(detection_table(kept, split, image_ids))
        return values, pa.concat_tables(tables)

    size = int(np.clip(_BATCH_CELLS // len(workspace.photos), 8, 64))
    batches = even_chunks(composites, size)
    writer, done = None, 0
    workspace.progress("Validating and testing", done, len(composites))
    for batch, (values, table) in zip(batches, in_threads(one_batch, batches), strict=True):
        for name, cell, score in values:
            measured.array(name, np.size(score))[cell] = score
        path = folder / "detections.parquet"
        writer = writer or pq.ParquetWriter(path, table.schema, compression="zstd")
        writer.write_table(table)
        done += len(batch)
        workspace.progress("Validating and testing", done, len(composites))
    if writer:
        writer.close()
    return measured


def keep(measurement: Measurement, judge: Judge, everything: bool = False) -> Arrays:
    """The detections worth keeping, as columns.

    They are the head of the ranking, every right one, and the best few of each photo that holds
    the composite. `rank` counts all detections with a known outcome, so precision stays exact.
    """
    ranking, truth = measurement.ranking, measurement.truth
    head = len(ranking.score) if everything else HEAD + 2 * measurement.instances
    holding = np.zeros(len(judge.images), bool)
    holding[truth.image[truth.known]] = True
    there = np.flatnonzero(holding[ranking.image])
    there = there[np.argsort(ranking.image[there], kind="stable")]
    images = ranking.image[there]
    kept = ranking.outcome == YES
    kept[:head] = kept[
        there[np.arange(len(there)) - np.searchsorted(images, images) < PER_PHOTO]
    ] = 1
    rows = np.flatnonzero(kept)
    boxes = judge.finder.candidates.boxes[ranking.rows[rows]]
    names = (BOX_COLUMNS + TARGET_COLUMNS)[: 4 * boxes.shape[1]]
    return {
        "image": ranking.image[rows],
        "rank": np.cumsum(ranking.outcome != UNKNOWN, dtype=np.int32)[rows],
        "in_head": rows < head,
        "log_score": ranking.score[rows],
        "outcome": ranking.outcome[rows],
        "overlap": best_overlap(ranking.image[rows], boxes, truth),
    } | dict(zip(names, boxes.reshape(len(rows), len(names)).T, strict=True))


def detection_table(
    kept: Sequence[tuple[str, str, Arrays]], split: str, image_ids: pa.Array
) -> pa.Table:
    """One table from the composite key, strategy and kept columns of several rankings."""
    keys, strategies, parts = zip(*kept, strict=True)
    owner = np.repeat(np.arange(len(parts)), [len(part["image"]) for part in parts])
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pa.table(
        {
            "composite": pa.array(keys).take(owner),
            "strategy": pa.array(strategies).take(owner),
            "split": pa.repeat(split, len(owner)),
            **columns,
            "image": image_ids.take(columns["image"]),
            "outcome": _OUTCOMES.take(columns["outcome"] + 1),
        }
    )
