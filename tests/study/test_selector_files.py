import json

import pytest

from composite_core import CompositeError
from tests.small_studies import generate_feature_data, import_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("features") / "features.npz"
    study = import_study(generate_feature_data(path, 400, object_count=8), features=path)
    study.run()
    return study


@pytest.mark.parametrize("content", [b"", b"image,object\n", b'{"images": []}', b"[]", b"\xff\xd8"])
def test_saving_does_not_overwrite_another_file(study, tmp_path, content):
    (path := tmp_path / "labels.json").write_bytes(content)
    with pytest.raises(CompositeError, match="exists, and is not a saved selector"):
        study.save_selector(path)
    assert path.read_bytes() == content


def test_saving_does_not_replace_a_directory(study, tmp_path):
    with pytest.raises(CompositeError, match="exists, and is not a saved selector"):
        study.save_selector(tmp_path)


def test_saving_replaces_an_earlier_selector(study, tmp_path):
    study.save_selector(path := tmp_path / "selector.json")
    expected = json.loads(path.read_text())
    path.write_text(json.dumps(expected | {"backbone": "earlier"}))
    study.save_selector(path)
    assert json.loads(path.read_text()) == expected


def test_a_later_format_version_is_refused(study, tmp_path):
    study.save_selector(path := tmp_path / "selector.json")
    record = json.loads(path.read_text())
    assert record["format_version"] == 1
    path.write_text(json.dumps(record | {"format_version": 2}))
    with pytest.raises(CompositeError, match=r"format version 2.*Upgrade"):
        study.apply_selector(path)
