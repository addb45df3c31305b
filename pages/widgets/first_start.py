"""What is shown until a study has results."""

import streamlit as st

from composite_core.study.study import Study
from pages.widgets.text import plain


def first_start(name: str) -> None:
    """The demo has results as soon as it is opened. Another study waits for a button."""
    study = Study(name)
    if study.runs:
        st.rerun()
    # These are slow to import, and the demo's first start does without them.
    from composite_core.study.views.training import Plan
    from composite_core.study.workers.jobs import list_jobs
    from pages.widgets.job_cards import job_cards

    st.title(f"{plain(name)} has no results yet", anchor=False)
    st.write(
        "A first run looks at every photo, trains a detector for each word and each phrase, "
        "and compares them. Results appear here when it ends."
    )
    if any(job.status.state != "done" for job in list_jobs(name)):
        job_cards(name)
        return
    plan = Plan(study.settings)
    if st.button("Run the study", type="primary"):
        plan.start(study)
        st.rerun()
    with st.spinner("Estimating time and disk"):
        st.caption(plain(plan.cost(study)))
