import pandas as pd
import pytest

from composite_core.composites import Composite, Concept
from composite_core.datasets.labels import Labels
from composite_core.datasets.tables import TEST_FOLD, Dataset


@pytest.fixture
def labels():
    images = pd.DataFrame({"id": ["a", "b", "t"], "fold": [0, 1, TEST_FOLD]})
    regions = pd.DataFrame(
        {
            "id": list("012345"),
            "image": list("aabbtb"),
            "object": ["glass", "table", "glass", "table", "glass", "glass"],
            "ignore": [False] * 5 + [True],
        }
    ).assign(x1=0.0, y1=0.0, x2=5.0, y2=5.0)
    attributes = pd.DataFrame(
        [("0", "red", "yes"), ("2", "red", "unknown"), ("3", "red", "unknown"), ("4", "red", "yes"),
         ("1", "glass", "yes")],
        columns=["region", "attribute", "label"],
    )  # fmt: skip
    relations = pd.DataFrame(
        [("0", "on", "1"), ("3", "on", "2")], columns=["subject", "predicate", "object"]
    )
    return Labels(Dataset(images, regions, attributes, relations))


@pytest.mark.parametrize(
    ("concept", "expected"),
    [
        (Concept("glass"), "+-+-+?"),
        (Concept(attributes=("glass",)), "-+---?"),
        (Concept(attributes=("red",)), "+-??+?"),
        (Concept("glass", ("red",)), "+-?-+?"),
        (Concept("glass", predicate="on", role="subject"), "+-----"),
        (Concept("glass", predicate="on", role="target"), "--+---"),
        (Concept("glass", predicate="on", target="table", role="union"), "+-"),
        (Concept("unicorn"), "------"),
    ],
)
def test_labels_are_yes_no_or_unknown(labels, concept, expected):
    assert "".join("-?+"[label + 1] for label in labels.of(concept)) == expected


def test_test_images_give_no_examples_and_make_no_composites(labels):
    assert labels.training_examples(Concept("glass", ("red",))).tolist() == [0]
    assert Composite("glass", ("red",)) in labels.composites(False, 1)
    assert labels.composites(False, 2) == []
