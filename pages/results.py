"""What to do about each phrase, and the evidence for it."""

import streamlit as st

from pages.widgets import evidence, overview
from pages.widgets.budget import budget
from pages.widgets.errors.stale import stale_notice
from pages.widgets.state import current_results, current_study
from pages.widgets.tabs import lazy_tabs

results = current_results()

st.title("Joint or independent?", anchor=False)
stale_notice(current_study())
overview.headline(results)
validated = results.summary["validated"] > 0
lazy_tabs(
    {
        "Phrases": overview.phrases,
        "Heat map": validated and overview.heat_map,
        "Predictions": results.composites["predicted"].notna().any() and overview.scatter,
        "Budget": validated and budget,
        "Evidence": validated and evidence.evidence,
    },
    results,
)
