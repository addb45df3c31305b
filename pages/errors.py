"""From a score to the pictures behind it, to a fix, to a measured gain."""

import streamlit as st

from composite_core.sharing.mode import is_shared
from composite_core.study.analysis.sentences import describe_coverage
from composite_core.study.analysis.view import has_current_images
from pages.widgets.errors import breakdown, changes, comparison, patterns, suspects
from pages.widgets.errors.outdated_run import show_outdated_run
from pages.widgets.errors.stale import stale_notice
from pages.widgets.errors.viewing import view_picker
from pages.widgets.state import current_run, current_study
from pages.widgets.tabs import lazy_tabs

study = current_study()

asker = view_picker(study)
if isinstance(asker.view.model, int) and not has_current_images(study, current_run()):
    show_outdated_run(study, current_run())
    st.stop()
with st.container():
    stale_notice(study)
    if coverage := describe_coverage(study, asker.view):
        st.caption(coverage)
    if note := study.errors_note:
        st.caption(note)
lazy_tabs(
    {
        "Breakdown": breakdown.show,
        "Map": patterns.outcome_map,
        "Slices": patterns.slices,
        "Confusions": patterns.confusions,
        "Suspect labels": suspects.show,
        "Compare": comparison.show,
        "Edits and export": not is_shared() and changes.show,
    },
    asker,
)
