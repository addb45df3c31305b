"""Write the stored-format fixtures from synthetic data, and record what is read from them.

    python -m tests.compatibility.write_fixtures OUTPUT_DIRECTORY

`format_1/` was written with the library of commit ca81b87 and is never regenerated. A new format
version gets a directory of its own.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from composite_core import Settings, Study
from tests.compatibility.observations import FEATURE_COUNT, FILE_OBSERVERS, STUDY_OBSERVERS

COLOURS = ("red", "blue")
FLAGS = ("large", "outlined", "dotted")
IMAGE_SIZE = 160


def generate_labels(image_count, regions_per_image, random):
    row_count = image_count * regions_per_image
    image_indices, slots = np.divmod(np.arange(row_count), regions_per_image)
    labels = pd.DataFrame(
        {
            "id": [f"r{index}" for index in range(row_count)],
            "image": [f"{index:03}.jpg" for index in image_indices],
            "object": random.choice(["disc", "square"], row_count),
            "colour": random.choice(COLOURS, row_count),
            **{flag: random.random(row_count) < 0.55 for flag in FLAGS},
        }
    )
    side = np.where(labels["large"], 64, 44)
    x1, y1 = random.integers(4, 90, row_count), 80 * slots + random.integers(2, 14, row_count)
    return labels.assign(x1=x1, y1=y1, x2=x1 + side, y2=y1 + side)


def draw_images(labels, directory, random):
    for name, regions in labels.groupby("image"):
        image = Image.new("RGB", (IMAGE_SIZE,) * 2, tuple(random.integers(150, 256, 3).tolist()))
        draw = ImageDraw.Draw(image)
        for region in regions.itertuples():
            draw_shape = draw.ellipse if region.object == "disc" else draw.rectangle
            box = region.x1, region.y1, region.x2, region.y2
            draw_shape(box, region.colour, "black" if region.outlined else None, width=4)
            if region.dotted:
                draw.circle((np.mean(box[::2]), np.mean(box[1::2])), 7, "white")
        image.save(directory / name, quality=70)


def import_feature_study(directory, random):
    labels = generate_labels(160, 1, random)[["id", "object", "colour", *FLAGS]]
    labels["object"] = random.choice(["disc", "square", "ring"], len(labels))
    indicators = pd.get_dummies(labels.drop(columns="id")).to_numpy(float)
    features = indicators @ random.normal(size=(indicators.shape[1], FEATURE_COUNT))
    features += 1.5 * random.normal(size=features.shape)
    labels.to_csv(directory / "items.csv", index=False)
    np.savez(directory / "features.npz", ids=labels["id"].to_numpy(str), features=features)
    return Study.import_data(
        directory / "items.csv",
        "features",
        features=directory / "features.npz",
        attribute_columns=["colour", *FLAGS],
    )


def import_image_study(directory, random):
    labels = generate_labels(44, 2, random)
    (source := directory / "source").mkdir()
    draw_images(labels, source, random)
    labels.to_csv(source / "labels.csv", index=False)
    subjects, objects = labels["id"].to_numpy().reshape(-1, 2).T
    relations = pd.DataFrame({"subject": subjects, "predicate": "above", "object": objects})
    relations.to_csv(source / "relations.csv", index=False)
    archive = shutil.make_archive(directory / "source", "zip", source)
    return Study.import_data(
        archive, "images", attribute_columns=["colour", *FLAGS], near_duplicates=False
    )


def apply_every_edit(study):
    rows = study.errors("red disc").breakdown(everything=True).rows
    rows = rows[rows["region"] != ""].drop_duplicates("region")
    positives, negatives = rows[rows["labelled"]], rows[~rows["labelled"]]
    study.edit("yes", negatives.iloc[[0]])
    study.edit("no", positives.iloc[[0]])
    study.edit("flip", positives.iloc[[1]])
    study.edit("confirm", positives.iloc[[2]])
    study.edit("unknown", positives.iloc[[3]])
    study.edit("exclude", negatives.iloc[[1]])
    study.edit("rename", negatives.iloc[[2]], "Oval")
    study.edit("tag", positives.iloc[[4]], "=blurred")
    study.edit("note", positives.iloc[[4]], "Größe *unclear*")
    study.undo(study.edit("exclude", negatives.iloc[[3]]).number)
    if study.record["has_boxes"]:
        rows = study.errors("red disc").breakdown(everything=True).rows
        study.edit("yes", rows.head(1).assign(region="", x1=0.0, y1=0.0, x2=20.0, y2=20.0))
        rows = study.errors(task="triplet").breakdown(everything=True).rows
        study.edit("no", rows[rows["labelled"]].head(1))


def import_predictions_and_columns(study, directory, random):
    images, regions = study.dataset.images, study.dataset.regions
    location = ["image", "x1", "y1", "x2", "y2"] if study.record["has_boxes"] else ["image"]
    scores = {word: random.random(len(regions)).round(3) for word in ("red", "disc", "red disc")}
    regions[location].assign(**scores).to_csv(directory / "scores.csv", index=False)
    study.import_predictions(directory / "scores.csv", "other")
    columns = pd.DataFrame({"image": images["id"], "camera": random.choice([*"ab"], len(images))})
    columns.to_csv(directory / "columns.csv", index=False)
    study.import_columns(directory / "columns.csv")


def write_fixtures(output_directory, working_directory):
    random, stored = np.random.default_rng(0), working_directory / "stored"
    os.environ["COMPOSITES_HOME"] = str(stored)
    image_settings = Settings(size=112, proposer="head", proposals=8)
    for study, settings in (
        (import_feature_study(working_directory, random), Settings()),
        (import_image_study(working_directory, random), image_settings),
    ):
        study.run(settings=settings)
        apply_every_edit(study)
        study.run()
        import_predictions_and_columns(study, working_directory, random)
        study.run_query_experiments(queries=4, bits=[8])
        study.export(export := working_directory / f"export of {study.name}")
        shutil.copytree(export / "detectors", stored / "detectors" / study.name)
    Study("features").save_selector(stored / "selector.json")
    Study("images").pack(stored / "pack.zip")
    shutil.make_archive(output_directory / "stored", "zip", stored)

    Study.import_data(stored / "pack.zip", "packed")
    expected = {key: observe(stored) for key, observe in FILE_OBSERVERS.items()}
    for name in Study.names():
        expected |= {f"{name}/{key}": observe(name) for key, observe in STUDY_OBSERVERS.items()}
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in expected.items()]
    (output_directory / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary_directory:
        write_fixtures(Path(sys.argv[1]).resolve(), Path(temporary_directory))
