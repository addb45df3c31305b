"""In Visual Genome and GQA, a region without attributes is unknown for each of them."""

import json

import pytest

from composite_core.composites import Concept
from composite_core.datasets.importing import ImportOptions, read_dataset
from composite_core.datasets.labels import NO, UNKNOWN, YES, Labels


@pytest.fixture(params=["gqa", "visual_genome"])
def write_labels(request, tmp_path, photo):
    """Return a function that writes one image, with a region for each list of attributes."""
    photo("1.jpg")

    def write(attribute_lists):
        objects = [
            {"name": f"thing {id}", "x": 1, "y": 1, "w": 9, "h": 9, "attributes": attributes}
            for id, attributes in enumerate(attribute_lists)
        ]
        files = {"train_sceneGraphs": {"1": {"objects": dict(enumerate(objects))}}}
        if request.param == "visual_genome":
            objects = [item | {"object_id": id} for id, item in enumerate(objects)]
            graphs = [{"image_id": 1, "objects": objects}]
            files = {"image_data": [{"image_id": 1}], "scene_graphs": graphs}
        for name, content in files.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, UNKNOWN), ({"drop": ("blue",)}, UNKNOWN), ({"missing": "no"}, NO)],
)
def test_only_a_region_with_other_attributes_is_a_negative(write_labels, options, expected):
    directory = write_labels([["red"], ["blue"], []])
    labels = Labels(read_dataset(directory, ImportOptions(**options)).dataset)
    assert labels.of(Concept(attributes=("red",))).tolist() == [YES, NO, expected]


def test_the_table_grows_with_the_regions_and_not_with_the_vocabulary(write_labels):
    """A row for each unknown pair would be 25 million rows."""
    attribute_lists = [[f"word {number}" for number in range(5_000)]] + [[]] * 5_000
    dataset = read_dataset(write_labels(attribute_lists)).dataset
    assert (dataset.counts["attributes"], len(dataset.attributes)) == (5_000, 10_000)
    assert set(Labels(dataset).of(Concept(attributes=("word 7",)))[1:]) == {UNKNOWN}
