"""Roughly how long a run will take on this many cores, and how much disk it will fill."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from joblib import cpu_count

from composite_core.localization.finder import concepts_of
from composite_core.storage.upkeep import limit_bytes
from composite_core.study.pipeline.requests import Work
from composite_core.study.workspace import Workspace

# Seconds of one core per photo, and bytes per photo, with the default backbone at 448 px.
_PER_PHOTO = {
    "tokens": (0.25, 600_000),
    "whole": (0.07, 7_000),
    "detr": (0.3, 4_000),
    "search": (1.0, 30_000),
}
_CROP = 0.2
_HEAD_PER_PHOTO = 0.17
_DETECTOR = (0.004, 1.5e-6)
_MEASUREMENT = (0.001, 4e-8)
_ROW_BYTES = 3_100


@dataclass(frozen=True)
class Estimate:
    """An upper guess where proposals or detectors are already cached; a GPU is far quicker."""

    seconds: float
    disk_bytes: int
    composites: int

    @property
    def sentence(self) -> str:
        if not self.composites:
            return "There is nothing new to validate."
        minutes = round(self.seconds / 60)
        time = f"about {minutes} minutes" if minutes > 1 else "a minute or so"
        disk = f"{self.disk_bytes / 1e9:.1f} GB" if self.disk_bytes > 1e8 else "under 0.1 GB"
        count = f"{self.composites:,} composite{'s' * (self.composites != 1)}"
        cost = f"{count} to validate: {time} on this processor, and {disk} of disk."
        if self.disk_bytes <= limit_bytes():
            return cost
        return (
            f"{cost} That is over the cache's limit, so later runs may have to compute some of it "
            "again. To keep it all, raise the limit: composites cache --limit GB"
        )


def estimate(workspace: Workspace, work: Sequence[Work]) -> Estimate:
    settings, photos = workspace.settings, workspace.photos
    tasks = {one.task.name for one in work if one.pending or not one.earlier}
    localize = any(one.task.localize for one in work if one.pending)
    seconds = disk = 0.0
    for source in workspace.networks(tasks, localize):
        time, size = _PER_PHOTO[source.kind]
        scale = (settings.size / 448) ** 2 if source.kind == "tokens" else 1
        missing = len(source.missing(photos)) * scale
        seconds, disk = seconds + time * missing, disk + size * missing
    if localize and not any(one.task.localize and one.earlier for one in work):
        rows = settings.proposals * len(photos)
        seconds += _HEAD_PER_PHOTO * len(photos) + _CROP * rows * settings.crops
        disk += rows * _ROW_BYTES
    for one in work:
        rows = (
            len(photos) * settings.proposals if one.task.localize else len(workspace.labels.image)
        )
        detectors = len(concepts_of(one.pending, one.strategies, "first", "second", "union"))
        seconds += detectors * np.dot(_DETECTOR, (1, min(rows, 40 * len(photos))))
        seconds += len(one.pending) * len(one.strategies) * np.dot(_MEASUREMENT, (1, rows))
        disk += detectors * 4 * _ROW_BYTES + len(one.pending) * 30_000
    return Estimate(
        15 + seconds / cpu_count(),
        int(disk),
        len({composite for one in work for composite in one.pending}),
    )
