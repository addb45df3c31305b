import json

import pytest

from composite_core import Study
from composite_core.errors import InputError
from tests.study.editing.crops import BACKGROUND_BOX, make_crop


def add_edits(study, count):
    for index in range(count):
        study.edit("rename", make_crop("chair", f"chair{index}"), "stool")


def test_redo_restores_undone_edits_in_order_under_their_own_numbers(room):
    add_edits(room, 2)
    expected_digest = room.dataset.digest
    history = []
    for step in (room.undo, room.undo, room.redo, room.undo, room.redo, room.redo):
        step()
        history.append(Study("room").edits)
    assert history == [(1,), (), (1,), (), (1,), (1, 2)]
    assert Study("room").dataset.digest == expected_digest
    assert room.log.redoable is None


def test_a_repeated_undo_or_redo_of_one_number_acts_once(room):
    add_edits(room, 3)
    room.undo(3)
    with pytest.raises(InputError, match="no such edit"):
        room.undo(3)
    room.undo(2)
    room.redo(2)
    with pytest.raises(InputError, match="no such edit"):
        room.redo(2)
    assert room.edits == (1, 2)


def test_a_new_edit_ends_redo(room):
    add_edits(room, 1)
    room.undo()
    room.edit("tag", make_crop("chair", "chair0"), "dark")
    with pytest.raises(InputError, match="no such edit"):
        room.redo()


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_missing_entry_blocks_reading_and_editing_until_it_is_restored(room, number, tmp_path):
    add_edits(room, 3)
    path = room.log.folder / f"{number}.json"
    backup = path.rename(tmp_path / "backup.json")
    for study in (room, Study("room")):
        with pytest.raises(InputError, match=rf"{number}\.json is missing"):
            study.dataset  # noqa: B018
        with pytest.raises(InputError, match=rf"{number}\.json is missing"):
            study.edit("tag", make_crop("chair", "chair0"), "dark")
    backup.rename(path)
    assert Study("room").edits == (1, 2, 3)


def test_a_gap_is_found_in_a_log_without_a_count(room):
    add_edits(room, 3)
    for name in ("count", "2.json"):
        (room.log.folder / name).unlink()
    with pytest.raises(InputError, match=r"2\.json is missing"):
        Study("room").edits  # noqa: B018


def test_the_number_of_a_lost_edit_that_a_run_used_is_not_reused(room):
    (room.folder / "runs" / "1").mkdir(parents=True)
    (room.folder / "runs" / "1" / "run.json").write_text(json.dumps({"edits": [1]}))
    with pytest.raises(InputError, match=r"1\.json is missing"):
        add_edits(room, 1)


@pytest.mark.parametrize(
    "change",
    [
        Study.redo,
        lambda study: study.edit("unknown", make_crop("red chair", box=BACKGROUND_BOX)),
        lambda study: study.edit("yes", make_crop("red chair", "chair0"), on_conflict="replace"),
    ],
    ids=["redo", "ignored crop", "included region"],
)
def test_the_format_version_rises_only_for_an_entry_that_version_1_would_misread(room, change):
    room.amend(format_version=1)
    room.edit("exclude", make_crop("chair", "chair0"))
    room.edit("yes", make_crop("red chair", "chair1"))
    room.undo()
    assert room.record["format_version"] == 1
    change(room)
    assert room.record["format_version"] == 2


def test_the_command_line_lists_undoes_and_redoes(room, composites):
    add_edits(room, 2)
    assert composites("undo", "room", 1)[2].startswith("Undid edit 1: Renamed 1 crop")
    listed = json.loads(composites("edits", "room", "--json")[1])["edits"]
    assert [edit["number"] for edit in listed] == [2]
    assert composites("redo", "room")[2].startswith("Redid edit 1")
    assert composites("redo", "room")[0] == 2
