"""Columns of the images table that record how the source labels described each image.

They do not affect training, so they are excluded from `Dataset.digest`.

source_name               the image's name in the labels, or its path relative to the image
                          directory if that name does not identify it
source_split              "train", "val", "test" or "", as given in the labels
source_group              the group given in the labels, or ""
label_width, label_height the image size that the source's pixel coordinates refer to; 0 if it is
                          the size of the file
exif_orientation          1 to 8
labelled_before_rotation  whether the source's coordinates refer to the pixels as stored
"""

from collections import Counter
from pathlib import Path

import pandas as pd

PROVENANCE_DEFAULTS: dict[str, str | float | bool] = {
    "source_name": "",
    "source_split": "",
    "source_group": "",
    "label_width": 0.0,
    "label_height": 0.0,
    "exif_orientation": 1,
    "labelled_before_rotation": False,
}


def fill_provenance(images: pd.DataFrame) -> pd.DataFrame:
    """Return `images` with the default value in each provenance column that it lacks."""
    return images.assign(
        **{name: value for name, value in PROVENANCE_DEFAULTS.items() if name not in images}
    )


def compute_source_names(images: pd.DataFrame, image_directory: Path | None) -> list[str]:
    """Return the `source_name` of each row, from its labelled `file` and its resolved `path`.

    A labelled name is used if it is a suffix of this row's path and of no other row's. The result
    is never an absolute path, so it can be stored in a pack.
    """
    relative_parts = [
        Path(path).relative_to(image_directory).parts if path and image_directory else ()
        for path in images["path"]
    ]
    suffix_counts = Counter(
        parts[start:] for parts in set(relative_parts) for start in range(len(parts))
    )
    names = []
    for file, parts in zip(images["file"], relative_parts, strict=True):
        labelled_parts = tuple(file.replace("\\", "/").split("/"))
        is_suffix = parts[-len(labelled_parts) :] == labelled_parts
        is_unique = is_suffix and suffix_counts[labelled_parts] == 1
        names.append("/".join(labelled_parts if is_unique else parts))
    return names
