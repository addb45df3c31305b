"""The experiments on multi-attribute queries, and the button that runs them."""

from typing import Any

import pandas as pd
import streamlit as st

from composite_core import CompositeError, Study
from composite_core.plots import query_experiments as plots
from composite_core.plots import style
from composite_core.plots.wording import format_difference, list_no_interval_reasons
from composite_core.sharing.mode import is_shared
from composite_core.study.runs import Results
from composite_core.study.workers.jobs import list_jobs, start_job
from pages.widgets import access, state
from pages.widgets.charts import chart
from pages.widgets.job_cards import job_cards
from pages.widgets.text import legend

Record = dict[str, Any]
_KIND = "query_experiments"
_BANDS = {"many": "100 or more training photos", "few": "5 to 50 training photos"}


def query_evidence(results: Results) -> None:
    study = state.current_study()
    if results.task.triplets or study.record["counts"]["attributes"] < 3:
        return
    st.subheader("Which attributes of a query should merge?", anchor=False)
    record = study.query_experiments()
    if record is None:
        _offer(study)
        return
    kinds = record["kinds"]
    band = st.segmented_control(
        "Queries with",
        list(kinds),
        default=next(iter(kinds)),
        required=True,
        format_func=_BANDS.__getitem__,
    )
    _policies(record, band)
    _codes(record, band)
    _calibration_and_time(record, band)
    _readiness(record)


def _offer(study: Study) -> None:
    st.write(
        "These experiments sample queries of three attributes, train every way to merge each, and "
        "compare the rules that choose one. They have not run with the present labels and settings."
    )
    if is_shared():
        return
    going = any(job.kind == _KIND and job.status.active for job in list_jobs(study.name))
    if st.button("Run the experiments", type="primary", disabled=going):
        try:
            start_job(_KIND, study.name, "Experiments on attribute queries")
        except CompositeError as error:
            st.error(access.problem(error))
        else:
            st.rerun()
    job_cards(study.name)


def _policies(record: Record, band: str) -> None:
    kind = record["kinds"][band]
    policies = kind["policies"]

    def against(name: str) -> str:
        return format_difference(policies[name], 4)

    st.write(
        f"Over {kind['queries']:,} queries of three attributes, one detector per word has a test "
        f"AP of {policies['independent']['ap']:.3f}. The learnt rule merges in "
        f"{policies['learnt']['share_merged']:.0%} of them and changes that by "
        f"{against('learnt')}. The published rule changes it by {against('published')}."
    )
    st.markdown("**Average precision**")
    chart(plots.differences_figure(policies), "query_ap")
    caption = "Lines are 95% intervals. The upper bound looks at the test split to choose."
    st.caption(" ".join([caption, *list_no_interval_reasons(policies.values())]))
    st.markdown("**Recall at fixed precisions**")
    chart(plots.recall_figure(policies, record["precisions"]), "query_recall")
    st.caption("Click a name to add its curve.")


def _codes(record: Record, band: str) -> None:
    if not (codes := record["codes"]):
        return
    left, right = st.columns(2)
    with left:
        st.markdown("**Do binary codes keep the gain?**")
        chart(plots.code_agreement_figure(codes), "code_agreement")
    with right:
        st.markdown("**Do they change the score?**")
        place, rules = st.container(), list(codes[0]["aps"][band])
        rule = st.segmented_control(
            "Rule",
            rules,
            default="threshold",
            required=True,
            format_func=lambda name: plots.POLICIES[name][0],
            label_visibility="collapsed",
        )
        with place:
            features = record["kinds"][band]["policies"][rule]["ap"]
            chart(plots.code_ap_figure(codes, band, rule, features), "code_ap")
            st.caption("Codes that lead to the same choices share one line.")


def _calibration_and_time(record: Record, band: str) -> None:
    left, right = st.columns(2)
    with left:
        st.markdown("**With and without calibration**")
        policies = record["kinds"][band]["policies"]
        chart(plots.calibration_effect_figure(policies), "query_calibration")
    with right:
        st.markdown("**Time to choose**")
        chart(plots.timing_figure(record["timing"]), "query_timing")
    if cases := record["lemma"]["cases"]:
        st.write(
            "**The published lemma** says that a merge never lowers the gain with a third "
            f"attribute. It held in {record['lemma']['held'] / cases:.0%} of {cases:,} cases, and "
            "nothing here relies on it."
        )


def _readiness(record: Record) -> None:
    st.markdown("**Readiness to merge**")
    with st.container(horizontal=True):
        with st.container(width=plots.CLOUD_SIZE[0]):
            chart(plots.readiness_cloud_figure(record["readiness"]), "readiness")
            legend({"merging helped": style.JOINT, "merging did not": style.INDEPENDENT})
            st.caption("A larger word has a larger mean gain with the others in its queries.")
        number = st.column_config.NumberColumn
        st.dataframe(
            pd.DataFrame(record["readiness"]),
            hide_index=True,
            width="content",
            column_config={
                "attribute": "Attribute",
                "gain": number("Mean gain", format="%.3f"),
                "validated_margin": number(
                    "Change in AP", format="%+.3f", help="In validation, merged with one other."
                ),
                "share_merged": number("Merged", format="percent", help="By the learnt rule."),
                "queries": "Queries",
            },
        )
