import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from composite_core import Study
from composite_core.datasets.images import file_digest
from composite_core.errors import InputError
from composite_core.study.managing import relinking
from composite_core.study.views.thumbnails import thumbnail

pytestmark = pytest.mark.slow


@pytest.fixture
def study(labelled):
    study = Study.import_data(labelled("first", range(8)), "mine", near_duplicates=False)
    study.add_photos(labelled("second", range(8, 12)), near_duplicates=False)
    return study


def test_photos_are_found_by_their_contents_and_nothing_else_changes(study, tmp_path):
    digest, key = study.dataset.digest, study.workspace().proposer.key
    assert not relinking.seem_moved(study)
    moved = Path(shutil.move(tmp_path / "first", tmp_path / "disk" / "deep"))
    for old, new in (("0", "spare"), ("1", "0"), ("spare", "1")):
        (moved / f"{old}.png").rename(moved / f"{new}.png")
    assert relinking.seem_moved(study)
    assert relinking.troubles(study).sentences[0].startswith("8 photos are missing")
    with pytest.raises(InputError, match="missing"):
        thumbnail("mine", "0.png")
    assert study.relink(tmp_path / "disk").sentence == "Photos: 8 found again."
    for opened in (study, Study("mine")):
        for images in (opened.dataset.images, opened.pinned.images):
            assert images["path"].map(file_digest).tolist() == images["digest"].tolist()
        assert (opened.dataset.digest, opened.workspace().proposer.key) == (digest, key)
    assert study.workspace().photos[0].path == str(moved / "1.png")
    assert thumbnail("mine", "0.png")


def test_a_changed_photo_gives_way_to_its_original_or_is_accepted_if_its_size_fits(study, tmp_path):
    (tmp_path / "backup").mkdir()
    shutil.copy(tmp_path / "first" / "0.png", tmp_path / "backup")
    assert not relinking.survey(study).sentences
    for number, size in enumerate([(40, 30), (40, 30), (80, 60)]):
        Image.new("L", size, 200 + number).save(tmp_path / "first" / f"{number}.png")
    assert len(study.relink().changed) == 3
    done = study.relink(tmp_path / "backup", accept_changed=True)
    assert (done.found, done.accepted, done.changed) == (1, 1, [str(tmp_path / "first" / "2.png")])
    assert relinking.survey(study).changed["id"].tolist() == ["2.png"]
    assert study.pinned.images["digest"][1] == file_digest(tmp_path / "first" / "1.png")


def test_photos_are_read_once_while_they_stay_as_they_are(study, monkeypatch):
    relinking.survey(study)
    monkeypatch.delattr(relinking, "file_digest")
    assert not relinking.survey(study).sentences


def test_the_command_fails_until_every_photo_is_found(study, tmp_path, composites):
    for name in ("first", "second"):
        shutil.move(tmp_path / name, tmp_path / "disk" / name)
    assert "is not a folder" in composites("relink", "mine", tmp_path / "nowhere")[2]
    status, output, message = composites("relink", "mine", tmp_path / "disk" / "first", "--json")
    assert (status, json.loads(output)["found"], len(json.loads(output)["missing"])) == (2, 8, 4)
    assert "No copy of" in message
    assert composites("relink", "mine", tmp_path / "disk")[:2] == (0, "Photos: 4 found again.\n")
