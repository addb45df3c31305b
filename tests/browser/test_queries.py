from playwright.sync_api import expect

from composite_core import Study
from tests.browser.waiting import LONG_TIMEOUT_MS, open_page, settle


def test_attributes_are_merged_ranked_and_explained_and_the_link_keeps_them(
    page, server, small_demo
):
    open_page(page, f"{server}/find?study=demo")
    page.get_by_text("Several attributes").click()
    expect(page.get_by_text("Choose two or more attributes")).to_be_visible()
    for word in ("red", "metal"):
        page.get_by_role("combobox", name="Attributes").fill(word)
        page.get_by_role("option", name=word, exact=True).click()
        page.keyboard.press("Escape")
        expect(page.get_by_text("Choose two or more attributes")).to_have_count(0)
        settle(page)
    expect(page.get_by_text("Merge nothing")).to_be_visible()

    page.get_by_role("combobox", name="Merge by").click()
    page.get_by_role("option", name="Published rule").click()
    settle(page)
    answer = small_demo.query(["red", "metal"], rule="published")
    expect(page.get_by_text('Merge "metal" and "red".')).to_be_visible()
    page.reload()
    settle(page)
    marks = {"right": "✓ right", "wrong": "✗ wrong"}
    for name, ranking in answer["rankings"].items():
        captions = page.locator(f".st-key-matches-{name} figcaption")
        expect(captions).to_have_text([marks[one["outcome"]] for one in ranking["matches"]])
    expect(page.locator(".crop").first).not_to_have_js_property("naturalWidth", 0)

    drawn = {
        "Step by step": f"{answer['steps'][0]['merges'][0]['gain']:+.4f}",
        "Every combination": "Validated AP",
        "Map": "metal + red",
    }
    for tab, text in drawn.items():
        page.get_by_role("tab", name=tab).click()
        settle(page)
        expect(page.locator(".js-plotly-plot:visible", has_text=text)).to_be_visible()


def test_a_contradictory_or_stale_query_gets_a_plain_answer(page, server):
    open_page(page, f"{server}/find?study=demo&mode=attributes&words=red,blue,red,nonsense")
    expect(page.get_by_text("unknown, repeated or too many")).to_be_visible()
    expect(page.get_by_text("may contradict itself")).to_be_visible()
    expect(page.get_by_text("Too few training photos for one detector")).to_be_visible()


def test_the_experiments_run_as_a_job_and_fill_the_evidence(page, new_server, home):
    study = Study.demo()
    with new_server() as server:
        open_page(page, f"{server}/?study=demo&tab=Evidence")
        page.get_by_role("button", name="Run the experiments").click()
        expect(page.get_by_text("Readiness to merge")).to_be_visible(timeout=LONG_TIMEOUT_MS)
        record = study.query_experiments()
        expect(
            page.get_by_text(f"Over {record['kinds']['few']['queries']} queries")
        ).to_be_visible()
        readiest = record["readiness"][0]["attribute"]
        expect(page.locator("[class*=chart-readiness] .annotation").first).to_have_text(readiest)
        expect(page.get_by_test_id("stException")).to_have_count(0)
