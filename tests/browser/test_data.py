import zipfile

import pandas as pd
from playwright.sync_api import expect

from composite_core import Study
from composite_core.study.workers.jobs import list_jobs
from tests.browser.waiting import LONG_TIMEOUT_MS, open_page, settle


def shop_zip(demo, path, rows):
    """A catalogue as someone might keep it: other headings, a synonym, and a missing photo."""
    dataset = demo.dataset
    regions = dataset.regions.assign(area=lambda r: (r.x2 - r.x1) * (r.y2 - r.y1))
    largest = regions.sort_values("area").drop_duplicates("image", keep="last")
    largest = largest.merge(dataset.images[["id", "path"]], left_on="image", right_on="id")[rows]
    largest = largest.reset_index(drop=True)
    table = pd.DataFrame({"Picture": [f"{n}.jpg" for n in largest.index]})
    table["Type"] = (largest["object"] == largest["object"].mode()[0]).map({True: "a", False: "b"})
    table["Side"] = (largest["x1"] < largest["x1"].median()).map({True: "left", False: "right"})
    table.loc[:5, "Side"] = "port"
    table.loc[len(table)] = ["gone.jpg", "a", "left"]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("shop/catalogue.csv", table.to_csv(index=False, sep=";"))
        for number, photo in largest["path"].items():
            archive.write(photo, f"shop/photos/{number}.jpg")
    return path


def test_from_a_zip_to_a_verdict(page, new_server, small_demo, tmp_path, monkeypatch):
    archive = shop_zip(small_demo, tmp_path / "My shop.zip", slice(48))
    more = shop_zip(small_demo, tmp_path / "More.zip", slice(46, 60))
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    with new_server() as server:
        open_page(page, f"{server}/data")
        page.locator("input[type=file]").set_input_files(archive)
        settle(page)
        expect(page.get_by_text("Skipped: 1 photo, 1 region.")).to_be_visible()
        expect(page.locator(".photo img")).to_have_count(4)
        with page.expect_download() as listed:
            page.get_by_role("button", name="Download the full list").click()
        assert "gone.jpg" in listed.value.path().read_text("utf-8")

        settle(page)
        page.get_by_text("Tidy the words").click()
        # A list closes when its box moves, so the section has to finish opening.
        page.wait_for_function("document.getAnimations().length == 0")
        page.get_by_label("into the word").fill("left")
        page.get_by_role("combobox", name="Merge these synonyms").click()
        page.get_by_role("option", name="port").click()
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Merge", exact=True).click()
        expect(page.get_by_text('Merged into "left"')).to_be_visible()

        settle(page)
        page.get_by_role("button", name="Build and run").click()
        settle(page)
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        expect(page.get_by_role("heading", name="Joint or independent?")).to_be_visible(
            timeout=LONG_TIMEOUT_MS
        )
        settle(page)
        expect(page.locator(".verdict")).to_contain_text("phrases")
        study = Study("My shop")
        assert set(study.dataset.attributes["attribute"]) == {"left", "right"}
        assert study.results().composites["verdict"].notna().all()

        page.get_by_role("link", name="Data").click()
        settle(page)
        page.get_by_role("tab", name="Add photos").click()
        expect(page.get_by_text("Add labelled photos to")).to_be_visible()
        settle(page)
        page.locator("input[type=file]").set_input_files(more)
        settle(page)
        page.get_by_role("button", name="Add 12 and run again").click()
        expect(page.get_by_role("heading", name="Joint or independent?")).to_be_visible(
            timeout=LONG_TIMEOUT_MS
        )
        settle(page)
        expect(page.get_by_text("60 photos", exact=True)).to_be_visible()
        assert len(Study("My shop").runs) == 2

        page.get_by_role("link", name="Data").click()
        settle(page)
        page.get_by_role("tab", name="This study").click()
        page.get_by_role("button", name="Rename").click()
        page.get_by_label("New name").fill("ours")
        page.get_by_role("button", name="Rename it").click()
        expect(page.get_by_role("heading", name="ours")).to_be_visible()
        page.get_by_role("button", name="Delete").click()
        page.get_by_role("button", name="Delete it for good").click()
        expect(page.get_by_text("Nothing was deleted")).to_be_visible()
        page.get_by_label("Type its name to confirm").fill("ours")
        page.get_by_role("button", name="Delete it for good").click()
        expect(page.get_by_role("tab", name="This study")).to_have_count(0)
    assert Study.names() == list_jobs() == []


def test_a_pack_is_downloaded_and_opened(page, server, small_demo, tmp_path):
    open_page(page, f"{server}/data?study=demo&tab=This+study")
    page.get_by_role("button", name="Pack").click()
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download it").click()
    download.value.save_as(tmp_path / "From a friend.zip")
    open_page(page, f"{server}/data?study=demo")
    page.locator("input[type=file]").set_input_files(tmp_path / "From a friend.zip")
    settle(page)
    page.get_by_role("button", name="Open the pack").click()
    settle(page)
    expect(page.get_by_role("heading", name="Joint or independent?")).to_be_visible()
    opened = Study("From a friend")
    assert opened.results().composites.equals(small_demo.results().composites)
    open_page(page, f"{server}/data?study=From+a+friend&tab=This+study")
    expect(page.locator(".photo img").first).not_to_have_js_property("naturalWidth", 0)
    opened.delete()
