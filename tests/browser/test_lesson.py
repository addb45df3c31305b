import re
import shutil

import pytest
from playwright.sync_api import expect

from composite_core import Study
from composite_core.composites import Composite
from composite_core.plots.wording import signed
from composite_core.storage.atomic import write_json
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.sandbox import APPLES, Sandbox
from tests.browser.waiting import open_page, settle


@pytest.fixture
def copy(small_demo, tmp_path, monkeypatch):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    shutil.copytree(small_demo.folder, tmp_path / "studies" / "demo")
    return Study("demo")


def name_extremes(study):
    """The small demo is too small for verdicts. Its best and worst phrases are given some."""
    results = study.results("region_attribute")
    table = results.composites.assign(verdict="undecided")
    margins = table.loc[table["images"] >= 9, "validated"]
    table.loc[margins.idxmax(), "verdict"] = "joint"
    table.loc[margins.idxmin(), "verdict"] = "independent"
    table.to_parquet(results.folder / "composites.parquet")
    return table.loc[[margins.idxmax(), margins.idxmin()], "phrase"]


def go(page, button, step):
    settle(page)
    page.get_by_role("button", name=button).click()
    expect(page).to_have_url(re.compile(f"step={step}"))
    settle(page)
    expect(page.locator(f".st-key-step-{step}")).to_be_visible()


def changes(page, action, what=".verdict"):
    """The action changes what the step shows."""
    shown = page.locator(what).first
    before = shown.inner_html()
    action()
    page.wait_for_function(
        "([what, before]) => (document.querySelector(what)?.innerHTML ?? before) !== before",
        arg=[what, before],
    )
    settle(page)


def slides(page, key, number=0, what=".verdict"):
    changes(page, lambda: page.get_by_role("slider").nth(number).press(key), what)


def test_the_whole_lesson_is_walked_without_the_internet(page, new_server, copy):
    winner, loser = name_extremes(copy)
    card = page.locator(".verdict")
    with new_server() as url:
        open_page(page, f"{url}/learn?study=demo")
        expect(page.locator(".photo img")).not_to_have_js_property("naturalWidth", 0)
        expect(page.get_by_text("= product")).to_be_visible()
        page.get_by_text("Joint", exact=True).click()
        expect(card.filter(has_text="One look to learn")).to_be_visible()

        go(page, "Next", 2)
        expect(page.locator(".js-plotly-plot")).to_have_count(2)
        for phrase, outcome in ((loser, "Not this time.*0 of 1"), (winner, "Right.*1 of 1")):
            expect(card).to_have_count(0)
            page.get_by_role("button", name=phrase).click()
            expect(page.get_by_text(re.compile(outcome))).to_be_visible()
            expect(card.filter(has_text="jointly")).to_contain_text(winner)
            page.get_by_role("button", name="Play again").click()

        expect(card).to_have_count(0)
        go(page, "Next", 3)
        expect(card.filter(has_text="Independent leads")).to_be_visible()
        slides(page, "End", 0)
        slides(page, "End", 1, ".scatterlayer")
        slides(page, "End", 2)
        expect(card.filter(has_text="Joint leads")).to_be_visible()

        go(page, "Next", 4)
        slides(page, "Home")
        expect(card.filter(has_text="With 3 examples")).to_be_visible()
        go(page, "Go deeper", 5)
        slides(page, "Home")
        go(page, "Next", 6)
        page.get_by_text("Calibration", exact=True).last.click()
        settle(page)
        expect(card.filter(has_text="Without calibration")).to_be_visible()
        go(page, "Next", 7)
        slides(page, "End", what=".scatterlayer")

        go(page, "Next", 8)
        slides(page, "End")
        page.get_by_role("tab", name="Redraw the folds").click()
        settle(page)
        expect(card.filter(has_text="of 5 drawings")).to_be_visible()
        settle(page)
        slides(page, "End")
        expect(page.locator(".scatterlayer .point")).to_have_count(20)

        go(page, "Next", 9)
        expect(page.get_by_text("needs three attributes that occur together")).to_be_visible()

        go(page, "Next", "end")
        expect(page.get_by_text("no results on real photos yet")).to_be_visible()
        write_json(copy.folder / "study.json", copy.record | {"synthetic": False})
        page.reload()
        settle(page)
        expect(card.filter(has_text="on the test photos")).to_be_visible()


def test_the_sandbox_follows_a_slider_that_is_still_held(page, server, small_demo):
    margins = Course.of(small_demo).exhibit(Sandbox, Composite()).margins
    open_page(page, f"{server}/learn?study=demo&step=3")
    page.get_by_role("slider", name="Examples").press("ArrowRight")
    page.get_by_role("slider", name="Spread").press("Home")
    page.get_by_role("slider", name="Change with the object").hover()
    page.mouse.down()
    page.mouse.move(page.viewport_size["width"] - 1, 300)
    expect(page.locator(".verdict")).to_contain_text(signed(margins[2, 0, -1]))
    expect(page.locator(".player label b")).to_have_text(["12", "0.15", "100%"])
    points = page.locator(".chart").first.locator(".scatterlayer .point")
    expect(points).to_have_count(2 * 2 * (APPLES + 12))


def test_a_link_opens_its_step_in_large_type(page, server):
    open_page(page, f"{server}/learn?study=demo&step=3&large=true")
    expect(page.get_by_role("heading", name="A sandbox")).to_be_visible()
    expect(page.locator("html")).to_have_css("font-size", "20px")
    expect(page.locator(".legendtext").first).to_have_css("font-size", "17px")
    go(page, "Next", 4)
    go(page, "Finish", "end")
    assert "large=true" in page.url
    page.get_by_text("Large type").click()
    expect(page.locator("html")).not_to_have_css("font-size", "20px")


def test_a_step_that_a_study_cannot_support_is_offered_on_the_demo(page, new_server, copy):
    shutil.copytree(copy.folder, copy.folder.with_name("own"))
    name_extremes(copy)
    with new_server() as url:
        open_page(page, f"{url}/learn?study=own&step=2")
        page.get_by_role("button", name="See this step on the demo").click()
        settle(page)
        expect(page.get_by_text("Round 1 of 1")).to_be_visible()
        assert "study=demo" in page.url
