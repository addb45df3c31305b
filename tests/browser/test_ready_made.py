"""A first start on a machine with no study, cache, model or network."""

from playwright.sync_api import expect

from tests.browser.waiting import open_page, settle

STEPS = range(1, 10)
PICTURE = ".js-plotly-plot, .photo img, img.crop"


def test_every_page_and_step_shows_a_picture(page, new_server, tmp_path, monkeypatch):
    for name in ("COMPOSITES_HOME", "COMPOSITES_CACHE", "HF_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    addresses = ["?tab=Heat map", "composite", "find?q=metal car", "errors", "errors?tab=Map"]
    addresses += [f"learn?step={step}" for step in STEPS]
    with new_server() as url:
        for address in addresses:
            open_page(page, f"{url}/{address}")
            expect(page.locator(PICTURE).first).to_be_visible()
            settle(page)
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0, timeout=1)
            page.wait_for_function("[...document.images].every(one => !one.complete || one.width)")
    assert not [*(tmp_path / "composites_cache").glob("tokens/*")]
