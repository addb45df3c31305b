import re
from urllib.parse import parse_qs, urlencode, urlparse

from playwright.sync_api import expect

from tests.browser.test_exploring import crop_ids, dots_of
from tests.browser.waiting import LONG_TIMEOUT_MS, click_point, open_page, settle
from tests.copies import copy_of


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_the_whole_loop(page, server, small_demo):
    study = copy_of(small_demo)
    rows = study.errors(strategies=["independent"]).breakdown().rows
    wrong = rows[(rows["outcome"] == "wrong_attribute") & rows["mistake"]]
    key = wrong["composite"].value_counts().index[0]
    own = rows[(rows["composite"] == key) & (rows["outcome"] == "wrong_attribute")]
    open_page(page, f"{server}/errors?{urlencode({'study': study.name, 'composite': key})}")

    bar = page.locator(".barlayer .point").first
    expect(bar).to_be_visible()
    settle(page)
    place = bar.bounding_box()
    click_point(page, place["x"] + place["width"] / 2, place["y"] + place["height"] / 2)
    expect(page).to_have_url(re.compile("outcome=wrong_attribute"))
    settle(page)
    assert crop_ids(page) == list(own["id"][:20])

    button(page, "Open the crop").first.click()
    settle(page)
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_text("The nearest training examples")).to_be_visible()
    assert parse_qs(urlparse(page.url).query)["photo"] == [own["image"].iloc[0]]
    page.reload()
    settle(page)
    expect(dialog.locator(".photo .box").first).to_be_visible()
    settle(page)
    button(dialog, "Yes").click()
    button(dialog, "Replace the old labels").click()
    settle(page)
    expect(dialog).to_have_count(0)
    expect(button(page, "Retrain those")).to_be_visible()
    settle(page)
    assert own["id"].iloc[0] not in crop_ids(page)

    boxes = page.locator(".tiles input")
    for box in boxes.all()[:2]:
        box.check()
    expect(page.get_by_text(f"{min(boxes.count(), 2)} selected")).to_be_visible()
    boxes.first.uncheck()
    settle(page)
    page.get_by_text("Select all").click()
    settle(page)
    expect(boxes.first).to_be_checked()
    button(page, "Yes").click()
    button(page, "Replace the old labels").click()
    expect(page.get_by_text(re.compile(r"Labelled \d+ crops as"))).to_be_visible()
    assert study.edits == (1, 2)

    button(page, "Retrain those").click()
    expect(button(page, "Retrain those")).to_have_count(0, timeout=LONG_TIMEOUT_MS)
    assert study.current_run.edits == (1, 2)
    page.get_by_role("tab", name="Compare").click()
    settle(page)
    expect(page.locator(".verdict").first).to_contain_text("On the edited labels")
    expect(page.locator(".verdict").last).to_contain_text("On the original labels")
    expect(page.locator(".verdict").first).to_contain_text(re.compile(r"Run 1.*Run 2"))

    page.get_by_role("tab", name="Edits and export").click()
    settle(page)
    with page.expect_download(timeout=LONG_TIMEOUT_MS) as download:
        page.get_by_role("button", name="This view as a report").click()
    assert "Labelled 1 crop as" in download.value.path().read_text("utf-8")
    for left in (1, 0):
        settle(page)
        button(page, "Undo").first.click()
        expect(button(page, "Undo")).to_have_count(left)
    expect(button(page, "Retrain those")).to_have_count(0)
    assert (study.dataset.digest, study.current_run.number) == (small_demo.dataset.digest, 1)


def test_a_lasso_tags_what_it_holds(page, server, small_demo):
    study = copy_of(small_demo)
    open_page(page, f"{server}/errors?{urlencode({'study': study.name, 'tab': 'Map'})}")
    dot = dots_of(page)[0]
    page.mouse.move(dot["x"] - 9, dot["y"] - 9)
    page.mouse.down()
    for across, down in ((9, -9), (9, 9), (-9, 9), (-9, -9)):
        page.mouse.move(dot["x"] + across, dot["y"] + down, steps=4)
    page.mouse.up()
    expect(page.locator("img.crop")).to_have_count(1)
    assert crop_ids(page) == [dot["id"]]
    page.get_by_role("button", name="More").click()
    page.get_by_label("a tag or a note").fill("<b>*dark*</b>")
    button(page, "Tag").click()
    expect(page.locator("figcaption")).to_contain_text("<b>*dark*</b>")
    assert study.edits == ()


def test_yes_over_another_object_asks_before_it_renames(page, server, small_demo):
    study = copy_of(small_demo)
    rows = study.errors(strategies=["independent"]).breakdown().rows
    crop = rows[rows["outcome"] == "wrong_object"].iloc[0]
    name = study.dataset.regions.set_index("id").loc[crop["region"], "object"]
    query = {"study": study.name, "composite": crop["composite"], "outcome": "wrong_object"}
    open_page(page, f"{server}/errors?{urlencode(query | {'crop': crop['id']})}")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_text("The nearest training examples")).to_be_visible()
    settle(page)
    button(dialog, "Yes").click()
    expect(dialog.get_by_text(f'This would rename "{name}" to')).to_be_visible()
    assert study.log.entries == ()
    button(dialog, "Keep both").click()
    expect(page.get_by_test_id("stToast")).to_contain_text("a box for")
    assert study.dataset.regions[:-1].equals(study.imported.regions)


def test_a_double_click_undoes_only_the_last_edit_and_redo_restores_it(page, server, small_demo):
    study = copy_of(small_demo)
    rows = study.errors(strategies=["independent"]).breakdown().rows
    crop = rows[rows["outcome"] == "wrong_attribute"].head(1)
    study.edit("yes", crop)
    study.edit("tag", crop, "dark")
    open_page(page, f"{server}/errors?{urlencode({'study': study.name})}")
    undo = button(page, "Undo the last edit")
    expect(undo).to_be_visible()
    settle(page)
    undo.click()
    expect(button(page, "Redo")).to_be_visible()
    settle(page)
    # The second click of a double click, which arrives after the page was redrawn.
    undo.dispatch_event("click", {"detail": 2})
    settle(page)
    assert [edit.number for edit in study.log.active] == [1]
    undo.click()
    expect(button(page, "Retrain those")).to_have_count(0)
    for expected_number in (1, 2):
        settle(page)
        button(page, "Redo").click()
        expect(page.get_by_text(f"Redid edit {expected_number}").first).to_be_visible()
    assert [entry.undoes for entry in study.log.entries] == [None, None, 2, 1, 4, 3]
