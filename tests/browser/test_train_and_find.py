import shutil
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from filelock import FileLock
from playwright.sync_api import expect

from composite_core import Study
from composite_core.composites import Composite
from tests.browser.waiting import LONG_TIMEOUT_MS, open_page, settle


def commonest(study, task):
    return Composite.from_key(study.results(task).composites["test_instances"].idxmax())


def search(page, server, text):
    open_page(page, f"{server}/find?study=demo")
    page.get_by_label("Phrase or scene graph").fill(text)
    page.keyboard.press("Enter")
    settle(page)


def test_training_shows_progress_and_curves_and_survives_a_reload(
    page, new_server, small_demo, tmp_path, monkeypatch
):
    monkeypatch.setenv("COMPOSITES_HOME", str(tmp_path))
    shutil.copytree(small_demo.folder, tmp_path / "studies" / "copy")
    study, composite = Study("copy"), commonest(small_demo, "object_attribute")
    with new_server() as server:
        # The held lock keeps the job from ending before it has been seen.
        with FileLock(study.folder / "run.lock"):
            parameters = {"study": "copy", "composite": composite.key, "cost": 2}
            open_page(page, f"{server}/train?{urlencode(parameters)}")
            page.get_by_role("button", name="Train").click()
            settle(page)
            expect(page.get_by_role("progressbar")).to_be_visible()
            page.reload()
            settle(page)
            expect(page.get_by_text("Waiting for another run of this study")).to_be_visible()
            expect(page.get_by_role("heading", name="Run 1")).to_be_visible()
        for _ in range(2):
            expect(page.get_by_role("heading", name="Run 2")).to_be_visible(timeout=LONG_TIMEOUT_MS)
            expect(page.get_by_role("progressbar")).to_have_count(0)
            expect(page.locator(".scatterlayer .trace")).to_have_count(4)
            page.reload()
            settle(page)
    assert study.find_run(2).record["measured"]["object_attribute"] == [composite.key]


def test_a_phrase_is_found_in_test_photos_and_in_an_upload(page, server, small_demo):
    composite = commonest(small_demo, "object_attribute")
    search(page, server, composite.phrase.upper())
    expect(page.locator(".box.dashed").first).to_be_visible()
    expect(page.locator("figcaption").first).to_contain_text("right")
    expect(page.locator(".photo img").first).not_to_have_js_property("naturalWidth", 0)

    image = small_demo.find(composite.phrase)["image"][0]
    page.get_by_text("Your photo", exact=True).click()
    path = small_demo.dataset.images.set_index("id").loc[image, "path"]
    page.locator("input[type=file]").set_input_files(path)
    settle(page)
    expect(page.locator('.photo:has(img[src^="data:"]) .box').first).to_be_visible()
    expect(page.locator(".box.dashed")).to_have_count(0)


def test_a_typed_graph_is_drawn_grounded_and_ranked(page, server):
    search(page, server, "person wearing red hat; person holding umbrella")
    expect(page.locator(".st-key-grounded .box span")).to_have_text(["person", "hat", "umbrella"])
    expect(page.locator(".st-key-grounded .link")).to_have_count(2)
    expect(page.get_by_test_id("stGraphVizChart").locator(".edge text")).to_have_text(
        ["wearing", "holding"]
    )
    page.get_by_role("button", name="Show no. 2 above").click()
    expect(page.get_by_text("The photo above is number 2 of")).to_be_visible()
    page.reload()
    settle(page)
    expect(page.get_by_text("The photo above is number 2 of")).to_be_visible()


def test_the_forms_choices_survive_a_reload(page, server, small_demo):
    open_page(page, f"{server}/train?study=demo")
    page.get_by_text("Every phrase", exact=True).click()
    settle(page)
    page.get_by_text("Strategies and settings").click()
    page.get_by_label("SVM cost", exact=True).fill("2.5")
    page.keyboard.press("Enter")
    settle(page)
    for _ in range(2):
        expect(page.get_by_text("Other settings (SVM cost: 2.5)")).to_be_visible()
        expect(page.get_by_role("button", name="Train")).to_be_enabled()
        page.reload()
        settle(page)
    page.get_by_text("Strategies and settings").click()
    expect(page.get_by_label("SVM cost", exact=True)).to_have_value("2.5")
    page.get_by_role("button", name="The study's settings").click()
    expect(page.get_by_label("SVM cost", exact=True)).to_have_value("1")


def test_own_features_hide_all_that_needs_a_backbone(page, server, small_demo, tmp_path):
    data = small_demo.dataset
    words = data.attributes.query("label == 'yes'").groupby("region")["attribute"].agg(";".join)
    table = data.regions[["id", "image", "object", "x1", "y1", "x2", "y2"]].assign(
        image=data.regions["image"].map(data.images.set_index("id")["path"]),
        attributes=data.regions["id"].map(words),
    )
    table.to_csv(tmp_path / "labels.csv", index=False)
    vectors = np.random.default_rng(0).standard_normal((len(table), 8))
    pd.DataFrame(vectors, table["id"]).add_prefix("f").to_csv(tmp_path / "features.csv")
    own = Study.import_data(tmp_path / "labels.csv", "vectors", features=tmp_path / "features.csv")
    own.run()
    phrase = commonest(small_demo, "object_attribute").phrase

    def offers(study):
        open_page(page, f"{server}/find?{urlencode({'study': study.name, 'q': phrase})}")
        expect(page.locator(".photo").first).to_be_visible()
        settle(page)
        found = [page.get_by_text(text, exact=True).count() for text in ("Your photo", "Heat maps")]
        open_page(page, f"{server}/train?study={study.name}")
        page.get_by_text("Strategies and settings").click()
        expect(page.get_by_label("Seed", exact=True)).to_be_visible()
        settle(page)
        found += [page.get_by_text(text).count() for text in ("Backbone", "Preset: fast")]
        open_page(page, f"{server}/errors?study={study.name}&scope=study")
        page.get_by_role("button", name="Open the crop").first.click()
        settle(page)
        expect(page.get_by_text("The nearest training examples")).to_be_visible()
        settle(page)
        return [*found, page.get_by_text("Heat map", exact=True).count()]

    assert (offers(small_demo), offers(own)) == ([1] * 5, [0] * 5)
    own.delete()
