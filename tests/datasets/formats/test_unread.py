"""Files, photos and JSON keys that are not read get a notice; bookkeeping gets none."""

import json

import pytest

from composite_core.datasets.importing import read_dataset
from tests.datasets.formats.test_readers import SAMPLES, sample  # noqa: F401


def get_unread_notices(directory):
    notices = read_dataset(directory).changed
    return {notice.where: notice.why for notice in notices if "Not read" in notice.why}


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_other_label_files_are_reported_by_type(sample, name):  # noqa: F811
    directory = sample(name)
    (directory / "more").mkdir()
    for file in ["README.txt", "script.py", "more/a.jsonl", *(f"more/{n}.txt" for n in range(7))]:
        (directory / file).write_text("x")
    expected = {"more/a.jsonl", ", ".join(f"more/{n}.txt" for n in range(3)) + " and 4 more"}
    # These samples have a <part>, and an object with two names.
    expected |= {"voc": {"VOC files"}, "scene_graph": {*SAMPLES[name]}}.get(name, set())
    assert set(get_unread_notices(directory)) == expected


def test_photos_that_no_label_names_share_one_notice(sample, photo):  # noqa: F811
    for number in range(4):
        photo(f"new/{number}.png")
    (notice,) = read_dataset(sample("coco")).changed
    assert notice.where == "2.jpg, new/0.png, new/1.png and 2 more"
    assert "do not name these photos" in notice.why


def test_unknown_json_keys_are_counted_at_any_depth(sample):  # noqa: F811
    path = sample("gqa") / "val_sceneGraphs.json"
    graphs = json.loads(path.read_text())
    graphs["1"]["weather"] = "rain"
    for item in graphs["1"]["objects"].values():
        item["colour"] = "red"
    graphs["1"]["objects"]["7"]["relations"][0]["certainty"] = 1
    path.write_text(json.dumps(graphs))
    expected = 'Not read: "colour" (2), "certainty" (1), "weather" (1).'
    assert get_unread_notices(path.parent) == {path.name: expected}


def test_a_second_table_of_relations_and_extra_columns_are_reported(sample):  # noqa: F811
    directory = sample("table")
    (directory / "relations.csv").write_text("subject,predicate,object,negated\n1,on,2,no")
    (directory / "relationships.csv").write_text("subject,predicate,object\n2,under,1")
    expected = {'relations.csv, column "negated"', "relationships.csv"}
    assert set(get_unread_notices(directory)) == expected
