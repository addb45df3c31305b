import json
import queue
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from streamlit.testing.v1 import AppTest

from composite_core import Study
from composite_core.plots.wording import signed
from composite_core.study.store import new_study, write_study
from composite_core.study.views import mapping
from composite_core.study.views.findings import by_promise, outcome_sentence
from composite_core.study.views.sentences import verdict_sentence
from pages.widgets import ahead
from pages.widgets.phrase_list import ROWS_PER_PAGE

ROOT = Path(__file__).parents[2]
DASHBOARD = "import app; app.frame.show()"
RESULTS_TABS = ["Phrases", "Heat map", "Predictions", "Budget", "Evidence"]
COMPOSITE_TABS = ["Examples", "Margins", "Statistics"]


@pytest.fixture(autouse=True)
def no_compiling(monkeypatch):
    monkeypatch.setattr(mapping, "quick_method", lambda: "pca")
    monkeypatch.setattr(ahead, "SECONDS_TO_DRAW", 0)


def visit(page, **parameters):
    app = AppTest.from_string(DASHBOARD, default_timeout=120)
    app.switch_page(str(ROOT / "pages" / f"{page}.py"))
    app.query_params.update(parameters)
    app.run()
    assert not app.exception and not app.error
    return app


def every_tab(page, **parameters):
    labels = [tab.label for tab in visit(page, **parameters).tabs]
    return {label: visit(page, tab=label, **parameters) for label in labels}


def html_of(app):
    return " ".join(one.proto.body for one in app.get("html"))


def listed(app):
    rows = BeautifulSoup(html_of(app), "html.parser").select(".phrases tbody th")
    return [row.text for row in rows]


def charts_of(app):
    return [json.loads(json.loads(one.proto.json)["figure"]) for one in app.get("bidi_component")]


def markdown_of(app):
    return " ".join(one.value for one in [*app.markdown, *app.caption, *app.info, *app.warning])


def assert_readable(tabs):
    for app in tabs.values():
        cells = " ".join(table.value.to_string() for table in app.table)
        assert not re.search(
            r"\bnan\b|<NA>|-0\.0+\b", markdown_of(app) + html_of(app) + cells, re.I
        )


def test_every_tab_of_results_draws(small_demo):
    tabs = every_tab("results", study="demo")
    assert list(tabs) == RESULTS_TABS
    assert_readable(tabs)
    results = small_demo.results()
    assert listed(tabs["Phrases"]) == list(by_promise(results.composites)["phrase"][:ROWS_PER_PAGE])
    assert outcome_sentence(results) in unescape(html_of(tabs["Phrases"]))
    assert "Other data" in markdown_of(tabs["Evidence"])


@pytest.mark.parametrize("task", ["object_attribute", "triplet"])
def test_every_tab_of_a_composite_draws(small_demo, task):
    table = small_demo.results(task).composites
    key = table["examples"].idxmax()
    tabs = every_tab("composite", study="demo", task=task, composite=key)
    assert set(tabs) == {*COMPOSITE_TABS, *["Position"] * (task == "triplet")}
    assert_readable(tabs)
    shown = html_of(tabs["Examples"])
    assert verdict_sentence(table.loc[key]) in unescape(shown)
    assert shown.count('class="crop"') == table.loc[key, "examples"]
    margins = [metric.value for metric in tabs["Margins"].metric]
    assert margins[1:] == [signed(table.loc[key, kind]) for kind in ("validated", "test")]


def test_triplets_have_evidence_and_a_heat_map(small_demo):
    tabs = every_tab("results", study="demo", task="triplet")
    assert_readable(tabs)
    assert tabs["Heat map"].get("bidi_component")
    assert "scene graphs" in tabs["Evidence"].subheader[-2].value


def test_search_narrows_the_table(small_demo):
    app = visit("results", study="demo")
    phrases = listed(app.text_input[0].set_value("RED").run())
    assert set(phrases) == {p for p in small_demo.results().composites["phrase"] if "red" in p}
    assert "No phrase matches" in app.text_input[0].set_value("(*").run().info[0].value


def test_the_table_can_be_sorted(small_demo):
    table = small_demo.results().composites.set_index("phrase")
    app = visit("results", study="demo")
    shown = listed(app.main.selectbox[1].set_value("Most examples first").run())
    assert list(table.loc[shown, "examples"]) == sorted(table["examples"])[::-1][:ROWS_PER_PAGE]


