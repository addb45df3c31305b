"""Regions that have their own feature vectors and no boxes stay separate objects."""

import numpy as np
import pandas as pd

from composite_core import Study


def test_a_red_and_a_blue_chair_in_one_photo_are_ranked_separately(home):
    table = pd.DataFrame(
        [
            (f"{index}.jpg", f"{index} {colour}", ["chair", "table"][index % 2], colour)
            for index in range(80)
            for colour in ("red", "blue")
        ],
        columns=["image", "id", "object", "attributes"],
    )
    features = pd.get_dummies(table[["object", "attributes"]], dtype=float).set_axis(table["id"])
    features += np.random.default_rng(0).normal(0, 0.05, features.shape)
    study = Study.import_data(table, "furniture", features=features)
    assert study.dataset.attributes[["region", "attribute"]].equals(
        table[["id", "attributes"]].set_axis(["region", "attribute"], axis=1)
    )
    study.run()
    rows = study.errors("red chair", strategies=("joint",)).breakdown(everything=True).rows
    training = study.dataset.images.query("split == 'train'")["id"]
    chairs = table[table["image"].isin(training) & (table["object"] == "chair")]
    red_ids, blue_ids = (set(chairs["id"][chairs["attributes"] == c]) for c in ("red", "blue"))
    assert set(rows["region"].head(len(red_ids))) == red_ids
    assert set(rows["region"][rows["outcome"] == "right"]) == red_ids
    assert set(rows["region"][rows["outcome"] == "wrong_attribute"]) == blue_ids
