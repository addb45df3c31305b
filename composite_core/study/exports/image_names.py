"""The names under which exports refer to images."""

import os
from pathlib import Path, PureWindowsPath

import pandas as pd

from composite_core.datasets.tables import Dataset


def compute_image_names(dataset: Dataset) -> pd.Series:
    """Return a unique file name for each row of `dataset.images`, the source's wherever possible.

    An image that shares its source name with another, which an addition can cause, is named by its
    path relative to `photo_folder`. One without a file is named by its id.
    """
    images, prefix = dataset.images, photo_folder(dataset).as_posix().rstrip("/") + "/"
    relative_paths = images["path"].map(lambda path: Path(path).as_posix().removeprefix(prefix))
    inferred = [_infer_source_name(row.id, row.path, row.digest) for row in images.itertuples()]
    names = images["source_name"].where(images["source_name"] != "", inferred)
    names = names.mask((names == "") | names.duplicated(keep=False), relative_paths)
    return names.where(images["digest"] != "", images["id"])


def photo_folder(dataset: Dataset) -> Path:
    """The deepest directory that holds the images. Images on another drive are not considered."""
    paths = dataset.images.loc[dataset.images["digest"] != "", "path"]
    folders = [Path(path).parent for path in paths] or [Path()]
    return Path(os.path.commonpath([one for one in folders if one.anchor == folders[0].anchor]))


def _infer_source_name(image_id: str, path: str, digest: str) -> str:
    """Return the name of an image that was copied from an archive to photos/DIGEST/NAME, or "".

    Studies of format version 1 store no `source_name`. A table's image ids are its file names.
    """
    file = Path(path)
    if file.parent.name != digest[:16]:
        return ""
    return image_id if PureWindowsPath(image_id).name == file.name else file.name
