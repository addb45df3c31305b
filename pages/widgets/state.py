"""What is being looked at. The URL holds it, so a reload or a link shows the same."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlencode

import streamlit as st

from composite_core import Study
from composite_core.study.runs import Results, Run
from composite_core.study.settings import Task
from composite_core.study.workers.background import opened
from pages.widgets import presentation
from pages.widgets.text import plain

KEPT = ("study", "run", "task", "composite")
"""The parameters that follow the user from page to page. A new study drops the others."""
_PAGES = Path(__file__).parents[1]


def current_study() -> Study:
    """Shared between tabs and reruns, until its labels or settings change."""
    return opened(st.query_params["study"])


def current_run() -> Run:
    """The run in the URL. Without one there, pages follow the study's latest."""
    number = st.query_params.get("run")
    study = current_study()
    return study.find_run(int(number)) if number else study.current_run or study.runs[-1]


def current_results() -> Results:
    return results_of(current_run(), st.query_params["task"])


def current_task() -> Task:
    return current_results().task


def results_of(run: Run, task: str) -> Results:
    """A run never changes, so its tables are read once."""
    return _first_of_its_kind(run.results(task))


def per_run[T](function: Callable[..., T]) -> Callable[..., T]:
    """Keep what a function of `Results` returns. All tabs share it, so it must not be changed.

    A study that is deleted and imported again has its runs in the same folders, but made later.
    """
    keep = lru_cache(maxsize=16)(lambda created, *args: function(*args))
    return lambda results, *args: keep(results.run.record["created"], results, *args)


_first_of_its_kind: Callable[[Results], Results] = per_run(lambda results: results)


def kept(**changes: str) -> dict[str, str]:
    return {name: st.query_params[name] for name in KEPT if name in st.query_params} | changes


def go_to(page: str, **parameters: str) -> NoReturn:
    """Open a page, such as "composite", with the kept parameters and these."""
    st.switch_page(_PAGES / f"{page}.py", query_params=kept(**parameters))


def composite_addresses(keys: Iterable[str]) -> list[str]:
    """Their pages, with the kept parameters, for links of the class `inner` in plain HTML."""
    others = kept() | presentation.parameters()
    return [f"/composite?{urlencode(others | {'composite': key})}" for key in keys]


def link_to(page: str, label: str, icon: str | None = None, **parameters: str) -> None:
    """As `go_to`, as a link. The label is shown as it is."""
    target = _PAGES / f"{page}.py"
    st.page_link(target, label=plain(label), icon=icon, query_params=kept(**parameters))


def url_value(name: str, options: Sequence[str], default: str, stale: str) -> str:
    """The URL's value if it is among the options. If not, `stale` says so, with {} for it."""
    value = st.query_params.get(name, default)
    if value not in options:
        st.session_state.setdefault("notices", []).append(stale.format(value[:80]))
        value = default
    _write(name, value)
    return value


def show_notices() -> None:
    for notice in st.session_state.pop("notices", []):
        st.warning(plain(notice), icon=":material/link_off:")


def url_select(
    label: str,
    name: str,
    options: Sequence[str],
    format_func: Callable[[str], str] = str,
    drops: Sequence[str] = (),
    **widget: Any,
) -> None:
    """A select box for a parameter that `url_value` has checked. A change `drops` others."""
    key = f"url.{name}"

    def changed() -> None:
        for other in drops:
            _write(other, "")
        _write(name, st.session_state[key])

    st.session_state[key] = st.query_params.get(name, "")
    st.selectbox(label, options, format_func=format_func, key=key, on_change=changed, **widget)


def _write(name: str, value: str) -> None:
    # Every write adds a step to the browser's history.
    if not value and name in st.query_params:
        del st.query_params[name]
    elif value and st.query_params.get(name) != value:
        st.query_params[name] = value
