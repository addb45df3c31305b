"""What a photo costs: each preset's networks, against the backbone alone and against crops."""

from collections.abc import Callable
from dataclasses import replace
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.measuring import Ratio, seconds
from composite_core import Study
from composite_core.datasets.tables import TEST_FOLD
from composite_core.features.candidates import describe_boxes
from composite_core.features.photos import Photo
from composite_core.features.proposals import Proposer, get_detr_boxes
from composite_core.progress import silent

PHOTOS = 40
CROPPED_PHOTOS = 2


def _cold(work: Callable[[list[Photo]], object], photos: list[Photo]) -> float:
    """Seconds per photo, with an empty cache. The first of two goes loads the networks."""

    def once() -> None:
        with TemporaryDirectory() as folder, patch.dict("os.environ", COMPOSITES_CACHE=folder):
            work(photos)

    return seconds(once, repeats=2) / len(photos)


def measure(study: Study) -> list[Ratio]:
    workspace = study.workspace(study.settings.changed("fast"))
    photos, pooled = workspace.photos[-PHOTOS:], workspace.extractor

    def boxes_and_features(proposer: Proposer) -> Callable[[list[Photo]], object]:
        def work(own: list[Photo]) -> object:
            fold = np.full(len(own), TEST_FOLD)
            return describe_boxes(proposer.extractor, own, fold, *proposer.propose(own, fold))

        return work

    fast = workspace.proposer
    cropping = replace(fast, extractor=replace(pooled, crops=True), method="selective_search")
    next(fast.learnt.propose(photos[:1], np.array([TEST_FOLD]), 1, silent))  # Loads the heads.
    backbone = _cold(pooled.token_maps.fill, photos)
    return [
        Ratio(
            "The default preset's networks, per photo",
            "one 448 px pass",
            backbone + _cold(get_detr_boxes().fill, photos),
            backbone,
            "at most 4 times",
        ),
        Ratio(
            "Proposals and features per photo, fast preset",
            "selective search and 100 crops",
            _cold(boxes_and_features(fast), photos),
            _cold(boxes_and_features(cropping), photos[:CROPPED_PHOTOS]),
            "25 times faster",
        ),
    ]
