"""Train some phrases, follow the job, and see what came of it."""

import streamlit as st

from composite_core.sharing.mode import is_shared
from pages.widgets import state
from pages.widgets.job_cards import job_cards
from pages.widgets.run_results import run_results
from pages.widgets.training_form import show_cost, training_form

study = state.current_study()

st.title("Train", anchor=False)
plan = None
if is_shared():
    st.caption("A shared dashboard does not train. Here is what its runs measured.")
else:
    plan = training_form(study, study.current_run or state.current_run())
cost = st.empty()
with st.container():
    job_cards(study.name)
run_results(study, state.current_run() if st.query_params.get("run") else study.runs[-1])

# Last, so that the rest of the page does not wait for it.
if plan:
    show_cost(study, plan, cost)
