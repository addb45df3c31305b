"""The pages, and the study, task and run that all of them show."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

import streamlit as st

from composite_core import Study
from composite_core.study.runs import Run
from composite_core.study.settings import TASKS
from composite_core.study.study import DEMO
from pages.widgets import ahead, presentation, relinking, state

_INNER_LINKS = f"<script>{Path(__file__).with_name('links.js').read_text('utf-8')}</script>"
_LATEST = ""
_NEED_NO_RESULTS = ("Data",)


def show(pages: Mapping[str, Sequence[st.Page]], current: st.Page | None = None) -> bool:
    """Draw the sidebar. If the page has no results, draw the first start and return False."""
    links = st.sidebar.container(key="pages", gap=None)
    links.subheader("Composite Explorer", anchor=False)
    with st.sidebar.container(key="pickers", gap="xsmall"):
        study = _study_picker()
        if study and not (current and current.title == "Data"):
            relinking.moved_notice(study)
        runs = study.runs if study else []
        if runs:
            _run_and_task_pickers(runs)
            ahead.warm_up()
        presentation.switch()
        st.html(_INNER_LINKS, unsafe_allow_javascript=True)
    state.show_notices()
    for task, own in pages.items():
        shown = [page for page in own if runs or page.title in ("Results", *_NEED_NO_RESULTS)]
        if shown:
            links.caption(task)
        for page in shown:
            links.page_link(page, query_params=state.kept(), width="stretch")
    if runs or (current and current.title in _NEED_NO_RESULTS):
        return True
    from pages.widgets.first_start import first_start

    first_start(study.name if study else DEMO)
    return False


def _study_picker() -> Study | None:
    names = Study.names()
    if not names:
        return None
    default = next((name for name in names if name != DEMO), DEMO)
    if st.query_params.get("study", default) not in names:
        st.query_params.from_dict({"study": st.query_params["study"]})
    stale = 'This link is to the study "{}", which is not on this computer. Here is another.'
    state.url_value("study", names, default, stale)
    state.url_select("Study", "study", names, drops=["composite", "task", "run"])
    study = state.current_study()
    record = study.record
    kind = "synthetic scenes" if record["synthetic"] else "photos"
    kind = "items, with your own features" if record.get("own_features") else kind
    st.caption(f"{record['counts']['images']:,} {kind}")
    return study


def _run_and_task_pickers(runs: list[Run]) -> None:
    by_number = {str(run.number): run for run in reversed(runs)}
    numbers = [_LATEST, *by_number]
    state.url_value("run", numbers, _LATEST, "This study has no run {}. Here is the latest.")
    tasks = state.current_run().tasks
    state.url_value("task", tasks, tasks[0], 'This run has no task "{}". Here is another.')
    if len(tasks) > 1:
        state.url_select("Task", "task", tasks, lambda name: TASKS[name].label, ["composite"])
    if len(runs) > 1:
        state.url_select(
            "Run",
            "run",
            numbers,
            lambda number: _run_label(by_number[number]) if number else "Latest",
            help="Latest is the newest run with the study's own settings.",
        )


def _run_label(run: Run) -> str:
    created = datetime.fromisoformat(run.record["created"]).astimezone()
    return f"Run {run.number}, {created:%d %b %H:%M}"