def test_the_next_map_is_started_ahead(small_demo, monkeypatch):
    asked = queue.SimpleQueue()
    monkeypatch.setattr(mapping, "prepare_map", lambda _, found, __: asked.put(found.composite.key))
    keys = by_promise(small_demo.results().composites).index
    visit("results", study="demo")
    assert asked.get(timeout=60) == keys[0]
    visit("composite", study="demo", composite=keys[3])
    assert asked.get(timeout=60) == keys[4]


@pytest.mark.parametrize("name", ["study", "run", "task", "composite"])
def test_a_stale_link_gets_a_sentence(small_demo, name):
    app = visit("composite", **{"study": "demo", "tab": "Margins", name: "gone"})
    assert len(app.warning) == 1
    assert "gone" not in app.query_params.get(name, "")
    assert 'class="verdict"' in html_of(app)


def test_another_task_goes_into_the_url_and_drops_the_composite(small_demo):
    app = visit("composite", study="demo", tab="Margins")
    app.selectbox("url.task").set_value("triplet").run()
    assert "triplet" in app.query_params["task"] and not app.warning
    assert app.selectbox("url.composite").value in small_demo.results("triplet").composites.index


def test_a_run_that_validated_nothing_says_what_to_do(small_demo):
    study = Study.demo("unvalidated", scenes=100)
    study.run(sample=0, tasks="region_attribute")
    results = every_tab("results", study=study.name)
    composite = every_tab("composite", study=study.name)
    assert list(results) == ["Phrases"] and list(composite) == COMPOSITE_TABS
    assert_readable(results | composite)
    assert "Train some" in html_of(results["Phrases"])
    assert "Train it" in composite["Margins"].info[0].value


def test_a_partial_run_draws_and_an_earlier_one_can_be_chosen(small_demo):
    study = Study.demo("partial", scenes=100)
    study.run(sample=0, tasks="region_attribute")
    study.run(sample=2, tasks="region_attribute", strategies=["joint"])
    table = study.results().composites
    assert_readable(every_tab("results", study="partial"))
    for key in (table["validated"].idxmax(), table["validated"].isna().idxmax()):
        assert_readable(every_tab("composite", study="partial", composite=key))
    app = visit("results", study="partial")
    assert f"Not validated yet: {len(table) - 2}." in html_of(app)
    assert "Train some" in html_of(app.selectbox("url.run").set_value("1").run())
    assert app.query_params["run"] == "1"


def test_labels_stay_text(small_demo):
    regions, attributes = small_demo.dataset.regions, small_demo.dataset.attributes
    marked_up = replace(
        small_demo.dataset,
        regions=regions.assign(object="<img src=x>" + regions["object"]),
        attributes=attributes.assign(attribute="**x** :red[x] " + attributes["attribute"]),
    )
    with new_study("marked up") as folder:
        write_study(folder, marked_up, small_demo.settings)
    study = Study("marked up")
    study.run(tasks="region_attribute")
    for page in ("results", "composite"):
        for app in every_tab(page, study=study.name).values():
            charts = json.dumps(charts_of(app))
            links = " ".join(one.proto.label for one in app.get("page_link"))
            assert "<img src=x>" not in html_of(app) + charts
            assert not re.search(r"\*\*x\*\*|:red\[|<img src=x", markdown_of(app) + links)
    assert "&lt;img src=x&gt;" in html_of(visit("composite", study=study.name))


def test_the_server_imports_neither_torch_nor_umap(small_demo):
    script = """
import sys
from streamlit.testing.v1 import AppTest
from composite_core.study.views import mapping
mapping.quick_method = lambda: "tsne"
for page, tab in [("results", "Evidence"), ("composite", "Examples"), ("composite", "Position")]:
    app = AppTest.from_string("import app; app.frame.show()", default_timeout=120)
    app.switch_page(f"{sys.argv[1]}/pages/{page}.py")
    app.query_params.update(study="demo", task="triplet", tab=tab)
    assert app.run().get("bidi_component")
assert not {"torch", "umap", "openTSNE"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, str(ROOT)], cwd=ROOT, check=True)


def test_the_first_page_waits_for_no_library_of_the_pipeline(small_demo):
    script = """
import sys
from streamlit.testing.v1 import AppTest
from pages.widgets import ahead
ahead.SECONDS_TO_DRAW = 600
app = AppTest.from_string("import app; app.frame.show()", default_timeout=120)
app.query_params.update(study="demo")
assert app.run().tabs and not app.exception
assert not {"scipy", "numba", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
