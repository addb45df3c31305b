"""Small studies that need no pretrained model."""

import uuid

import numpy as np
import pandas as pd
from PIL import ExifTags, Image

from composite_core import Study

BOX = {"x1": 10, "y1": 5, "x2": 40, "y2": 25}


def import_study(source, **options):
    name = f"small {uuid.uuid4().hex[:8]}"
    return Study.import_data(source, name, near_duplicates=False, **options)


def write_images(directory, names, size=(100, 80), orientation=1):
    """Write a different noise image under each name. `size` is that of the stored pixels."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    for name in names:
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        random = np.random.default_rng([*f"{directory.name}/{name}".encode()])
        pixels = random.integers(256, size=(size[1], size[0], 3), dtype=np.uint8)
        Image.fromarray(pixels).save(path, exif=exif)


def import_box_study(directory, splits, size=(100, 80), orientation=1, **columns):
    """Return a study with a red chair in one image per item of `splits`, and its labels."""
    names = [f"image{index}x.jpg" for index in range(len(splits))]
    write_images(directory, names, size, orientation)
    labels = pd.DataFrame({"image": names, "object": "chair", "attributes": "red", "split": splits})
    labels = labels.assign(**BOX, **columns)
    labels.to_csv(directory / "labels.csv", index=False)
    return import_study(directory / "labels.csv"), labels


def generate_feature_data(path, row_count=160, prefix="r", object_count=2):
    """Write feature vectors to `path`, and return their labels: an object and a colour per row."""
    random = np.random.default_rng([*prefix.encode()])
    labels = pd.DataFrame(
        {
            "id": [f"{prefix}{index}" for index in range(row_count)],
            "object": random.choice([f"fruit{index}" for index in range(object_count)], row_count),
            "attributes": random.choice(["green", "red"], row_count),
        }
    )
    indicators = pd.get_dummies(labels[["object", "attributes"]]).to_numpy(float)
    features = np.hstack([indicators, np.zeros((row_count, 12))])
    features += random.normal(0, 0.4, features.shape)
    np.savez(path, ids=labels["id"].to_numpy(str), features=features)
    return labels
