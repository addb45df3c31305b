"""The dashboard in Chromium, beside a trivial Streamlit app.

`python -m benchmarks.browser STUDY [TASK]` measures any study that has results.

A wait runs from the user's input until the last change on the page has been painted, pictures
included. Each kind of control is set against a trivial one of its own kind, and a page or a lasso
against the quickest, a click. Both servers have the dashboard's options, and spare the garbage
collector their imports.
"""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.measuring import Ratio
from benchmarks.watching import new_tab, served, visit, wait
from composite_core import Study
from composite_core.serving import app_path
from composite_core.study.study import DEMO

_MOVES = 6
_STARTS = 3
_FULL_PAGE = ".verdict"
_TRIVIAL = """import gc
import streamlit as st
gc.freeze()
st.write(st.slider("Slider", 0, 9, 5), st.toggle("Toggle"), st.selectbox("Phrase", range(9)))
"""
_EMPTY_PAGES = """import gc
import streamlit as st
gc.freeze()
pages = [st.Page(lambda n=n: st.title(n), title=n, url_path=n) for n in "abcdefg"]
chosen = st.navigation(pages, position="hidden")
for page in pages:
    st.sidebar.page_link(page)
chosen.run()
"""
Move = Callable[[Page, int], None]
Timing = tuple[str, str, float]
"""The work, its kind of control, and its seconds."""


def _slide(number: int = 0, first: str = "Right") -> Move:
    keys = [f"Arrow{side}" for side in sorted(["Left", "Right"], key=lambda side: side != first)]
    return lambda page, turn: page.get_by_role("slider").nth(number).press(keys[turn % 2])


def _click(*texts: str) -> Move:
    def move(page: Page, turn: int) -> None:
        page.get_by_text(texts[turn % len(texts)], exact=True).last.click()

    return move


def _select(label: str) -> Move:
    def move(page: Page, turn: int) -> None:
        page.get_by_role("combobox", name=label).click()
        page.get_by_role("option").nth((turn + 1) % 2).click()

    return move


def _merge(page: Page, turn: int) -> None:
    page.locator(".st-key-lesson-merges button").nth((turn + 1) % 2).click()


def _guess(page: Page, turn: int) -> None:
    words = "Another pair|Play again" if turn % 2 else "wants one"
    page.locator(f"button >> text=/{words}/").first.click()


def _lasso(page: Page, turn: int, pause: int = 0) -> None:
    """Round a third of the map, at the left and at the right in turn."""
    area = page.locator(".nsewdrag").first.bounding_box()
    assert area
    left = area["x"] + area["width"] * (0.55 if turn % 2 else 0.1)
    right, top = left + area["width"] / 3, area["y"] + 40
    bottom = area["y"] + 0.9 * area["height"]
    page.mouse.move(left, top)
    page.mouse.down()
    for x, y in ((left, bottom), (right, bottom), (right, top)):
        page.mouse.move(x, y, steps=4)
    page.wait_for_timeout(pause)
    page.mouse.up()


_KINDS = {"slider": _slide(), "click": _click("Toggle"), "choice": _select("Phrase")}
_LESSON: dict[str, tuple[str, str, Move]] = {
    "1, strategy": ("1", "click", _click("Joint", "Independent")),
    "3, examples": ("3", "slider", _slide(0)),
    "3, spread": ("3", "slider", _slide(1)),
    "3, change": ("3", "slider", _slide(2)),
    "4, examples kept": ("4", "slider", _slide(first="Left")),
    "4, phrase (cached)": ("4", "choice", _select("Phrase")),
    "5, copies": ("5", "slider", _slide(first="Left")),
    "6, calibration": ("6", "click", _click("Calibration")),
    "7, perplexity": ("7", "slider", _slide()),
    "8, what if": ("8", "slider", _slide()),
    "8, folds": ("8&tab=Redraw+the+folds", "slider", _slide()),
    "9, merges": ("9", "click", _merge),
}


def _waits(page: Page, move: Move, turns: int) -> list[float]:
    waits = []
    for turn in range(turns):
        move(page, turn)
        waits.append(wait(page))
    return waits


def _typical(page: Page, move: Move) -> float:
    """The first two moves fill the caches."""
    return median(_waits(page, move, 2 + _MOVES)[2:])


def _start(browser: Browser, script: Path, shows: str, query: str = "", new: bool = False) -> float:
    """Seconds from the launch to a full page that `shows` this. A `new` user has no files yet."""

    def once() -> float:
        with new_tab(browser) as page, TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            places = {f"COMPOSITES_{name}": str(Path(empty, name)) for name in ("HOME", "CACHE")}
            launched = time.time()
            with served(script, page, **(places if new else {})) as url:
                page.goto(f"{url}/?{query}")
                page.locator(shows).first.wait_for()
                wait(page)
                painted = page.evaluate("(performance.timeOrigin + seen.change) / 1000")
                return float(painted - launched)

    return median(once() for _ in range(_STARTS))


