"""The closing step: the test results of this computer's studies of real photos."""

import streamlit as st

from composite_core.plots import style
from composite_core.plots.evidence import policy_differences
from composite_core.plots.wording import score_label
from composite_core.study.runs import Results
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.real_photos import real_results
from composite_core.study.views import findings
from pages.widgets import charts
from pages.widgets.text import card

_POLICIES = ["independent", "joint", "published_selector", "cross_validation", "recommended"]


def show(course: Course) -> None:
    st.write(
        "Joint can win where an attribute changes with its object and examples are enough. The "
        "demo's scenes are drawn to show that. On real photos, ask how large the gain is, and "
        "whether it holds on test photos that no choice has seen."
    )
    found = real_results()
    if not found:
        st.info(
            "This computer has no results on real photos yet. The project's own measurements are "
            "in `docs/results.md`. To see yours here, import labelled photos and run the study."
        )
        return
    # The open study comes first.
    keys = sorted(found, key=lambda key: key[0] != course.study.name)
    _evidence({f"{name}: {found[name, task].task.label}": found[name, task] for name, task in keys})


@st.fragment
def _evidence(found: dict[str, Results]) -> None:
    summary = found[st.selectbox("Real photos", [*found], width=420)].summary
    subjects = {"published_selector": "The published selector", "recommended": "The recommendation"}
    card(
        findings.headline(summary), style.RECOMMENDED, findings.describe_policies(summary, subjects)
    )
    table, baseline = findings.policy_table(summary), summary["evidence"]["best_uniform"]
    figure = policy_differences(
        table[table.index.isin(_POLICIES)], baseline, score_label(summary["score"])
    )
    charts.chart(figure.update_layout(height=280), "policies")
    st.caption(
        f"Means over {summary['scored']:,} phrases, with 95% intervals. The selector chooses from "
        "statistics, and cross-validation by training both ways. The recommendation may also "
        "blend the two. More measurements are in `docs/results.md`."
    )
