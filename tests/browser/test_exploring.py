import re
import urllib.error
import urllib.request
from itertools import pairwise
from urllib.parse import parse_qs, urlencode, urlparse

import pytest
from playwright.sync_api import expect

from tests.browser.waiting import LONG_TIMEOUT_MS, click_point, open_page, settle

DOTS = """() => [...document.querySelector('.scatterlayer').querySelectorAll('.point')]
    .map(dot => {
        const box = dot.getBoundingClientRect();
        return {id: dot.__data__.data[0], x: box.x + box.width / 2, y: box.y + box.height / 2};
    })"""


def dots_of(page):
    """The first chart's points, where they are on the screen, the loneliest first."""
    expect(page.locator(".js-plotly-plot .scatterlayer .point").first).to_be_attached(
        timeout=LONG_TIMEOUT_MS
    )
    settle(page)
    page.locator(".js-plotly-plot").first.scroll_into_view_if_needed()
    dots = page.evaluate(DOTS)

    def room(dot):
        return min(abs(dot["x"] - o["x"]) + abs(dot["y"] - o["y"]) for o in dots if o is not dot)

    return sorted(dots, key=room, reverse=True)


def parameters(page):
    return {name: value for name, (value,) in parse_qs(urlparse(page.url).query).items()}


def assert_opened(page, study, key):
    expect(page).to_have_url(re.compile("/composite"))
    settle(page)
    phrase = study.results().composites.loc[key, "phrase"]
    expect(page.locator(".verdict", has_text=f'"{phrase}"')).to_be_visible()
    assert parameters(page)["composite"] == key


def crop_ids(page):
    return page.locator("img.crop").evaluate_all("crops => crops.map(crop => crop.dataset.id)")


def test_a_deep_link_is_a_first_visit_and_follows_across_pages(page, new_server, small_demo):
    table = small_demo.results("triplet").composites
    link = {"study": "demo", "task": "triplet", "composite": table.index[-1]}
    with new_server() as url:
        open_page(page, f"{url}/composite?{urlencode(link)}&tab=Margins")
        expect(page.locator(".verdict", has_text=table["phrase"].iloc[-1])).to_be_visible()
        page.get_by_role("link", name="Results").click()
        expect(page.get_by_role("heading", name="Joint or independent?")).to_be_visible()
        assert parameters(page) == link
        page.go_back()
        settle(page)
        expect(page.locator(".verdict", has_text=table["phrase"].iloc[-1])).to_be_visible()


def test_a_click_on_the_filtered_table_opens_that_composite(page, server, small_demo):
    table = small_demo.results().composites
    key = table["phrase"].str.len().idxmax()
    open_page(page, f"{server}/?study=demo")
    page.get_by_placeholder("Search phrases").fill(table.loc[key, "phrase"])
    page.keyboard.press("Enter")
    expect(page.get_by_text(f"1 of {len(table)} phrases")).to_be_visible()
    settle(page)
    page.evaluate("window.neverReloaded = true")
    box = page.locator(".phrases tbody tr").bounding_box()
    click_point(page, box["x"] + box["width"] - 20, box["y"] + 10)
    assert_opened(page, small_demo, key)
    assert page.evaluate("window.neverReloaded")
    page.go_back()
    settle(page)
    expect(page.get_by_role("heading", name="Joint or independent?")).to_be_visible()


@pytest.mark.parametrize(("kind", "start"), [("PNG", b"\x89PNG"), ("SVG", b"<svg")])
def test_a_chart_is_saved(page, server, kind, start):
    open_page(page, f"{server}/?study=demo&tab=Predictions")
    dots_of(page)
    page.locator(".js-plotly-plot").hover()
    with page.expect_download() as saving:
        page.get_by_role("button", name=f"Save as {kind}").click()
    assert saving.value.suggested_filename == f"predictions.{kind.lower()}"
    assert saving.value.path().read_bytes().startswith(start)


