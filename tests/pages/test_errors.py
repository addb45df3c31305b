import re
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from composite_core.composites import Composite
from composite_core.datasets.labels import NO, YES
from composite_core.datasets.tables import BOX_COLUMNS
from tests.copies import copy_of

PAGE = Path(__file__).parents[2] / "pages" / "errors.py"


def visit(study, **parameters):
    app = AppTest.from_file(str(PAGE), default_timeout=120)
    app.query_params.update({"study": study.name, "task": "object_attribute"} | parameters)
    app.run()
    assert not app.exception and not app.error
    assert not re.search(r"\bnan\b|<NA>", text_of(app), re.I)
    return app


def text_of(app):
    html = [one.proto.body for one in app.get("html")]
    return " ".join(html + [one.value for one in [*app.markdown, *app.caption, *app.success]])


def every_tab(study, **parameters):
    labels = [tab.label for tab in visit(study, **parameters).tabs]
    return {label: visit(study, tab=label, **parameters) for label in labels}


@pytest.mark.parametrize(
    "view",
    [
        {},
        {"task": "triplet", "scope": "study", "photos": "test"},
        {"task": "region_attribute", "scope": "word"},
    ],
)
def test_every_tab_renders(small_demo, view):
    tabs = every_tab(small_demo, **view)
    assert "Independent scores AP" in text_of(tabs["Breakdown"])
    assert "paired over photos" in text_of(tabs["Compare"])


@pytest.mark.parametrize(
    ("case", "told"), [("none", "AP 0.00"), ("right", "AP 1.00"), ("wrong", "AP 0.00")]
)
def test_no_detections_only_right_ones_and_only_wrong_ones_render(small_demo, tmp_path, case, told):
    study = copy_of(small_demo)
    composite = Composite.from_key(study.results().composites["examples"].idxmax())
    labels, regions = study.labels_after(()), study.dataset.regions
    status, training = labels.of(composite.whole), study.workspace().in_split("validation")
    chosen = {
        "none": ~training[labels.image],
        "right": status == YES,
        "wrong": (status == NO) & ~regions["image"].isin(regions["image"][status == YES]),
    }[case]
    table = regions[["image", *BOX_COLUMNS]].assign(phrase=composite.phrase, score=0.9)
    # A prediction of something else shows that the model has seen the training photos.
    table.loc[~chosen, "phrase"] = composite.object
    table.to_csv(tmp_path / "found.csv", index=False)
    study.import_predictions(tmp_path / "found.csv", case)
    tabs = every_tab(study, model=case, composite=composite.key)
    assert told in text_of(tabs["Breakdown"])
    assert ("No errors here" in text_of(tabs["Breakdown"])) == (case == "right")


def test_a_link_opens_its_filter_and_its_crop(small_demo):
    row = (
        small_demo.errors()
        .breakdown()
        .rows.query("strategy == 'joint' and outcome == 'wrong_attribute'")
        .iloc[0]
    )
    link = {"composite": row["composite"], "strategy": "joint", "outcome": "wrong_attribute"}
    shown = text_of(app := visit(small_demo, crop=row["id"], **link))
    assert any(row["id"] in one.proto.json for one in app.get("bidi_component"))
    assert "Which word was it?" in shown
