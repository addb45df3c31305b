"""CUB-200-2011 (Wah et al., 2011). A region is a whole photo of a bird."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.datasets.draft import Draft, Notice
from composite_core.datasets.formats.files import parsing, read_lines
from composite_core.datasets.formats.format import Format, attributes_of_matrix, named
from composite_core.datasets.options import ImportOptions
from composite_core.errors import InputError

_NOT_VISIBLE = 1


def read(files: list[Path], options: ImportOptions) -> Draft:
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1]} are two copies of CUB. Give one folder.")
    folder = files[0].parent
    file = _by_id(folder / "images.txt")
    classes = _by_id(folder / "classes.txt").str.replace(r"^\d+\.", "", regex=True)
    species = _by_id(folder / "image_class_labels.txt").map(classes.str.replace("_", " "))
    split = _by_id(folder / "train_test_split.txt").replace({"1": "train", "0": "test"})
    images = pd.DataFrame({"file": file, "split": split, "object": species}).loc[file.index]
    images = images.fillna("").reset_index(names="id").assign(source=str(folder / "images.txt"))
    regions = images.assign(image=images.index, where="images.txt, image " + images["id"])
    attributes, skipped = _attributes(folder, file.index)
    skipped += [
        Notice(f"image_class_labels.txt, image {id}", "It is not in images.txt.", regions=1)
        for id in species.index.difference(file.index)
    ]
    return Draft(images, regions, attributes, skipped=skipped)


def attribute_name(code: str) -> str:
    """Words that read well before a species: `has_wing_color::blue` is "blue wing"."""
    family, _, value = code.removeprefix("has_").replace("_", " ").partition("::")
    value = re.sub(r" \(.*\)|[ -](tail|wings)$", "", value)
    if family in ("shape", "size"):
        return value
    if family == "bill length":
        return f"bill {value}"
    part = re.sub(r" (color|pattern|shape)$", "", family)
    return f"{value} {'overall' if part == 'primary' else part}"


def _by_id(path: Path) -> pd.Series:
    values: dict[str, str] = {}
    for where, line in read_lines(path):
        key, *value = line.split(maxsplit=1)
        if not value or key in values:
            raise InputError(f"{where}: expected a new id and a value. Unpack the file again.")
        values[key] = value[0]
    return pd.Series(list(values.values()), pd.Index(list(values), dtype="str"), dtype="str")


def _attributes(folder: Path, images: pd.Index) -> tuple[pd.DataFrame, list[Notice]]:
    places = [parent / "attributes.txt" for parent in (folder / "attributes", folder)]
    names = _by_id(next(filter(Path.exists, places), folder.parent / "attributes.txt"))
    path = folder / "attributes" / "image_attribute_labels.txt"
    with parsing(path, "lines of image, attribute, presence and certainty"):
        lines = pd.read_csv(path, sep=r"\s+", header=None, usecols=range(4), dtype=np.int64)
        row = images.astype(int).get_indexer(lines[0])
        column = names.index.astype(int).get_indexer(lines[1])
    listed = (row >= 0) & (column >= 0)
    yes = np.zeros((len(images), len(names)), bool)
    unknown = ~yes
    yes[row[listed], column[listed]] = lines[2][listed] == 1
    unknown[row[listed], column[listed]] = lines[3][listed] == _NOT_VISIBLE
    why = f"{(~listed).sum():,} lines are about an image or an attribute that is not listed."
    table = attributes_of_matrix([attribute_name(code) for code in names], yes, unknown)
    return table, [] if listed.all() else [Notice(path.name, why)]


FORMAT = Format(
    "cub",
    named(r"image_class_labels\.txt"),
    read,
    companions=r"(images|classes|train_test_split|attributes|image_attribute_labels|certainties)\.txt",
)
