from playwright.sync_api import expect

from benchmarks.servers import start_dashboard
from benchmarks.visitors import shared
from tests.browser.waiting import open_page, settle


def test_a_visitor_signs_in_explores_and_invites(page, small_demo):
    with shared(small_demo, COMPOSITES_PASSWORD="open sesame") as dashboard:
        page.goto(f"{dashboard.url}/errors?scope=study")
        page.get_by_label("Password").fill("open sesame")
        page.keyboard.press("Enter")
        settle(page)
        expect(page.locator("img.crop").first).not_to_have_js_property("naturalWidth", 0)
        assert "scope=study" in page.url
        settle(page)
        expect(page.get_by_test_id("stMain").get_by_role("checkbox")).to_have_count(0)
        page.get_by_test_id("stPopoverButton").filter(has_text="Save").first.click()
        with page.expect_download():
            page.get_by_role("button", name="rows as CSV").click()
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Invite").click()
        expect(page.get_by_role("dialog")).to_contain_text(dashboard.url)
        expect(page.get_by_alt_text("QR code")).not_to_have_js_property("naturalWidth", 0)


def test_the_token_link_opens_a_deep_link_and_the_cookie_survives_a_restart(page, home):
    rejected_urls = []
    page.on("response", lambda r: rejected_urls.append(r.url) if r.status == 401 else None)
    with start_dashboard() as dashboard:
        open_page(page, f"{dashboard.url}/data?tab=Public+data+sets&token={dashboard.token}")
        expect(page.get_by_role("tab", name="Public data sets", selected=True)).to_be_visible()
        assert "token" not in page.url and "tab=Public" in page.url
    with start_dashboard(port=dashboard.port):
        page.reload()
        settle(page)
        expect(page.get_by_role("tab", name="Public data sets", selected=True)).to_be_visible()
    assert rejected_urls == []


def test_a_visitor_without_the_link_enters_the_token_and_invites_others(page, home):
    with start_dashboard("--share") as dashboard:
        page.goto(f"{dashboard.url}/data")
        expect(page.get_by_text("Scan the QR code")).to_be_visible()
        page.get_by_label("Token").fill(dashboard.token)
        page.keyboard.press("Enter")
        settle(page)
        page.get_by_role("button", name="Invite").click()
        expect(page.get_by_role("dialog")).to_contain_text(f"/?token={dashboard.token}")
        assert "/data" in page.url
