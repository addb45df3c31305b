"""Which results the edits have made stale, with the button that cures it."""

import streamlit as st

from composite_core import CompositeError, Study
from composite_core.study.analysis.asking import stale_now
from composite_core.study.runs import Run
from composite_core.study.views.training import phrase_list
from composite_core.study.workers.jobs import start_job
from pages.widgets.access import problem
from pages.widgets.errors import toasts
from pages.widgets.errors.history import show_history_buttons
from pages.widgets.job_cards import job_cards
from pages.widgets.text import plain


def offer_retraining(study: Study, run: Run) -> None:
    """It draws the job cards too."""
    stale = stale_now(study, run)
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        if not stale:
            told = "The labels have changed, but not for any phrase that is measured."
        elif st.query_params.get("composite") in stale and len(stale) > 3:
            told = f"Edits have made this phrase and {len(stale) - 1:,} others stale."
        else:
            told = f"Edits have made {phrase_list(sorted(stale))} stale."
        st.markdown(f":orange[:material/update:] {plain(told)}", width="stretch")
        show_history_buttons(study)
        st.button("Retrain those", type="primary", on_click=_retrain, args=(study,))
    job_cards(study.name)


def _retrain(study: Study) -> None:
    try:
        start_job("run", study.name, "Retraining what the edits affect", stale=True)
    except CompositeError as error:
        toasts.leave(problem(error), failed=True)
    st.query_params.pop("run", None)
