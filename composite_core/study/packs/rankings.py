"""A run's rankings of boxes, kept so that its errors can be analysed without its proposals.

TASK.parquet       composite, strategy, split; `rows` of the boxes, slot by slot; `log_score`
boxes.parquet      image (a position), x1, y1, x2, y2
proposed.parquet   region (a position in that run): those that some proposal fits
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from composite_core.arrays import Floats, Mask
from composite_core.composites import Composite
from composite_core.datasets.tables import BOX_COLUMNS
from composite_core.evaluation.outcomes import Detections, Diagnosis, diagnose_boxes
from composite_core.parallel import in_threads
from composite_core.progress import Progress, track
from composite_core.study.analysis.models import OwnModel
from composite_core.study.analysis.rows import EXTRA_DEPTH
from composite_core.study.analysis.view import offered
from composite_core.study.packs.layout import Pack
from composite_core.study.packs.workspace import PackedWorkspace
from composite_core.study.runs import Run
from composite_core.study.settings import SPLITS, TASKS, Task
from composite_core.study.study import Study
from composite_core.study.workspace import Workspace

DEPTH, DEPTH_PER_INSTANCE = 500, 10
"""Below this depth precision is under a tenth, and only each instance's own detection is kept."""


@dataclass(frozen=True)
class PackedModel(OwnModel):
    """Only the analysis of a single box needs more than the pack has."""

    pack: Pack

    def detections(
        self, composites: Sequence[Composite], strategy: str
    ) -> Iterator[tuple[Composite, Detections]]:
        wanted = [("strategy", "==", strategy), ("split", "==", self.split)]
        table = pd.read_parquet(self.pack.rankings(self.task.name), filters=wanted)
        table = table.set_index("composite")
        image, boxes = self._boxes
        for composite in composites:
            if composite.key not in table.index:
                yield from super().detections([composite], strategy)
                continue
            rows, log_score = table.loc[composite.key, ["rows", "log_score"]]
            rows = rows.reshape(len(log_score), 1 + self.task.triplets)
            score = np.exp(log_score, dtype=float)
            yield composite, Detections(image[rows[:, 0]], boxes[rows], score)

    @cached_property
    def proposed(self) -> Mask:
        positions = pd.read_parquet(self.pack.rankings("proposed"))["region"]
        ids = self.workspace.dataset.regions["id"]
        ids = ids[np.isin(np.arange(len(ids)), positions)]
        return np.asarray(self.judged.dataset.regions["id"].isin(ids))

    @cached_property
    def _boxes(self) -> tuple[np.ndarray, Floats]:
        table = pd.read_parquet(self.pack.rankings("boxes"))
        return table["image"].to_numpy(np.int64), table[BOX_COLUMNS].to_numpy(np.float32)


def model_of(study: Study, run: Run, judged: Workspace, task: Task, split: str) -> OwnModel:
    """From the study's pack, if that was made of a run with the same detectors."""
    workspace = study.workspace(run.settings, judged.progress, run.edits)
    if isinstance(workspace, PackedWorkspace) and workspace.pack.rankings(task.name).exists():
        packed = study.find_run(workspace.pack.manifest["run"])
        if (packed.record["fingerprint"], packed.edits) == (run.record["fingerprint"], run.edits):
            return PackedModel(workspace, judged, task, split, workspace.pack)
    return OwnModel(workspace, judged, task, split)


def write_rankings(study: Study, run: Run, pack: Pack, progress: Progress) -> bool:
    """Returns whether any had to be cut above a right detection."""
    tasks = [TASKS[name] for name in run.tasks if TASKS[name].localize]
    tasks = [task for task in tasks if offered(study, run.number, task.name)]
    if not tasks:
        return False
    workspace = study.workspace(run.settings, progress, run.edits)
    proposed = np.zeros(len(workspace.labels.image), bool)
    numbers: dict[bytes, int] = {}
    cut = bool(study.packed and study.packed.manifest["cut_rankings"])
    pack.rankings("boxes").parent.mkdir(parents=True)
    for task in tasks:
        kept = []
        models = [model_of(study, run, workspace, task, split) for split in SPLITS]
        for model in models:
            proposed |= model.proposed
        work = [(m, *o) for m in models for o in offered(study, run.number, task.name).items()]
        heads = in_threads(lambda one: list(_heads(*one)), work)
        steps = track(work, "Packing rankings", progress)
        for (model, strategy, _), own in zip(steps, heads, strict=True):
            for composite, head, is_cut in own:
                cut |= is_cut
                kept.append(
                    {"composite": composite.key, "strategy": strategy, "split": model.split}
                    | {"rows": _numbered(head, numbers)}
                    | {"log_score": np.log(head.score).astype(np.float32)}
                )
        pq.write_table(
            pa.Table.from_pylist(kept),
            pack.rankings(task.name),
            compression="zstd",
            use_dictionary=False,
            use_byte_stream_split=["rows.list.element", "log_score.list.element"],
        )
    places = np.frombuffer(b"".join(numbers), np.float32).reshape(-1, 5)
    boxes = pd.DataFrame(places, columns=["image", *BOX_COLUMNS]).astype({"image": np.int32})
    boxes.to_parquet(pack.rankings("boxes"), compression="zstd")
    pd.DataFrame({"region": np.flatnonzero(proposed)}).to_parquet(pack.rankings("proposed"))
    return cut


def _heads(
    model: OwnModel, strategy: str, composites: Sequence[Composite]
) -> Iterator[tuple[Composite, Detections, bool]]:
    """What is kept of each ranking, and whether a right detection lies below that."""
    labels, images = model.judged.labels, model.judged.in_split(model.split)
    for composite, found in model.detections(composites, strategy):
        diagnosis = diagnose_boxes(composite, found, labels, images, model.proposed)
        depth = _depth(diagnosis)
        # Without its detection from below `depth`, an instance would be classified as missed.
        matches = diagnosis.instances.detection
        rows = np.union1d(np.arange(min(depth, len(found.score))), matches[matches >= 0])
        head = Detections(found.image[rows], found.boxes[rows], found.score[rows])
        yield composite, head, bool(diagnosis.right[depth:].any())


def _depth(diagnosis: Diagnosis) -> int:
    """Down to the last detection that finds an instance, or nearly. Lower ones change no score."""
    count = len(diagnosis.instances.kind)
    last = diagnosis.instances.detection.max(initial=0) + 1
    return int(np.clip(last, 2 * (count + EXTRA_DEPTH), DEPTH + DEPTH_PER_INSTANCE * count))


def _numbered(found: Detections, numbers: dict[bytes, int]) -> np.ndarray:
    """Rankings share most of their boxes, so each distinct one is kept once, in `numbers`."""
    image = np.repeat(found.image, found.boxes.shape[1])
    places = np.column_stack([image, found.boxes.reshape(-1, 4)]).astype(np.float32)
    return np.array([numbers.setdefault(one.tobytes(), len(numbers)) for one in places], np.int32)
