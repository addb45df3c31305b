"""SUN Attribute (Patterson and Hays, 2012). A label is the share of three votes."""

from pathlib import Path

import numpy as np
import pandas as pd

from composite_core.datasets.draft import Draft
from composite_core.datasets.formats.format import Format, attributes_of_matrix, named
from composite_core.datasets.formats.matlab import read_variable
from composite_core.datasets.options import ImportOptions
from composite_core.errors import InputError


def read(files: list[Path], options: ImportOptions) -> Draft:
    path = files[0]
    if len(files) > 1:
        raise InputError(f"{path} and {files[1]} are two copies of SUN. Give one folder.")
    photos = read_variable(path.with_name("images.mat"), "images", str).ravel().tolist()
    names = read_variable(path.with_name("attributes.mat"), "attributes", str).ravel().tolist()
    votes = np.atleast_2d(read_variable(path, "labels_cv", float))
    if votes.shape != (len(photos), len(names)):
        raise InputError(
            f"{path} has the shape {votes.shape}, but there are {len(photos):,} images and "
            f"{len(names)} attributes. Unpack the three files again."
        )
    images = pd.DataFrame({"id": photos, "file": photos, "source": str(path)})
    # "a/arena/hockey/photo.jpg" is a hockey arena.
    scenes = [" ".join(photo.split("/")[-2:0:-1]).replace("_", " ") for photo in photos]
    regions = pd.DataFrame({"where": photos, "image": images.index, "object": scenes})
    yes = votes > 0.5
    names = [name.replace("/ ", "/") for name in names]
    return Draft(images, regions, attributes_of_matrix(names, yes, ~yes & (votes != 0)))


FORMAT = Format(
    "sun",
    named(r"attributeLabels_continuous\.mat"),
    read,
    label_folder="sunattributedb",
    test_images=5,
    companions=r"(images|attributes)\.mat",
)
