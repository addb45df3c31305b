"""The notice for a run that predates added or changed images, with the way to current results."""

import streamlit as st

from composite_core import CompositeError, Study
from composite_core.sharing.mode import is_shared
from composite_core.study.analysis.view import has_current_images
from composite_core.study.runs import Run
from composite_core.study.workers.jobs import list_jobs, start_job
from pages.widgets.access import problem
from pages.widgets.errors import toasts
from pages.widgets.job_cards import job_cards


def show_outdated_run(study: Study, run: Run) -> None:
    """Offer the run on the current images if there is one, and otherwise offer to start it."""
    toasts.show()
    latest = study.current_run
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(
            f":orange[:material/update:] Photos were added or changed after run {run.number}. "
            "Its scores are for the earlier photos, and its errors cannot be analysed.",
            width="stretch",
        )
        if latest and has_current_images(study, latest):
            st.button(f"Show run {latest.number}", type="primary", on_click=_show_latest_run)
        elif not is_shared():
            is_running = any(job.status.active for job in list_jobs(study.name))
            st.button(
                "Run on all photos",
                type="primary",
                disabled=is_running,
                on_click=_start_run,
                args=(study,),
            )
    job_cards(study.name)


def _show_latest_run() -> None:
    st.query_params.pop("run", None)


def _start_run(study: Study) -> None:
    try:
        start_job("run", study.name, "Running on all photos")
    except CompositeError as error:
        toasts.leave(problem(error), failed=True)
    _show_latest_run()
