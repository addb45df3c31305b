"""One composite's verdict, its margins and its statistics."""

import pandas as pd
import streamlit as st

from composite_core.composites import STRATEGIES, Composite
from composite_core.evaluation.intervals import TOO_FEW_GROUPS
from composite_core.plots import margins as plots
from composite_core.plots import style
from composite_core.plots.wording import STATISTIC_LABELS, score_label, signed, span
from composite_core.selection.statistics import SAMPLE_LIMIT, STATISTICS
from composite_core.study.runs import Results
from composite_core.study.views import findings
from composite_core.study.views.sentences import verdict_sentence
from pages.widgets import text
from pages.widgets.charts import chart

_MEASURES = {
    "separation_object": ("K, from the object", "Mean distance to the object's examples."),
    "separation_attribute": ("K, from the attribute", "Mean distance to the attribute's examples."),
    "spread": ("D, spread", "Mean distance among the phrase's own examples."),
    "merge_gain": ("Gain of merging", "The two K, minus D."),
}


def card(results: Results, composite: Composite) -> None:
    row = results.composites.loc[composite.key]
    text.card(
        verdict_sentence(row), style.VERDICT_COLOURS[row["verdict"]], findings.pooling_note(row)
    )
    score = score_label(results.summary["score"])
    interval = ", with its 95% interval" if pd.notna(row["validated_low"]) else ""
    st.caption(f"{text.TWO_WAYS} The difference is in {score}{interval}.")


def margins(results: Results, composite: Composite) -> None:
    row, score = results.composites.loc[composite.key], score_label(results.summary["score"])
    table = results.margins.loc[composite.key].drop("independent")
    table = table.dropna(subset=["predicted", "validated", "test"], how="all").astype(float)
    if table.empty:
        st.info("This phrase has no margins yet. Train it to measure them.")
        return
    tested = 0 if pd.isna(row["test_instances"]) else row["test_instances"]
    sources = {
        "predicted": "From statistics, without training",
        "validated": f"{row['examples']:,} examples in {row['images']:,} training photos",
        "test": f"{tested:,} test examples; no choice depends on it",
    }
    st.markdown(f"**Joint minus independent**, in {score}, with 95% intervals")
    for column, (kind, source) in zip(st.columns(3), sources.items(), strict=True):
        with column, st.container(border=True, gap=None, height="stretch"):
            known = pd.notna(row[kind])
            st.metric(kind.capitalize(), signed(row[kind]) if known else "Not measured")
            if pd.notna(row.get(f"{kind}_low")):
                st.markdown(span(row[f"{kind}_low"], row[f"{kind}_high"]))
            if known:
                st.caption(source)
            if known and kind != "predicted" and pd.isna(row[f"{kind}_low"]):
                st.caption(TOO_FEW_GROUPS)
    chosen = STRATEGIES[row["recommended"]]
    st.markdown(f"**Every strategy.** Recommended here: **{chosen.label}**. {chosen.description}")
    chart(plots.strategy_margins(table, score), "margins")
    st.caption(
        " ".join(
            f"**{STRATEGIES[name].label}**: {STRATEGIES[name].description}" for name in table.index
        )
    )
    st.caption(
        "Validation holds examples back, so it leans slightly against joint where they are few. "
        + text.VERDICT_SCOPE
    )


def statistics(results: Results, composite: Composite) -> None:
    row = results.composites.loc[composite.key]
    placed = findings.placed_statistics(results, composite)
    if pd.isna(row["predicted"]):
        st.markdown("Too few phrases are validated to predict a margin from these. Train more.")
    else:
        st.markdown(
            f"An average phrase would get {signed(row['predicted'] - placed['share'].sum())}. "
            f"These statistics move this one to **{signed(row['predicted'])}**: orange bars toward "
            "joint, blue toward independent."
        )
    chart(plots.statistics_chart(placed), "statistics")
    if (placed.loc[placed["name"] == "count", "value"] > SAMPLE_LIMIT).any():
        st.caption(
            f"Sets of more than {SAMPLE_LIMIT:,} examples are sampled. Their count and average "
            "are exact, and the rest are estimates."
        )
    with st.expander("What the statistics mean", type="compact"):
        st.markdown("\n".join(f"- **{STATISTIC_LABELS[k]}**: {v}" for k, v in STATISTICS.items()))
        st.caption("Distances are cosine distances between the features of training examples.")
    if not composite.is_triplet:
        _learnability(results.composites, row)


def _learnability(table: pd.DataFrame, row: pd.Series) -> None:
    st.subheader("Learnability", anchor=False)
    for column, (name, (label, meaning)) in zip(st.columns(4), _MEASURES.items(), strict=True):
        with column:
            st.metric(label, f"{row[name]:.2f}")
            st.caption(meaning)
    st.caption(
        "Rastegari and others merge two words when the gain is positive. Here it is positive for "
        f"{(table['merge_gain'] > 0).mean():.0%} of phrases, and this one's is higher than "
        f"{(table['merge_gain'] < row['merge_gain']).mean():.0%} of them."
    )
