"""Saying that results are older than the labels. Most pages ask, so this imports little."""

import streamlit as st

from composite_core import Study
from composite_core.sharing.mode import is_shared
from pages.widgets import state
from pages.widgets.errors import toasts


def stale_notice(study: Study) -> None:
    """Warn if the run on show has outdated labels, and offer to undo this session's last edit."""
    toasts.show()
    run = state.current_run()
    if len({record.get("imported") for record in (study.record, run.record)} - {None}) > 1:
        from pages.widgets.errors.outdated_run import show_outdated_run

        show_outdated_run(study, run)
        return
    if run.edits == study.edits:
        if st.session_state.get("last_edit") == (study.name, len(study.log.entries)):
            from pages.widgets.errors.history import show_history_bar

            show_history_bar(study)
        return
    if (current := study.current_run) and current.edits == study.edits:
        st.caption(f"Run {run.number} learnt from other labels. Run {current.number} has today's.")
    elif is_shared():
        st.caption("Some labels were corrected after these detectors were trained.")
    else:
        from pages.widgets.errors.retraining import offer_retraining

        offer_retraining(study, run)
