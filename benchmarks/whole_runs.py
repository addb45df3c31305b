"""`composites run` from an empty cache, against its networks alone, and then run again."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.isolated import Cost, composites
from benchmarks.measuring import Ratio, seconds
from composite_core import Study
from composite_core.features.photos import Photo
from composite_core.storage.places import cache_folder
from composite_core.study.editing.log import Change

SAMPLED_PHOTOS = 60


def measure(name: str, source: Path) -> list[Ratio]:
    composites("import", source, "--name", name)
    first, note = first_run(name)
    study = Study(name)
    backbone, both = forward_seconds(study)
    work, target = f"A whole run on {name}", "at most 1.5 times"
    rows = [
        Ratio(
            work, "forward passes of both networks", first.seconds, both, target, note, first.peak
        ),
        Ratio(work, "those of DINOv2 alone", first.seconds, backbone, target, "", first.peak),
    ]
    training = study.dataset.images.query("split == 'train'")["id"]
    regions = study.dataset.regions.loc[lambda table: table["image"].isin(training)]
    region, commonest = regions.iloc[0], regions["object"].value_counts().index
    renamed = next(word for word in commonest if word != region["object"])
    box = region["x1"], region["y1"], (region["x1"] + region["x2"]) / 2, region["y2"]
    changes = {
        "nothing changed": None,
        "one object renamed": Change("object", region["id"], renamed),
        "one box added": Change("box", "added", renamed, other=region["image"], box=box),
    }
    for what, change in changes.items():
        again = _run_after(study, change)
        work, target = f"A second run on {name}, {what}", "10%" if change else "2%"
        share = f"{again.seconds / first.seconds:.1%}"
        rows.append(
            Ratio(work, "the first", again.seconds, first.seconds, target, share, again.peak)
        )
    return rows


def first_run(name: str, *options: object) -> tuple[Cost, str]:
    """The cost, and a note of where the time and the disk went."""
    before = _cached_bytes()
    cost, study = composites("run", name, *options), Study(name)
    stages = study.report()["seconds"]
    times = ", ".join(
        f"{stage} {spent:.0f} s" for stage, spent in stages.items() if stage != "total"
    )
    disk = (_cached_bytes() - before) / len(study.dataset.images) / 1e6
    return cost, f"{times}; {disk:.2f} MB of cache a photo"


def forward_seconds(study: Study) -> tuple[float, float]:
    """What all photos cost the backbone, and it with DETR, once decoded. Timed on a sample."""
    import torch

    from composite_core.features import detr
    from composite_core.features.backbone import load_backbone
    from composite_core.features.hardware import on_device

    photos, size = study.workspace().photos, study.settings.size
    rows = np.random.default_rng(0).permutation(len(photos))[:SAMPLED_PHOTOS]
    sample = [photos[row] for row in rows]
    backbone = load_backbone(study.settings.backbone)

    def timed(forward: Callable[[Any], Any], pixels: Callable[[Sequence[Photo]], Any]) -> float:
        inputs, quiet = [pixels([photo]) for photo in sample], torch.inference_mode()(forward)
        quiet(inputs[0])
        ways = partial(on_device, quiet, inputs), partial(map, quiet, inputs)
        best = min(seconds(lambda way=way: [*way()], 2) for way in ways)  # type: ignore[misc]
        return best / len(sample) * len(photos)

    def resized(own: Sequence[Photo]) -> Any:
        shape = backbone.input_size(own[0].width, own[0].height, size)
        return backbone.pixels([own[0].open(size)], shape)

    alone = timed(backbone.model.forward_features, resized)
    mixed = study.settings.proposer == "mixed"
    return alone, alone + (timed(detr.forward, detr.pixels) if mixed else 0)


def _run_after(study: Study, change: Change | None) -> Cost:
    if change:
        study.log.add(lambda: ("A benchmark's edit", [change]))
    cost = composites("run", study.name)
    if change:
        study.undo()
    return cost


def _cached_bytes() -> int:
    return sum(path.stat().st_size for path in cache_folder().glob("*/*"))
