"""Generated labels of Visual Genome's size: whether time keeps in step with size, and memory."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.isolated import Cost, python
from benchmarks.measuring import Ratio

REGIONS, RELATIONS = 20, 15
"""Per image."""
_IMPORT = """
import pathlib, sys
folder = pathlib.Path(sys.argv[1])
from composite_core.study.managing.building import build_study
from composite_core import Study
build_study(folder / "labels", "genome", near_duplicates=False)
print("{images:,} images, {regions:,} regions, {relations:,} relations".format(
    **Study("genome").record["counts"]
))
"""


def _graphs(images: int) -> Iterator[dict[str, Any]]:
    random = np.random.default_rng(0)
    for image in range(images):
        names, words, predicates = (random.zipf(1.3, (3, REGIONS)) % 30_000).tolist()
        boxes = random.integers(1, 32, (REGIONS, 4)).tolist()
        ids = range(image * REGIONS, (image + 1) * REGIONS)
        objects = [
            {"object_id": id, "names": [f"object {name}"], "synsets": [f"object.n.{name}"]}
            | dict(zip("xywh", box, strict=True))
            | ({"attributes": [f"word {word}", f"word {word + 1}"]} if id % 2 else {})
            for id, name, word, box in zip(ids, names, words, boxes, strict=True)
        ]
        relationships = [
            {"predicate": f"verb {predicates[n]}", "subject_id": ids[n], "object_id": ids[n + 1]}
            for n in range(RELATIONS)
        ]
        yield {"image_id": image, "objects": objects, "relationships": relationships}


def _write(folder: Path, images: int) -> None:
    folder.mkdir()
    sizes = [{"image_id": image, "width": 64, "height": 64} for image in range(images)]
    (folder / "image_data.json").write_text(json.dumps(sizes))
    with (folder / "scene_graphs.json").open("w") as file:
        for number, graph in enumerate(_graphs(images)):
            file.write(("," if number else "[") + json.dumps(graph))
        file.write("]")
    photo = Image.new("L", (64, 64))
    for image in range(images):
        photo.save(folder / f"{image}.jpg", comment=str(image))


def _import(images: int) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        _write(Path(scratch) / "labels", images)
        return python("-c", _IMPORT, scratch, folder=Path(scratch))


def measure(images: int = 100_000) -> list[Ratio]:
    """The photos are tiny, so that the labels are what is measured."""
    quarter, whole = _import(images // 4), _import(images)
    work, against = "Import generated Visual Genome", "a quarter of it"
    target = "about 4 times, under 4 GB"
    return [Ratio(work, against, whole.seconds, quarter.seconds, target, whole.printed, whole.peak)]
