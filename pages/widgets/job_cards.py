"""Jobs as they go. Only the cards are drawn again, until a job ends."""

import time

import streamlit as st

from composite_core import CompositeError
from composite_core.sharing.mode import is_shared
from composite_core.study.views.training import duration
from composite_core.study.workers.jobs import Job, Status, list_jobs
from pages.widgets.access import problem
from pages.widgets.text import plain

_STOPPED = {
    "cancelled": "Cancelled. What it had finished is kept.",
    "interrupted": "Interrupted: its process was stopped. What it had finished is kept.",
}


def job_cards(study: str, dismissable: bool = True) -> None:
    """A card for each of the study's jobs that has not succeeded."""
    if is_shared():
        return
    active = _active(list_jobs(study))

    @st.fragment(run_every=1 if active else None)
    def cards() -> None:
        jobs = list_jobs(study)
        if _active(jobs) != active:
            st.rerun()
        for job in jobs:
            if job.status.state != "done":
                with st.container(border=True, key=f"job-{job.number}"):
                    st.markdown(f"**{plain(job.title)}**")
                    _going(job) if job.status.active else _stopped(job, dismissable)

    cards()


def _active(jobs: list[Job]) -> set[int]:
    return {job.number for job in jobs if job.status.active}


def _going(job: Job) -> None:
    status = job.status
    bar, button = st.columns([6, 1], vertical_alignment="center")
    bar.progress(status.fraction, plain(_stage(status)))
    if left := status.seconds_left(time.time()):
        bar.caption(f"Up to about {duration(left)} left in all. Closing this tab does not stop it.")
    else:
        bar.caption("Closing this tab does not stop it.")
    stopping = status.state == "stopping"
    button.button("Cancel", key=f"cancel.{job.number}", on_click=job.cancel, disabled=stopping)


def _stage(status: Status) -> str:
    if status.state != "running":
        return "Stopping" if status.state == "stopping" else "Waiting for its turn"
    steps = f": {status.done:,} of {status.total:,}" if status.total > 1 else ""
    left = status.stage_seconds_left
    return status.stage + steps + (f", about {duration(left)} left in this step" if left else "")


def _stopped(job: Job, dismissable: bool) -> None:
    failed = job.status.state == "failed"
    if failed:
        st.error(plain(job.status.error))
    else:
        st.caption(_STOPPED[job.status.state])
    buttons = st.container(horizontal=True)
    if buttons.button("Try again" if failed else "Resume", key=f"resume.{job.number}"):
        try:
            job.resume()
        except CompositeError as error:
            st.error(problem(error))
        else:
            st.rerun()
    if dismissable and buttons.button("Dismiss", key=f"dismiss.{job.number}", type="tertiary"):
        job.dismiss()
        st.rerun()
