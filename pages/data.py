"""Bring labelled photos, and look after the studies made of them."""

import streamlit as st

from composite_core import Study
from composite_core.sharing.mode import is_shared
from pages.widgets import importing, relinking, state, study_care
from pages.widgets.public_sets import public_sets
from pages.widgets.tabs import lazy_tabs

any_study = bool(Study.names())

st.title("Data", anchor=False)
if is_shared():
    st.caption("What this study holds. To bring your own photos, run the app on your computer.")
    study_care.contents()
    st.stop()
with st.container():
    importing.imports_under_way()
    if any_study:
        relinking.lost_photos(state.current_study())
lazy_tabs(
    {
        "New study": importing.new_study,
        "This study": any_study and study_care.this_study,
        "Add photos": any_study and importing.more_photos,
        "Public data sets": public_sets,
    }
)
