import numpy as np
import pandas as pd
import pytest

from composite_core.evaluation.kinds import KINDS
from composite_core.evaluation.outcomes import Detections, diagnose_boxes
from composite_core.study.editing.staleness import affected
from composite_core.study.settings import TASKS
from tests.study.editing.crops import (
    BACKGROUND_BOX,
    BOX_OVER_PERSON,
    CHAIR_BOX,
    get_label,
    make_crop,
    parse_phrase,
)

LOOSE_BOX = (0.0, 0.0, 40.0, 100.0)
BOX_INSIDE_PERSON = (60.0, 10.0, 70.0, 20.0)


def classify_boxes(study, phrase, boxes):
    """Return the outcome of each box as a detection of `phrase` in image1."""
    labels = study.labels_after(study.edits)
    detections = Detections(
        np.ones(len(boxes), int), np.float32(boxes)[:, None], -np.arange(len(boxes), dtype=float)
    )
    every_image, every_region = np.ones(24, bool), np.ones(48, bool)
    diagnosis = diagnose_boxes(parse_phrase(phrase), detections, labels, every_image, every_region)
    return [list(KINDS)[code] for code in diagnosis.kind]


@pytest.mark.parametrize(
    ("region", "box", "outcome"),
    [
        ("person1", BOX_OVER_PERSON, "wrong_object"),
        ("", BACKGROUND_BOX, "background"),
        ("", LOOSE_BOX, "loose"),
    ],
)
def test_only_that_phrase_ignores_only_that_detection(room, region, box, outcome):
    boxes = [box, BOX_INSIDE_PERSON, CHAIR_BOX]
    other_phrase_outcomes = classify_boxes(room, "wood chair", boxes)
    assert classify_boxes(room, "blue chair", boxes) == [outcome, "background", "right"]

    room.edit("unknown", make_crop("blue chair", region, box))

    assert classify_boxes(room, "blue chair", boxes) == ["unknown", "background", "right"]
    assert classify_boxes(room, "wood chair", boxes) == other_phrase_outcomes
    for table in ("regions", "attributes", "relations"):
        pd.testing.assert_frame_equal(getattr(room.dataset, table), getattr(room.imported, table))
    keys = [parse_phrase(phrase).key for phrase in ("blue chair", "wood chair", "blue person")]
    labels = room.labels_after(()), room.labels_after(room.edits)
    assert affected(*labels, TASKS["object_attribute"], keys) == {keys[0]}


def test_a_region_of_another_object_stays_that_object(room):
    room.edit("unknown", make_crop("wood chair", "person1"))
    phrases = ("wood chair", "person", "blue person", "chair", "blue chair", "wood person")
    labels = [get_label(room, "person1", phrase) for phrase in phrases]
    assert labels == ["unknown", "yes", "yes", "no", "no", "no"]


@pytest.mark.parametrize(
    "crop", [make_crop("wood chair", "person0"), make_crop("wood chair", box=BACKGROUND_BOX)]
)
def test_a_later_no_restores_the_imported_labels(room, crop):
    room.edit("unknown", crop)
    assert room.dataset.digest != room.imported.digest
    room.edit("no", crop.assign(outcome="unknown"))
    assert room.dataset.digest == room.imported.digest


def test_a_later_yes_counts(room):
    crop = make_crop("wood chair", "person1")
    room.edit("unknown", crop)
    room.edit("yes", crop, on_conflict="replace")
    assert get_label(room, "person1", "wood chair") == "yes"
