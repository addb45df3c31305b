"""A study whose every word, file name and note would be markup if it were let."""

import shutil
from dataclasses import replace
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from composite_core import Study
from composite_core.composites import Composite
from composite_core.study.store import new_study, write_study
from tests.browser.waiting import hover_point, open_page, settle

MARKUP = "**zq**<img src=zq><b>zq</b>:red[zq]$zq$"
# Wherever markup is obeyed, an element holds "zq" alone.
OBEYED = """() => [...document.querySelectorAll("body *")]
    .filter(one => one.textContent.trim() == "zq" || one.matches("img[src=zq], .katex"))
    .map(one => one.parentElement.parentElement.outerHTML.slice(0, 300))"""
FIRST_MARKS = """chart => chart._fullData.filter(trace => trace.x?.length && trace.y?.length)
    .slice(0, 3).map(trace => ["x", "y"].map(name => {
        const axis = chart._fullLayout[trace[name + "axis"].replace(name, name + "axis")];
        const isLength = trace.type == "bar" && (trace.orientation == "h") == (name == "x");
        const value = isLength ? trace[name][0] / 2 : trace[name][0];
        return chart.getBoundingClientRect()[name] + axis._offset + axis.d2p(value) || 0;
    }))"""


def marked(words):
    return "=1+1../" + words + MARKUP


@pytest.fixture(scope="module")
def study(small_demo):
    data = small_demo.dataset
    dataset = replace(
        data,
        images=data.images.assign(id=marked(data.images["id"])),
        regions=data.regions.assign(
            image=marked(data.regions["image"]), object=marked(data.regions["object"])
        ),
        attributes=data.attributes.assign(attribute=marked(data.attributes["attribute"])),
        relations=data.relations.assign(predicate=marked(data.relations["predicate"])),
    )
    lost = {"where": MARKUP, "why": MARKUP, "images": 1, "regions": 0, "relations": 0}
    with new_study("_zq_") as folder:
        write_study(
            folder, dataset, small_demo.settings, format="table", skipped=[lost], changed=[]
        )
    study = Study("_zq_")
    study.run()
    yield study
    shutil.rmtree(study.folder)


def obeyed(page, hovers):
    """On the page, and while pointing at its charts. What those say is added to `hovers`."""
    settle(page)
    loading = page.get_by_text("Drawing the chart").or_(page.get_by_test_id("stSkeleton"))
    expect(loading).to_have_count(0)
    found = page.evaluate(OBEYED)
    for chart in page.locator(".js-plotly-plot:visible").all():
        chart.scroll_into_view_if_needed()
        for x, y in chart.evaluate(FIRST_MARKS):
            hover_point(page, x, y)
            found += page.evaluate(OBEYED)
            hovers += chart.locator(".hovertext").all_text_contents()
    return found


def test_the_check_sees_markup_that_is_obeyed(page):
    page.set_content(f"<p>{MARKUP}</p>")
    assert len(page.evaluate(OBEYED)) == 2


def test_every_page_and_tab_shows_names_as_they_are(page, server, study):
    phrase, triplet = (
        Composite.from_key(study.results(task).composites["examples"].idxmax())
        for task in ("object_attribute", "triplet")
    )
    crop = study.errors().breakdown().rows.query("composite == @phrase.key and region != ''")[:1]
    for action in ("tag", "note"):
        study.edit(action, crop, MARKUP)
    words = Composite(attributes=tuple(study.dataset.attributes["attribute"].unique()[:2]))
    views = [
        ("", {}),
        ("composite", {}),
        ("composite", {"task": "triplet", "composite": triplet.key, "tab": "Position"}),
        ("train", {}),
        ("find", {}),
        ("find", {"q": f"{triplet.phrase}; {phrase.phrase}"}),
        ("find", {"q": f"unknown{MARKUP}"}),
        ("find", {"mode": "attributes", "words": words.key}),
        ("errors", {}),
        ("errors", {"scope": "study", "tab": "Confusions"}),
        ("errors", {"crop": crop["id"].item(), "tab": "Breakdown"}),
        ("data", {"tab": "This study"}),
        *(("learn", {"step": step}) for step in range(1, 10)),
    ]
    found, hovers = {}, []
    for name, parameters in views:
        link = urlencode({"study": study.name, "composite": phrase.key} | parameters)
        open_page(page, f"{server}/{name}?{link}")
        expect(
            page.get_by_test_id("stMain").get_by_role("heading").or_(page.locator(".verdict")).first
        ).to_be_visible()
        found[name, str(parameters)] = obeyed(page, hovers)
        if name != "learn":
            expect(page.get_by_test_id("stMain")).to_contain_text("zq")
        for tab in [] if "tab" in parameters else page.get_by_role("tab").all()[1:]:
            tab.click()
            found[name, tab.inner_text()] = obeyed(page, hovers)
    assert {where: sorted(set(own))[:2] for where, own in found.items() if own} == {}
    assert any("<b>zq</b>" in text for text in hovers)
