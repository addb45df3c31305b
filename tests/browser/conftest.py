import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.servers import build_owner_cookie, start_dashboard
from tests.browser.waiting import DEFAULT_TIMEOUT_MS, RERUN_TRACKER

FLAGS = [
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
expect.set_options(timeout=DEFAULT_TIMEOUT_MS)


@pytest.fixture
def new_server(tmp_path, page):
    """Starts a server that nobody has visited, and logs `page` in: `with new_server() as url`."""

    @contextmanager
    def start_server():
        with start_dashboard(working_directory=tmp_path) as dashboard:
            page.context.add_cookies([build_owner_cookie()])
            yield dashboard.url

    return start_server


@pytest.fixture(scope="session")
def session_dashboard(small_demo, tmp_path_factory):
    with start_dashboard(working_directory=tmp_path_factory.mktemp("server")) as dashboard:
        yield dashboard


@pytest.fixture
def server(session_dashboard, page):
    """The URL of the session's dashboard, to which `page` is logged in."""
    name, _, value = session_dashboard.cookie.partition("=")
    page.context.add_cookies([{"name": name, "value": value, "url": session_dashboard.url}])
    return session_dashboard.url


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def page(browser):
    """A tab that reaches only this machine. Trying anything else fails the test."""
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(DEFAULT_TIMEOUT_MS)
        context.add_init_script(RERUN_TRACKER)
        context.route(lambda url: not url.startswith("http://127.0.0.1:"), refuse)
        yield context.new_page()
    assert outside == []
