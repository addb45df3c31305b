"""Conditions that browser tests wait for."""

import os

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

DEFAULT_TIMEOUT_MS = 1000 * float(os.environ.get("COMPOSITES_TEST_TIMEOUT", "15"))
"""The variable, in seconds, is for an overloaded machine."""
LONG_TIMEOUT_MS = 300_000
"""For training, a first embedding or a model."""

RERUN_TRACKER = f"""
// True from a request to run the script until the server reports that the script has finished.
window.isRerunPending = true;
function readVarintField(bytes, fieldNumber) {{
    let offset = 0;
    const readVarint = () => {{
        let value = 0, scale = 1, byte;
        do {{ byte = bytes[offset++]; value += (byte & 127) * scale; scale *= 128; }}
        while (byte & 128);
        return value;
    }};
    while (offset < bytes.length) {{
        const tag = readVarint(), value = readVarint();
        if (tag >> 3 == fieldNumber) return value;
        if ((tag & 7) == 2) offset += value;
    }}
}}
window.WebSocket = class extends WebSocket {{
    constructor(...parameters) {{
        super(...parameters);
        this.addEventListener("message", ({{data}}) => {{
            const bytes = new Uint8Array(data);
            const status = readVarintField(bytes, {ForwardMsg.SCRIPT_FINISHED_FIELD_NUMBER});
            if (status !== undefined)
                isRerunPending = status == {ForwardMsg.FINISHED_EARLY_FOR_RERUN};
        }});
    }}
    send(bytes) {{
        if (readVarintField(bytes, {BackMsg.RERUN_SCRIPT_FIELD_NUMBER}) !== undefined)
            isRerunPending = true;
        super.send(bytes);
    }}
}};
"""
_IS_SCRIPT_FINISHED = """!isRerunPending
    && !!document.querySelector("[data-testid=stApp][data-test-script-state=notRunning]")"""
_IS_RENDERED = """!document.querySelector("[data-stale=true], [data-testid=stSkeleton]")
    && ![...document.querySelectorAll(".chart[aria-busy]")].some(chart => chart.checkVisibility())
    && document.getAnimations().every(animation => animation.playState != "running"
        || animation.effect.getComputedTiming().endTime == Infinity)"""
_STABLE_FRAME_COUNT = 6
"""The frontend sends an input, and draws an element, a few frames after it has received it."""


def settle(page):
    """Wait until the script has finished and its output is drawn, and assert no exception.

    The script may train or load a model, so it gets `LONG_TIMEOUT_MS`. It also finishes when the
    page is wrong, so the expectation that follows still fails within `DEFAULT_TIMEOUT_MS`.
    """
    page.wait_for_function(
        f"""counter => (counter.frameCount = {_IS_SCRIPT_FINISHED} && {_IS_RENDERED}
            ? counter.frameCount + 1 : 0) >= {_STABLE_FRAME_COUNT}""",
        arg={"frameCount": 0},
        timeout=LONG_TIMEOUT_MS,
    )
    assert page.get_by_test_id("stException").all_inner_texts() == []


def open_page(page, url):
    page.goto(url)
    settle(page)


def hover_point(page, x, y):
    """Move the mouse to (`x`, `y`). A chart there has handled it when this returns."""
    # Plotly throttles its hover handler, and `unhover` resets the throttle.
    page.evaluate("document.querySelectorAll('.js-plotly-plot').forEach(p => Plotly.Fx.unhover(p))")
    page.mouse.move(x, y)


def click_point(page, x, y):
    """Click at (`x`, `y`), once no chart would count it as the second of a double click."""
    page.wait_for_function(
        """[...document.querySelectorAll('.js-plotly-plot')].every(
            plot => Date.now() - (plot._mouseDownTime ?? 0) > plot._context.doubleClickDelay)"""
    )
    hover_point(page, x, y)
    page.mouse.click(x, y)
