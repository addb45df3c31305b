"""The Budget tab: "I can afford 50 joint detectors: which?"."""

import pandas as pd
import streamlit as st

from composite_core.plots.overview import budget_curve
from composite_core.plots.wording import score_label, signed
from composite_core.study.runs import Results
from composite_core.study.views.budget import affordable, spending_plan
from pages.widgets import phrase_list, state
from pages.widgets.charts import chart
from pages.widgets.phrase_list import Column, numbers

_plan = state.per_run(spending_plan)


@st.fragment
def budget(results: Results) -> None:
    plan, score = _plan(results), score_label(results.summary["score"])
    if plan.empty:
        st.info("Validation expects no gain from any extra detector. Keep the single words.")
        return
    most = int(plan["detectors"].max())
    detectors = st.number_input(
        f"How many extra detectors can you afford? Up to {most:,} should help.",
        0,
        most,
        min(50, most),
        width=520,
        help="Beyond the single words. A blend takes several, and a shared one counts once.",
    )
    chosen = affordable(plan, detectors)
    if chosen.empty:
        st.info(f"The first phrase takes {plan['detectors'].iloc[0]}. Raise the budget.")
    else:
        total = chosen.iloc[-1]
        tested = ""
        if pd.notna(total["test"]):
            tested = f" On the test photos it was **{signed(total['test'], 3)}**."
        st.markdown(
            f"Spend **{total['detectors']:,}** on the **{len(chosen):,}** phrases below. The mean "
            f"{score} of all phrases should change by **{signed(total['expected'], 3)}**.{tested}"
        )
    chart(budget_curve(plan, detectors, score), "budget")
    columns = {
        "Strategy": Column(phrase_list.strategies, numeric=False),
        "Expected gain": Column(numbers("gain", lambda gain: signed(gain, 3)), "For this phrase."),
        "Detectors so far": Column(numbers("detectors")),
    }
    if not chosen.empty:
        rows = results.composites.loc[chosen.index].assign(detectors=chosen["detectors"])
        phrase_list.table(rows, columns, f"affordable.{len(rows)}")
    st.caption(
        "The order comes from validation alone. The test curve is over the validated phrases "
        "with enough test examples."
    )
