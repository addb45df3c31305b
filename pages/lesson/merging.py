"""Three attributes, merged pair by pair."""

import streamlit as st

from composite_core.plots import style
from composite_core.plots.teaching import marked_bars
from composite_core.study.teaching.course import Course
from composite_core.study.teaching.merge_stages import Stage, stages, validated_aps, worked_query
from pages.lesson import stage
from pages.widgets import charts, state
from pages.widgets.text import card


def show(course: Course) -> None:
    st.write(
        "Three attributes can be shared among detectors in five ways; words within one pair of "
        "quotes share one. A published rule merges the pair with the largest **gain**, for as long "
        "as that is positive: the pair's examples should lie far from each word's, and close "
        "together. Does each merge help?"
    )
    with st.spinner(stage.WAITING, show_time=True):
        query, answer = worked_query(course)
    _merge(stages(answer), validated_aps(answer))
    st.caption(
        "The gain is nearly always positive, so Find uses a rule learnt from validated queries. "
        + stage.AP
    )
    state.link_to("find", "Try it on Find", ":material/search:", mode="attributes", words=query.key)


@st.fragment
def _merge(found: list[Stage], aps: dict[str, float]) -> None:
    made = st.segmented_control(
        "Merges made", range(len(found)), default=0, required=True, key="lesson-merges"
    )
    now, (left, right) = found[made], st.columns(2, gap="large")
    with left:
        if now.gains:
            charts.chart(marked_bars(now.gains, now.next_merge, "Gain of the next merge"), "gains")
        else:
            st.write("Nothing is left to merge.")
    with right:
        charts.chart(marked_bars(aps, now.combination, "Validated AP of each way"), "combinations")
    best = max(aps, key=aps.__getitem__)
    card(
        f"{now.combination} scores {aps[now.combination]:.3f}. "
        + (f"Next, the rule makes {now.next_merge}." if now.next_merge else "The rule stops here."),
        style.RECOMMENDED,
        None if now.next_merge else f"The best in validation was {best}, at {aps[best]:.3f}.",
    )
