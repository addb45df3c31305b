"""What a reader provides, and the conventions that readers share."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.arrays import Mask
from composite_core.datasets.draft import Box, Draft
from composite_core.datasets.options import ImportOptions

SPLIT_WORDS = {
    **dict.fromkeys(["train", "training", "trainval"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
YES_WORDS = {"yes", "y", "true", "1", "1.0", "x"}
NO_WORDS = {"no", "n", "false", "0", "0.0"}
BOOKKEEPING = {"occluded", "rotation", "track_id", "keyframe", "outside", "z_order"}
"""Attributes that labelling tools keep for themselves."""
_MAX_CATEGORY_COUNT = 60
_GENERIC_WORDS = {"set", "data", "dataset", "split", "images", "annotations", "labels", "xml"}


@dataclass(frozen=True)
class Format:
    name: str
    find: Callable[[list[Path]], list[Path]]
    """Picks this format's label files out of a listing."""
    read: Callable[[list[Path], ImportOptions], Draft]
    """Only parses: photos, boxes and words are checked later, the same way for every format."""
    boxes_upright: bool = True
    """Whether boxes are drawn after a photo's EXIF rotation, where no stated size tells."""
    label_folder: str = ""
    """The folder of the label files, if the photos are usually beside it and not in it."""
    includes: str = ""
    """Another format, whose files come with this one's."""
    test_images: int | None = None
    """How many test images per composite a split should aim at, instead of a share."""
    missing: str | None = None
    """The default of `ImportOptions.missing`: "unknown" if attributes are listed sparsely."""
    companions: str = ""
    """A regular expression for the path endings of other files that need no "not read" notice:
    `read` opens them, or they hold no labels that it lacks."""


def named(pattern: str) -> Callable[[list[Path]], list[Path]]:
    """Finds files by a regular expression for their name, in any case."""
    name = re.compile(pattern, re.IGNORECASE)
    return lambda files: [path for path in files if name.fullmatch(path.name)]


def split_in_name(*names: str) -> str:
    """The split that the first telling name stands for, as "instances_val2017" does for "val"."""
    words = re.findall(r"[a-z]+", " ".join(names).lower())
    return next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), "")


def infer_splits(files: list[Path]) -> dict[Path, str]:
    """Map each label file to the split that its name states, or else its directory's name."""
    directory_splits = infer_directory_splits({path.parent for path in files})
    return {path: split_in_name(path.stem) or directory_splits[path.parent] for path in files}


def infer_directory_splits(directories: set[Path]) -> dict[Path, str]:
    """Map each directory of label files to the split that its name states, or to "".

    "train2017" and "test/annotations" state one. "cars_train" does so only beside a counterpart
    such as "cars_test", since "train_station" does not.
    """
    parsed_names = {}
    splits_by_remainder: dict[frozenset[str], set[str]] = defaultdict(set)
    for directory in directories:
        is_generic = directory.name.lower() in _GENERIC_WORDS
        name = directory.parent.name if is_generic else directory.name
        remainder = frozenset(re.findall(r"[a-z]+", name.lower())) - {*SPLIT_WORDS, *_GENERIC_WORDS}
        parsed_names[directory] = split_in_name(name), remainder
        splits_by_remainder[remainder] |= {split_in_name(name)} - {""}
    return {
        directory: split if not remainder or len(splits_by_remainder[remainder]) > 1 else ""
        for directory, (split, remainder) in parsed_names.items()
    }


def format_track(scope: object, track_id: object) -> str:
    """Return a `track` that is unique across each `scope`, or "" for a missing or negative id."""
    is_missing = track_id is None or str(track_id) == "" or str(track_id).startswith("-")
    return "" if is_missing else f"{scope}:{track_id}"


def is_categorical(distinct_count: int, row_count: int) -> bool:
    """Return True if a field has a few values that repeat, unlike an id or free text."""
    return 1 < distinct_count <= min(_MAX_CATEGORY_COUNT, row_count / 2)


def corners(x: float, y: float, width: float, height: float) -> Box:
    return x, y, x + width, y + height


def enclosing(points: list[float]) -> Box:
    """The box around x, y, x, y, ..."""
    return min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])


def rotated(box: Box, degrees: float) -> Box:
    """The upright box around one that is turned about its centre."""
    if not degrees:
        return box
    x, y, width, height = box[0], box[1], box[2] - box[0], box[3] - box[1]
    cos, sin = abs(float(np.cos(np.radians(degrees)))), abs(float(np.sin(np.radians(degrees))))
    wide, high = width * cos + height * sin, width * sin + height * cos
    return corners(x + (width - wide) / 2, y + (height - high) / 2, wide, high)


def attributes_of_matrix(names: list[str], yes: Mask, unknown: Mask) -> pd.DataFrame:
    """The listed labels of (regions, attributes) masks."""
    region, attribute = np.nonzero(yes | unknown)
    label = pd.Index(["yes", "unknown"]).take(unknown[region, attribute].astype(int))
    return pd.DataFrame(
        {"region": region, "attribute": pd.Index(names).take(attribute), "label": label}
    )
