"""A study with boxes and relations whose whole run takes seconds: its networks are stand-ins."""

import re
import zlib
from dataclasses import dataclass

import numpy as np

from composite_core import Settings, Study
from composite_core.datasets.demo.drawing import draw_demo
from composite_core.study.store import new_study, write_study

SETTINGS = Settings("one", size=112, proposals=6, min_images=3)


@dataclass
class Projection:
    """A backbone that is a random function of the pixels, another for each name."""

    name: str

    def input_size(self, width, height, long_side):
        return long_side // 16, long_side // 16

    def token_maps(self, pictures, size):
        weights = np.random.default_rng(zlib.crc32(self.name.encode())).normal(size=(3, 16))
        pixels = np.array([picture.resize(size) for picture in pictures])
        return np.sin(pixels @ weights / 64).astype(np.float16)

    def vectors(self, pictures):
        rows = self.token_maps(pictures, (1, 1)).reshape(len(pictures), -1).astype(np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _detect(photos):
    random = np.random.default_rng(int(photos[0].digest[:8], 16))
    corners = random.random((5, 2), np.float32) / 2
    return [{"boxes": np.hstack([corners, corners + 0.4]), "confidence": corners[:, 0]}]


def stand_in_for_networks(patch):
    patch.setattr("composite_core.features.backbone.load_backbone", Projection)
    patch.setattr("composite_core.features.detr.load_detr", lambda: None)
    patch.setattr("composite_core.features.detr.detect", _detect)
    patch.setattr("composite_core.features.head.STRETCH", 3)
    patch.setattr("composite_core.features.learnt.STEP_RANGE", (3, 3))
    patch.setattr("composite_core.features.mixing.STEPS", 20)


def draw(folder):
    return draw_demo(folder, scenes=24)


def study_of(dataset, name="scenes"):
    with new_study(name) as folder:
        write_study(folder, dataset, SETTINGS)
    return Study(name)


def outcome(run):
    """All that a run tells the user, but for when and how it came about."""
    tables = {
        (task, name): getattr(run.results(task), name).drop(columns="run", errors="ignore").to_csv()
        for task in run.tasks
        for name in ("composites", "margins", "statistics", "policies")
    }
    return tables | {name: run.record[name] for name in ("tasks", "grounding")}


def is_equal_up_to_rounding(first_outcome, second_outcome):
    """A warm cache changes which detectors share a batch, and BLAS rounds by the batch's shape."""
    first, second = (
        re.split(r"(-?\d+\.\d+(?:e-?\d+)?)", repr(one)) for one in (first_outcome, second_outcome)
    )
    has_same_text = first[::2] == second[::2]
    return has_same_text and np.allclose(*np.float64([first[1::2], second[1::2]]), atol=1e-5)
