import json
import subprocess
import sys

import pytest


def test_import_run_report_and_locate(composites, small_demo, tmp_path):
    dataset = small_demo.dataset
    words = dataset.attributes.query("label == 'yes'").groupby("region")["attribute"].agg(";".join)
    table = dataset.regions.assign(attributes=dataset.regions["id"].map(words))
    table["image"] = table["image"].map(dataset.images.set_index("id")["path"])
    table.drop(columns="ignore").to_csv(tmp_path / "labels.csv", index=False)
    command = "import", tmp_path / "labels.csv", "--name", "mine", "--images", small_demo.folder

    status, output, _ = composites(*command, "--dry-run", "--json")
    assert (status, json.loads(output)["counts"]["regions"]) == (0, len(table))
    assert composites("report", "mine")[0] == 2
    assert composites(*command)[0] == 0
    assert "already a study" in composites(*command)[2]

    phrase = small_demo.results().composites.sort_values("examples")["phrase"].iloc[-1]
    status, output, errors = composites(
        "run", "mine", "--task", "region_attribute", "--size", 308, "--only", phrase
    )
    assert status == 0
    assert errors.startswith("1 composite to validate")
    assert f'"{phrase}"' in output
    report = json.loads(composites("report", "mine", "--json")[1])
    assert {"total", "backbone"} <= report["seconds"].keys()
    assert report["tasks"]["region_attribute"]["validated"] == 1

    photo = dataset.images["path"].iloc[0]
    (found,) = json.loads(composites("locate", "demo", phrase, photo, "--json")[1])
    assert len(found["detections"][0]["box"]) == 4
    assert "->" in composites("locate", "demo", "person riding horse", photo)[1]


def test_the_report_has_the_policies_the_grounding_and_the_evidence(composites, small_demo):
    report = json.loads(composites("report", "demo", "--json")[1])
    policies = {
        "independent",
        "joint",
        "published_selector",
        "recommended",
        "cross_validation",
        "oracle",
    }
    assert policies <= report["tasks"]["object_attribute"]["scores"]["mean_iou"].keys()
    assert 0 < report["grounding"]["recall_at_0.5"] <= report["grounding"]["recall_at_0.1"]
    text = composites("report", "demo", "--evidence")[1]
    assert all(part in text for part in ("synthetic", "joint, with relations", "share_held"))


def test_ground_ranks_the_test_photos(composites, small_demo):
    graph = "person riding horse; person wearing hat"
    found = json.loads(composites("ground", "demo", graph, "--json", "--top", 3)[1])
    assert [one["name"] for one in found[0]["objects"]] == ["person", "horse", "hat"]
    assert found[0]["log_probability"] > found[2]["log_probability"]
    assert "spatial" in composites("ground", "demo", graph)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "nothing"], 'no study "nothing"'),
        (["report", "../demo"], "cannot name a study"),
        (["import", "missing.csv", "--name", "x"], "missing.csv"),
        (["run", "demo", "--cost", "0"], "cost cannot be 0"),
        (["run", "demo", "--task", "dance"], 'no task "dance"'),
        (["run", "demo", "--sample", "-1"], "sample cannot be"),
        (["run", "demo", "--only", "horse"], "not a composite"),
        (["run", "demo", "--backbone", "vgg99"], "no pretrained model"),
        (["locate", "demo", "hrose", "a.jpg"], '"horse"'),
        (["locate", "demo", "horse", "a.jpg"], "a.jpg"),
        (["locate", "demo", "horse", __file__], "test_cli.py"),
    ],
)
def test_bad_input_exits_with_2_and_a_sentence(composites, small_demo, arguments, message):
    status, output, errors = composites(*arguments)
    assert (status, output) == (2, "")
    assert message in errors


def test_help_and_report_import_nothing_slow(small_demo):
    code = (
        "import sys, composite_core.cli; composite_core.Study('demo').report(); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"torch", "pandas", "numba", "numpy"} & set(loaded.stdout.split())
