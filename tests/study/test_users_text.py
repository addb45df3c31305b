"""Names that look like markup, formulas or paths stay text in every export and in the terminal."""

import csv

import numpy as np
import pandas as pd
import pytest

from composite_core import Study
from composite_core.study.exports.detectors import Detectors
from tests.awkward import ATTRIBUTES, OBJECTS, awkward_study


@pytest.fixture(scope="module")
def study(places):
    return awkward_study("awkward exports")


@pytest.fixture(scope="module")
def exported(study, tmp_path_factory):
    study.export(folder := tmp_path_factory.mktemp("around") / "out")
    return folder


def test_no_name_becomes_a_path(exported):
    assert list(exported.parent.iterdir()) == [exported]
    assert all(path.stem.isidentifier() for path in exported.rglob("*"))


def test_no_cell_or_heading_is_a_formula(exported):
    cells = set()
    for path in exported.rglob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", " =1+1", " =2+2"} <= cells
    risky = pd.Series([cell for cell in cells if cell.startswith(tuple("=+-@"))], dtype="str")
    assert risky[pd.to_numeric(risky, errors="coerce").isna()].tolist() == []


@pytest.mark.parametrize("kind", ["csv", "coco"])
def test_names_import_again_unchanged(study, exported, kind):
    vectors = pd.DataFrame(study.dataset.vectors.matrix, study.dataset.regions["image"])
    again = Study.import_data(exported / "labels" / kind, f"awkward {kind}", features=vectors)

    def labels(dataset):
        rows = dataset.attributes.join(dataset.regions.set_index("id")["object"], on="region")
        return rows.value_counts(["object", "attribute", "label"]).to_dict()

    assert labels(again.dataset) == labels(study.dataset)
    assert set(again.dataset.attributes["attribute"]) == set(ATTRIBUTES)


@pytest.mark.parametrize(("attribute", "name"), list(zip(ATTRIBUTES, OBJECTS, strict=True)))
def test_a_phrase_is_typed_and_printed_as_it_is(study, exported, composites, attribute, name):
    status, output, _ = composites("run", study.name, "--only", f"{attribute} {name}")
    assert status == 0 and f"{attribute} {name}" in output
    features = np.asarray(study.dataset.vectors.matrix)
    assert len(Detectors(exported / "detectors").score(f"{attribute} {name}", features)) == 320


def test_a_files_control_characters_do_not_reach_the_terminal(composites, tmp_path):
    (tmp_path / "labels.csv").write_text("image,object\n\x1b[2J[/b]absent.jpg,cat")
    status, _, error = composites("import", tmp_path, "--name", "x", "--dry-run")
    assert status == 2 and "[2J[/b]absent.jpg" in error and "\x1b" not in error
