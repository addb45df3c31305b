import pandas as pd
import pytest

from composite_core.composites import Composite
from composite_core.errors import InputError
from composite_core.study.editing.conflicts import LabelConflictError
from composite_core.study.pipeline.measuring import TARGET_COLUMNS
from tests.study.editing.crops import BOX_OVER_PERSON, CHAIR_BOX, get_label, make_crop

CROPS = pd.concat(
    [make_crop("wood chair", "chair1"), make_crop("wood chair", "person3", BOX_OVER_PERSON)]
)


def test_yes_over_another_object_changes_nothing_without_agreement(room):
    with pytest.raises(LabelConflictError, match=r'would rename "person" to "chair" \(1\)'):
        room.edit("yes", CROPS)
    assert room.log.entries == ()


def test_the_summary_states_every_change(room):
    assert room.edit("yes", CROPS, on_conflict="replace").summary == (
        'Labelled 2 crops as "wood chair": renamed "person" to "chair" (1); added "wood" (2)'
    )
    assert get_label(room, "person3", "wood chair") == "yes"


def test_keeping_the_other_object_adds_a_box_for_a_detection(room):
    edit = room.edit("yes", CROPS, on_conflict="keep")
    assert 'a box for "chair" (1)' in edit.summary
    assert get_label(room, "person3", "red person") == "yes"
    assert get_label(room, room.dataset.regions["id"].iloc[-1], "wood chair") == "yes"


def test_keeping_the_other_object_skips_a_crop_that_is_that_region(room):
    crops = pd.concat([make_crop("wood chair", region) for region in ("chair1", "person3")])
    assert room.edit("yes", crops, on_conflict="keep").summary == (
        'Labelled 1 crop as "wood chair": added "wood" (1); skipped 1 crop with another label'
    )
    assert room.dataset.regions.equals(room.imported.regions)


@pytest.mark.parametrize("region", ["chair1", ""])
def test_yes_on_an_excluded_object_includes_it_after_agreement(room, region):
    room.edit("exclude", make_crop("wood chair", "chair1"))
    crop = make_crop("wood chair", region, CHAIR_BOX)
    with pytest.raises(LabelConflictError, match='include the excluded "chair"'):
        room.edit("yes", crop)
    with pytest.raises(InputError, match="Nothing was changed"):
        room.edit("yes", crop, on_conflict="keep")
    room.edit("yes", crop, on_conflict="replace")
    assert get_label(room, "chair1", "wood chair") == "yes"


def test_a_pair_over_other_objects_keeps_their_names_and_relation(room):
    pair = make_crop("dog", "person1").assign(
        composite=Composite("dog", predicate="on", target="chair").key,
        target="chair1",
        **dict(zip(TARGET_COLUMNS, CHAIR_BOX, strict=True)),
    )
    with pytest.raises(LabelConflictError, match='"person" to "dog"'):
        room.edit("yes", pair)
    room.edit("no", pair)
    assert room.dataset.digest == room.imported.digest


def test_a_narrower_name_is_no_conflict(create_study):
    study = create_study(parents=[("man", "person")])
    study.edit("yes", make_crop("blue man", "person1"))
    assert [get_label(study, "person1", name) for name in ("man", "person")] == ["yes", "yes"]


def test_an_edit_without_effect_does_not_claim_one(room):
    for action in ("yes", "rename"):
        edit = room.edit(action, make_crop("wood chair", "chair0"), "Chair")
        assert edit.summary.endswith("no label changed")
    assert room.edits == ()


@pytest.mark.parametrize("phrases", [("red chair", "green chair"), ("blue sofa", "blue bed")])
def test_contradictory_answers_for_one_region_are_refused(room, phrases):
    crops = pd.concat([make_crop(phrase, "chair1") for phrase in phrases])
    with pytest.raises(InputError, match="as both"):
        room.edit("yes", crops, on_conflict="replace")
