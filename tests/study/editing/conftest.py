import pandas as pd
import pytest

from composite_core import Study
from composite_core.datasets.tables import BOX_COLUMNS, Dataset
from composite_core.study.settings import Settings
from composite_core.study.store import new_study, write_study
from tests.study.editing.crops import CHAIR_BOX, COLOURS, PERSON_BOX


@pytest.fixture
def create_study(home):
    """Return a function that writes a study of 24 images, each with `chairN` and `personN`.

    Region N has the colour `COLOURS[N % 3]`, except that the colour of chair23 is unknown. Chairs
    with even numbers are wood, and so is person0. It has no image files and no runs.
    """

    def create(name="room", families=True, parents=None, extra_attributes=(), **record):
        images = pd.DataFrame({"id": [f"image{index}" for index in range(24)]})
        images = images.assign(path="", width=100, height=100, digest="", group=images["id"])
        images = images.assign(split="train", fold=images.index % 3)
        regions, attributes = [], [("person0", "wood", "yes"), *extra_attributes]
        for index in range(24):
            for kind, box in (("chair", CHAIR_BOX), ("person", PERSON_BOX)):
                regions.append((f"{kind}{index}", f"image{index}", kind, *box, False))
                if (kind, index) != ("chair", 23):
                    attributes.append((f"{kind}{index}", COLOURS[index % 3], "yes"))
        attributes += [("chair23", colour, "unknown") for colour in COLOURS]
        attributes += [(f"chair{index}", "wood", "yes") for index in range(0, 24, 2)]
        dataset = Dataset(
            images,
            pd.DataFrame(regions, columns=["id", "image", "object", *BOX_COLUMNS, "ignore"]),
            pd.DataFrame(attributes, columns=["region", "attribute", "label"]),
            pd.DataFrame([("person1", "on", "chair1")], columns=["subject", "predicate", "object"]),
            parents=parents and pd.DataFrame(parents, columns=["word", "parent"]),
            families=pd.DataFrame({"attribute": COLOURS, "family": "colour"}) if families else None,
        )
        with new_study(name) as directory:
            write_study(directory, dataset, Settings(), **record)
        return Study(name)

    return create


@pytest.fixture
def room(create_study):
    return create_study()
