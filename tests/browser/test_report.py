from playwright.sync_api import expect

from tests.awkward import ATTRIBUTES, OBJECTS, awkward_study


def test_the_exported_report_draws_names_as_text(places, page, tmp_path):
    awkward_study("awkward report").export(tmp_path / "out")
    page.set_content((tmp_path / "out" / "image_attribute" / "report.html").read_text("utf-8"))
    for name in OBJECTS + ATTRIBUTES:
        expect(page.locator("svg text").filter(has_text=name).first).to_be_attached()
    expect(page.locator("img[src=x]")).to_have_count(0)
