import pytest

from composite_core import Study
from composite_core.errors import InputError
from composite_core.sharing.mode import for_visitors, sharing
from composite_core.study.search.finding import keep_upload
from composite_core.study.views.packing import make_pack
from composite_core.study.workers.jobs import start_job
from tests.copies import copy_of


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_the_library_refuses_every_change(small_demo, tmp_path):
    study = copy_of(small_demo)
    rows = study.errors().breakdown().rows[:1]
    study.edit("tag", rows, "dark")
    (table := tmp_path / "table.csv").write_text(f"image,chair\n{rows['image'].item()},0.5")
    changes = [
        lambda: study.edit("tag", rows, "light"),
        study.undo,
        study.run,
        study.delete,
        study.run_query_experiments,
        lambda: study.rename("other"),
        lambda: study.export(tmp_path / "out"),
        lambda: study.pack(tmp_path / "out.zip"),
        lambda: make_pack(study.name),
        lambda: study.save_settings(study.settings.changed(cost=3)),
        lambda: study.add_photos(table),
        lambda: study.import_columns(table),
        lambda: Study.preview(table),
        lambda: Study.import_data(table, "new"),
        lambda: keep_upload(b"", "photo.jpg"),
        lambda: start_job("run", study.name, "Training"),
    ]
    before = files(study.folder.parents[1]), files(tmp_path)
    with sharing([study.name]):
        for change in changes:
            with pytest.raises(InputError, match="read-only"):
                change()
    assert (files(study.folder.parents[1]), files(tmp_path)) == before


def test_other_studies_do_not_exist(small_demo):
    private = copy_of(small_demo)
    with sharing(["demo"]):
        assert Study.names() == ["demo"]
        with pytest.raises(InputError, match=r"Studies: demo\.$"):
            Study(private.name)


@pytest.mark.parametrize(
    ("message", "hidden"),
    [
        ("/home/a b/x.jpg is missing", True),
        ("No such file: '/srv/x'", True),
        (r"It is in C:\Users\x.", True),
        (r'"\\nas\photos" is gone', True),
        ('There is no word "black/white". Use 1/2 or a / b.', False),
    ],
)
def test_a_message_with_a_path_is_kept_from_visitors(message, hidden):
    assert for_visitors(message) == message
    with sharing([]):
        assert (for_visitors(message) != message) == hidden
