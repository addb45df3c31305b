"""One phrase: its verdict, then the examples and numbers behind it."""

import streamlit as st

from pages.widgets import example_map, verdict
from pages.widgets.errors.stale import stale_notice
from pages.widgets.picker import composite_picker
from pages.widgets.spatial_term import spatial_term
from pages.widgets.state import current_results, current_study, link_to
from pages.widgets.tabs import lazy_tabs

results = current_results()

with st.container(horizontal=True, vertical_alignment="bottom"):
    composite = composite_picker(results)
    link_to("find", "Find it in photos", ":material/image_search:")
    link_to("train", "Train it", ":material/model_training:")
stale_notice(current_study())
verdict.card(results, composite)
lazy_tabs(
    {
        "Examples": example_map.examples,
        "Position": composite.is_triplet and spatial_term,
        "Margins": verdict.margins,
        "Statistics": verdict.statistics,
    },
    results,
    composite,
)