def test_the_sidebar_fits_a_projector_in_large_type(page, server):
    page.set_viewport_size({"width": 1024, "height": 768})
    open_page(page, f"{server}/?study=demo&large=true")
    expect(page.locator("html")).to_have_css("font-size", "20px")
    expect(page.get_by_text("Large type")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("tab", ["Predictions", "Heat map"])
def test_a_click_on_a_chart_opens_that_composite(page, server, small_demo, tab):
    open_page(page, f"{server}/?{urlencode({'study': 'demo', 'tab': tab})}")
    dot = dots_of(page)[0]
    click_point(page, dot["x"], dot["y"])
    assert_opened(page, small_demo, dot["id"])
    settle(page)
    page.go_back()
    settle(page)
    expect(page.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
    settle(page)
    assert urlparse(page.url).path == "/"


def test_a_lasso_or_a_click_shows_exactly_those_crops(page, server, small_demo):
    key = small_demo.results().composites["examples"].idxmax()
    open_page(page, f"{server}/composite?{urlencode({'study': 'demo', 'composite': key})}")
    dots = dots_of(page)
    area = page.locator(".js-plotly-plot .nsewdrag").first.bounding_box()
    xs = sorted(dot["x"] for dot in dots)
    _, cut = max((b - a, (a + b) / 2) for a, b in pairwise(xs[10:-10]))
    left, top, bottom = area["x"] + 3, area["y"] + 3, area["y"] + area["height"] - 3
    page.mouse.move(cut, top + 20)
    page.mouse.down()
    for corner in [(cut, bottom), (left, bottom), (left, top), (cut, top)]:
        page.mouse.move(*corner, steps=6)
    page.mouse.up()
    inside = {dot["id"] for dot in dots if dot["x"] < cut}
    expect(page.get_by_text(f"{len(inside)} selected.")).to_be_visible()
    settle(page)
    assert sorted(crop_ids(page)) == sorted(inside)

    first = page.locator("img.crop").first
    region = small_demo.dataset.regions.set_index("id").loc[first.get_attribute("data-id")]
    source = parse_qs(urlparse(first.get_attribute("src")).query)
    assert source["image"] == [region["image"]]
    assert float(source["box"][0].split(",")[0]) == pytest.approx(region["x1"], abs=0.1)
    page.wait_for_function("document.querySelector('img.crop').naturalWidth > 0")

    page.mouse.dblclick(area["x"] + area["width"] - 5, bottom - 5, delay=50)
    expect(page.get_by_text("The phrase's examples.")).to_be_visible()
    dot = dots_of(page)[0]
    click_point(page, dot["x"], dot["y"])
    expect(page.get_by_text("1 selected.")).to_be_visible()
    settle(page)
    assert crop_ids(page) == [dot["id"]]


def test_markup_in_a_link_is_shown_as_typed(page, server):
    name = "**x** :red[x] <img src=x> :smile: www.a.org -> $x$ :material/home:"
    open_page(page, f"{server}/?{urlencode({'study': name})}")
    notice = page.get_by_test_id("stAlert").first.get_by_test_id("stMarkdownContainer")
    assert name in notice.inner_text().replace("\u2060", "")
    assert notice.locator("a, img, strong").count() == 0


def status_of(url, **headers):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers)) as response:
            return response.status, response.headers
    except urllib.error.HTTPError as error:
        return error.code, error.headers


def test_thumbnails_are_served_by_id_to_local_names_only(session_dashboard, small_demo):
    image, server = small_demo.dataset.images.iloc[0], session_dashboard.url
    cookie = {"Cookie": session_dashboard.cookie}

    def address(**changes):
        return f"{server}/thumbnail?{urlencode({'study': 'demo', 'image': image['id']} | changes)}"

    status, headers = status_of(address(), **cookie)
    assert status == 200 and "immutable" in headers["Cache-Control"]
    assert status_of(address(), Host="photos.example")[0] == 400
    assert status_of(server, Host="photos.example")[0] == 400
    assert status_of(address(image=image["path"]), **cookie)[0] == 404
    assert status_of(address(study="../studies/demo"), **cookie)[0] == 404
    assert status_of(address(box="a,b"), **cookie)[0] == 400
    assert status_of(address())[0] == 401
