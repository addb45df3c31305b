"""Rows of an analysis, for the study that the `create_study` fixture writes."""

import re

import pandas as pd

from composite_core.composites import Composite, Concept
from composite_core.datasets.labels import NO, UNKNOWN, YES
from composite_core.datasets.tables import BOX_COLUMNS

COLOURS = ["red", "blue", "green"]
CHAIR_BOX, PERSON_BOX = (0.0, 0.0, 40.0, 40.0), (50.0, 0.0, 90.0, 40.0)
BOX_OVER_PERSON, BACKGROUND_BOX = (52.0, 2.0, 90.0, 40.0), (0.0, 60.0, 30.0, 90.0)


def parse_phrase(phrase):
    *attributes, name = phrase.split()
    return Composite(name, tuple(attributes))


def make_crop(phrase, region="", box=None, labelled=False):
    """Return one row. Without `box`, the crop is `region` itself. Without `region`, in image1."""
    box = box or (CHAIR_BOX if region.startswith("chair") else PERSON_BOX)
    image = f"image{re.sub(r'\D', '', region) or 1}"
    row = {"item": region or f"{image} at {box}", "image": image, "region": region, "target": ""}
    row |= {"composite": parse_phrase(phrase).key, "labelled": labelled}
    return pd.DataFrame([row | dict(zip(BOX_COLUMNS, box, strict=True))])


def get_label(study, region, concept):
    """Return "yes", "no" or "unknown" for a `Concept` or a phrase."""
    if isinstance(concept, str):
        concept = parse_phrase(concept).whole
    index = pd.Index(study.dataset.regions["id"]).get_loc(region)
    label = study.labels_after(study.edits).of(concept)[index]
    return {YES: "yes", NO: "no", UNKNOWN: "unknown"}[label]


def get_attribute_labels(study, region, attributes=COLOURS):
    return [get_label(study, region, Concept(attributes=(word,))) for word in attributes]
