"""The demo as a data set."""

from pathlib import Path
from random import Random

import pandas as pd

from composite_core.datasets.demo.cast import Dealer
from composite_core.datasets.demo.scenes import draw_scene
from composite_core.datasets.images import file_digest
from composite_core.datasets.splits import assign_folds
from composite_core.datasets.tables import BOX_COLUMNS, FOLDS, Dataset
from composite_core.errors import InputError
from composite_core.progress import Progress, silent, track


def draw_demo(
    folder: Path, scenes: int = 600, seed: int = 0, progress: Progress = silent
) -> Dataset:
    """Write the scenes into `folder` as JPEGs and return their tables. The last quarter is test."""
    if scenes <= FOLDS:
        raise InputError(
            f"The demo cannot have {scenes} scenes: each fold and the test split need one. "
            f"Ask for {FOLDS + 1} or more."
        )
    rng = Random(seed)
    dealer = Dealer(rng)
    images, regions, attributes, relations = [], [], [], []
    for number in track(range(scenes), "Drawing the demo's scenes", progress):
        scene, image = draw_scene(dealer, rng), f"scene_{number:04d}"
        path = folder.resolve() / f"{image}.jpg"
        scene.save(path)
        split = "train" if number < scenes * 3 // 4 else "test"
        images.append((image, str(path), *scene.image.size, file_digest(path), image, split))
        ids = {figure: f"{image}_{index}" for index, figure in enumerate(scene.figures)}
        for figure, region in ids.items():
            regions.append((region, image, figure.name, *(round(x, 1) for x in figure.box), False))
            attributes += [(region, word, "yes") for word in figure.look]
        relations += [(ids[a], predicate, ids[b]) for a, predicate, b in scene.relations]
    dataset = Dataset(
        pd.DataFrame(images, columns=["id", "path", "width", "height", "digest", "group", "split"]),
        pd.DataFrame(regions, columns=["id", "image", "object", *BOX_COLUMNS, "ignore"]),
        pd.DataFrame(attributes, columns=["region", "attribute", "label"]),
        pd.DataFrame(relations, columns=["subject", "predicate", "object"]),
    )
    return assign_folds(dataset)