def _exploring(page: Page, url: str, own: str, phrase: str) -> Iterator[Timing]:
    visit(page, f"{url}/composite?{own}")
    # UMAP compiles in the background after a start, which would slow all else down.
    _waits(page, _click("PCA", "UMAP"), 2)
    yield "Another composite (cached)", "choice", _typical(page, _select("Phrase"))
    yield "A lasso", "click", _typical(page, _lasso)
    # Plotly looks for the points at most every 100 ms, and reports only after its last look.
    yield "A lasso, let go after a pause", "click", _typical(page, partial(_lasso, pause=150))

    visit(page, f"{url}/find?{own}&{urlencode({'q': phrase})}")
    yield "A threshold on Find", "slider", _typical(page, _slide())

    links = page.get_by_test_id("stSidebar").get_by_test_id("stPageLink-NavLink")
    names = [text.split()[-1] for text in links.all_inner_texts()]
    rounds = _waits(page, lambda _, turn: links.nth(turn % len(names)).click(), 4 * len(names))
    for place, name in enumerate(names):
        yield f"Open {name} (cached)", "click", median(rounds[place :: len(names)][1:])


def _features(page: Page, url: str, own: str, study: Study, phrase: str) -> Iterator[Timing]:
    """Each is asked for once, of a new server, and so includes starting its process."""

    def click(text: str) -> float:
        page.get_by_text(text, exact=True).filter(visible=True).last.click()
        return wait(page)

    def offered(text: str) -> bool:
        return page.get_by_text(text, exact=True).count() > 0

    visit(page, f"{url}/find?{own}")
    page.get_by_role("searchbox").first.fill(phrase)
    page.keyboard.press("Enter")
    yield "Find a phrase", "click", wait(page)
    if offered("Your photo"):
        click("Your photo")
        page.evaluate("seen.input = performance.now()")
        page.locator("input[type=file]").set_input_files(study.dataset.images["path"].iloc[0])
        yield "Locate it in an uploaded photo", "click", wait(page)
        visit(page, f"{url}/find?{own}")
    if offered("A test photo's graph"):
        yield "Ground a scene graph", "click", click("A test photo's graph")
    if offered("Several attributes"):
        click("Several attributes")
        for word in study.dataset.attributes["attribute"].value_counts().index[:2]:
            page.get_by_role("combobox", name="Attributes").fill(word)
            page.get_by_role("option", name=word, exact=True).click()
            seconds = wait(page)
        page.keyboard.press("Escape")
        yield "Query two attributes", "click", seconds
    yield "Break down the errors", "click", click("Errors")
    click("Edits and export")
    began = time.perf_counter()
    with page.expect_download():
        page.get_by_role("button", name="Corrected labels as COCO").click()
    yield "Export the labels", "click", time.perf_counter() - began
    if study.name == DEMO:  # A large study would take minutes.
        visit(page, f"{url}/data?{own}&tab=This+study")
        yield "Pack the study", "click", click("Pack")


def _learning(page: Page, url: str, own: str) -> Iterator[Timing]:
    """A step that the study cannot support is left out; the demo supports all."""
    for name, (step, kind, move) in _LESSON.items():
        visit(page, f"{url}/learn?{own}&step={step}")
        if not page.get_by_test_id("stAlert").count():
            yield f"Lesson step {name}", kind, _typical(page, move)
    visit(page, f"{url}/learn?{own}&step=2")
    if not page.get_by_test_id("stAlert").count():
        yield "Lesson step 2, guess", "click", median(_waits(page, _guess, 6)[::2])


def _starts(browser: Browser, trivial: Path, study: Study, own: str) -> list[Ratio]:
    theirs = _start(browser, trivial, "[data-testid=stSlider]")
    ours = {"Start to first full page": _start(browser, app_path(), _FULL_PAGE, own)}
    if study.name == DEMO:
        ours["The very first start"] = _start(browser, app_path(), _FULL_PAGE, new=True)
    return [Ratio(work, "a trivial app's", one, theirs, "2 times") for work, one in ours.items()]


def _actions(browser: Browser, trivial: Path, own: str, study: Study, phrase: str) -> list[Ratio]:
    with new_tab(browser) as page, served(trivial, page) as url:
        visit(page, url)
        theirs = {kind: _typical(page, move) for kind, move in _KINDS.items()}
    (empty := trivial.with_name("empty.py")).write_text(_EMPTY_PAGES)
    with new_tab(browser) as page, served(empty, page) as url:
        visit(page, url)
        once = [("Open a page of an app with empty pages", "click", _typical(page, _click(*"bc")))]
    with new_tab(browser) as page, served(app_path(), page) as url:
        once += _features(page, url, own, study, phrase)
        repeated = [*_exploring(page, url, own, phrase), *_learning(page, url, own)]
    return [
        Ratio(work, f"a trivial app's {kind}", ours, theirs[kind], target)
        for timings, target in ((repeated, "3 times"), (once, "none"))
        for work, kind, ours in timings
    ]


def measure(study: Study, task: str | None = None) -> list[Ratio]:
    results = study.results(task)
    own = urlencode({"study": study.name, "task": results.task.name})
    phrase = results.composites.nlargest(1, "examples")["phrase"].iloc[0]
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        trivial = Path(folder, "trivial.py")
        trivial.write_text(_TRIVIAL)
        shutil.copytree(app_path().with_name(".streamlit"), trivial.with_name(".streamlit"))
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        starts = _starts(browser, trivial, study, own)
        return starts + _actions(browser, trivial, own, study, phrase)


if __name__ == "__main__":
    for ratio in measure(Study(sys.argv[1]), *sys.argv[2:]):
        times = f"{ratio.ours / ratio.theirs:.1f} times {ratio.against}"
        print(f"{ratio.work:32} {ratio.ours:6.3f} s  {times} (target: {ratio.target})")
