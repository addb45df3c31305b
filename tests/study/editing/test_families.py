import numpy as np
import pandas as pd
import pytest

from composite_core.errors import InputError
from composite_core.study.editing.conflicts import LabelConflictError
from composite_core.study.editing.families import find_family
from tests.study.editing.crops import COLOURS, get_attribute_labels, get_label, make_crop


@pytest.fixture(params=[True, False], ids=["recorded", "inferred"])
def study(create_study, request):
    return create_study(families=request.param)


@pytest.mark.parametrize(
    ("action", "phrase", "region", "expected"),
    [
        ("yes", "red chair", "chair1", ["yes", "no", "no"]),
        ("yes", "red chair", "chair23", ["yes", "no", "no"]),
        ("no", "blue chair", "chair1", ["unknown", "no", "unknown"]),
        ("no", "red chair", "chair23", ["no", "unknown", "unknown"]),
        ("no", "red chair", "chair1", ["no", "yes", "no"]),
        ("unknown", "blue chair", "chair1", ["unknown", "unknown", "unknown"]),
    ],
)
def test_a_correction_leaves_one_colour_or_an_unknown_one(study, action, phrase, region, expected):
    study.edit(action, make_crop(phrase, region))
    assert get_attribute_labels(study, region) == expected
    assert get_label(study, region, "wood chair") == "no"


def test_an_attribute_outside_the_family_leaves_the_colour(study):
    study.edit("yes", make_crop("wood chair", "chair1"))
    study.edit("no", make_crop("wood chair", "chair4"))
    for region in ("chair1", "chair4"):
        assert get_attribute_labels(study, region) == ["no", "yes", "no"]


@pytest.mark.parametrize("order", [1, -1])
def test_both_suspects_of_one_region_can_be_corrected_together(study, order):
    crops = [make_crop("blue chair", "chair1", labelled=True), make_crop("red chair", "chair1")]
    study.edit("flip", pd.concat(crops[::order]))
    assert get_attribute_labels(study, "chair1") == ["yes", "no", "no"]


def test_the_old_value_can_be_reported_or_kept(room):
    with pytest.raises(LabelConflictError, match=r'remove "blue" \(1\)'):
        room.edit("yes", make_crop("red chair", "chair1"), on_conflict="raise")
    room.edit("yes", make_crop("red chair", "chair1"), on_conflict="keep")
    assert get_attribute_labels(room, "chair1") == ["yes", "yes", "no"]


def test_a_family_whose_regions_often_have_two_values_gains_one(create_study):
    second_colours = [(f"person{index}", "green", "yes") for index in range(0, 24, 3)]
    study = create_study(extra_attributes=second_colours)
    study.edit("yes", make_crop("red chair", "chair1"))
    assert get_attribute_labels(study, "chair1") == ["yes", "yes", "no"]


def test_parents_follow_a_correction(create_study):
    warm = [(f"chair{index}", "warm", "yes") for index in range(0, 24, 3)]
    study = create_study(parents=[("red", "warm")], extra_attributes=warm)
    study.edit("yes", make_crop("red chair", "chair1"))
    study.edit("yes", make_crop("blue chair", "chair0"))
    study.edit("no", make_crop("warm chair", "chair3"))
    labels = [get_attribute_labels(study, f"chair{index}", ["red", "warm"]) for index in (1, 0, 3)]
    assert labels == [["yes", "yes"], ["no", "unknown"], ["no", "no"]]


def test_an_undo_cannot_leave_two_colours(room):
    room.edit("yes", make_crop("red chair", "chair1"))
    room.edit("yes", make_crop("green chair", "chair1"))
    with pytest.raises(InputError, match="Undo edit 2 first"):
        room.undo(1)


@pytest.mark.parametrize("seed", range(3))
def test_inference_separates_families_with_rare_values(create_study, seed):
    regions = [f"{kind}{index}" for kind in ("chair", "person") for index in range(24)]
    sizes = ["huge", *np.random.default_rng(seed).choice(["small", "large"], 47).tolist()]
    extra = [(region, size, "yes") for region, size in zip(regions, sizes, strict=True)]
    labels = create_study(families=False, extra_attributes=extra).labels_after(())
    families = {word: set(find_family(labels, word).attributes) for word in ("huge", "red", "wood")}
    assert families == {"huge": set(sizes), "red": set(COLOURS), "wood": set()}
