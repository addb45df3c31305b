from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from composite_core import Study
from composite_core.errors import InputError
from composite_core.progress import silent
from composite_core.study.queries import experiments
from composite_core.study.store import IDENTITY_FILE
from tests.study.editing.crops import make_crop

CROP = make_crop("wood chair", "chair1")
TIMEOUT_SECONDS = 60


@pytest.mark.parametrize("has_identity", [True, False])
def test_an_object_kept_across_delete_and_import_refuses_every_operation(
    create_study, has_identity
):
    directory = create_study().folder
    if not has_identity:
        (directory / IDENTITY_FILE).unlink()
    kept = Study("room")
    kept.edit("yes", CROP)
    Study("room").delete()
    replacement = create_study()
    operations = [
        lambda: kept.edit("no", CROP),
        lambda: kept.save_settings(replacement.settings.changed(cost=2)),
        lambda: kept.rename("other"),
        lambda: kept.dataset,
        *(kept.undo, kept.redo, kept.run, kept.delete, kept.report, kept.run_query_experiments),
    ]
    for operation in operations:
        with pytest.raises(InputError, match="Open it again"):
            operation()
    assert replacement.edit("yes", CROP).number == 1


def test_a_rename_during_query_experiments_is_refused(room, monkeypatch):
    def run_experiments(*arguments):
        with pytest.raises(InputError, match="being worked on"):
            Study("room").rename("other")
        return {"queries": 1}

    monkeypatch.setattr(experiments, "run_experiments", run_experiments)
    monkeypatch.setattr(room, "workspace", lambda **options: None)
    monkeypatch.setattr("composite_core.study.queries.record.key_of", lambda workspace: "key")
    room.run_query_experiments()
    assert room.query_experiments() == {"queries": 1}


def test_work_that_waited_through_a_rename_does_not_recreate_the_directory(room):
    is_waiting, is_renamed = Event(), Event()

    def pause(*arguments):
        is_waiting.set()
        assert is_renamed.wait(TIMEOUT_SECONDS)

    old_directory = room.folder
    with ThreadPoolExecutor(1) as pool:
        with room.working(silent):
            waiting_run = pool.submit(Study("room").run, progress=pause)
            assert is_waiting.wait(TIMEOUT_SECONDS)
        room.rename("other")
        is_renamed.set()
        with pytest.raises(InputError, match='no study "room"'):
            waiting_run.result()
    assert not old_directory.exists()


def test_a_name_blocked_by_leftovers_can_be_used_but_other_files_are_kept(create_study, home):
    for path in ("room/queries/experiments.json", "mine/photos/holiday.jpg"):
        (home / "studies" / path).parent.mkdir(parents=True)
        (home / "studies" / path).write_text("{}")
    assert not (create_study("room").folder / "queries").exists()
    with pytest.raises(InputError, match="already a study"):
        create_study("mine")
