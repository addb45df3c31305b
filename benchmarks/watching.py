"""Serving an app, and timing in Chromium what a user waits for."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from playwright.sync_api import Browser, Page

from benchmarks.servers import build_owner_cookie, find_free_port
from composite_core.sharing.addresses import LOOPBACK

_PATIENCE = 180
_WATCH = """
const seen = window.seen = {input: 0, message: 0, change: 0};
const note = name => () => { seen[name] = performance.now(); };
const afterPaint = new MessageChannel();
afterPaint.port1.onmessage = note("change");
const changed = () => {
    note("change")();
    requestAnimationFrame(() => afterPaint.port2.postMessage(0));
};
window.inView = element => element.getBoundingClientRect().top < innerHeight;
for (const kind of ["keydown", "mouseup"]) addEventListener(kind, note("input"), true);
document.addEventListener("load", ({target}) => target.src && inView(target) && changed(), true);
// What lies inside a canvas is for screen readers, and is never painted.
const painted = ({target, type}) => type == "attributes" ? !target.parentElement?.closest("canvas")
    : !(target.closest ? target : target.parentElement)?.closest("canvas");
new MutationObserver(records => records.some(painted) && changed()).observe(
    document, {subtree: true, childList: true, characterData: true, attributes: true});
window.WebSocket = class extends WebSocket {
    constructor(...given) { super(...given); this.addEventListener("message", note("message")); }
};
"""
# A player's sliders need no message from the server.
_SETTLED = """() =>
    seen[document.activeElement.closest(".player") ? "change" : "message"] > seen.input
    && performance.now() - Math.max(seen.change, seen.message) > 300
    && document.querySelector('[data-test-script-state=notRunning]')
    && !document.querySelector('[data-testid=stSkeleton], .chart[aria-busy]')
    && [...document.images].every(image => image.complete || !inView(image))"""


def wait(page: Page) -> float:
    """Until the page is still. Returns the seconds from the last input to the last paint."""
    page.wait_for_function(_SETTLED, polling=50)
    if page.get_by_test_id("stException").count():
        raise RuntimeError(f"{page.url} shows an exception.")
    return float(page.evaluate("(seen.change - seen.input) / 1000"))


def visit(page: Page, url: str) -> None:
    page.goto(url)
    page.get_by_test_id("stMain").get_by_test_id("stElementContainer").last.wait_for(
        state="attached"
    )
    wait(page)


@contextmanager
def new_tab(browser: Browser) -> Iterator[Page]:
    """With nothing in the browser's cache."""
    with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
        page.set_default_timeout(1000 * _PATIENCE)
        page.add_init_script(_WATCH)
        yield page


@contextmanager
def served(script: Path, page: Page, **places: str) -> Iterator[str]:
    """Yields the server's URL. The `page` gets the cookie of the dashboard with these `places`."""
    with mock.patch.dict(os.environ, places):
        page.context.add_cookies([build_owner_cookie()])
    port = find_free_port()
    options = [f"--server.port={port}", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", str(script), *options]
    deadline = time.time() + _PATIENCE
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | places) as server:
        try:
            while not _listens(port):
                if server.poll() is not None or time.time() > deadline:
                    raise RuntimeError(f"{script} did not start.")
                time.sleep(0.02)
            yield f"http://{LOOPBACK}:{port}"
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
