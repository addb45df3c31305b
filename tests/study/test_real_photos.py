"""The whole pipeline on about a hundred real photos of each kind."""

from dataclasses import replace

import pytest

from composite_core import Settings
from composite_core.datasets.importing import read_dataset

pytestmark = pytest.mark.model


def subset(folder, objects, count):
    dataset = read_dataset(folder).dataset
    holding = dataset.regions.loc[dataset.regions["object"].isin(objects(dataset)), "image"]
    images = dataset.images[dataset.images["id"].isin(holding)].sample(count, random_state=0)
    regions = dataset.regions[dataset.regions["image"].isin(images["id"])]
    attributes = dataset.attributes[dataset.attributes["region"].isin(regions["id"])]
    relations = dataset.relations[dataset.relations["subject"].isin(regions["id"])]
    tables = {
        "images": images,
        "regions": regions,
        "attributes": attributes,
        "relations": relations,
    }
    return replace(dataset, **{name: rows.reset_index(drop=True) for name, rows in tables.items()})


def test_objects_with_attributes_are_ranked_and_found(real_data, study_of):
    dataset = subset(real_data / "apascal", lambda _: ["dog", "car", "bird"], 100)
    tasks = study_of(dataset, Settings()).run().record["tasks"]
    assert tasks["region_attribute"]["scores"]["ap"]["independent"] > 0.6
    assert tasks["object_attribute"]["scores"]["ap"]["independent"] > 0.4
    assert tasks["object_attribute"]["coverage"]["test"] > 0.8


def test_whole_photos_are_ranked(real_data, study_of):
    dataset = subset(real_data / "cub", lambda d: d.regions["object"].unique()[::20], 100)
    tasks = study_of(dataset, Settings()).run().record["tasks"]
    assert tasks["image_attribute"]["scores"]["ap"]["independent"] > 0.6


def test_triplets_are_found_and_graphs_grounded(real_data, study_of):
    dataset = subset(real_data / "vrd", lambda _: ["person"], 100)
    record = study_of(dataset, Settings().changed("fast")).run().record
    assert record["tasks"]["triplet"]["scores"]["mean_iou"]["independent"] > 0.2
    assert record["grounding"]["recall_at_0.1"] > 0.35
    test = dataset.images.query("split == 'test'")["id"]
    assert record["grounding"]["objects"] == dataset.regions["image"].isin(test).sum()
