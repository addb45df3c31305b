"""The Results page: the advice, and every phrase as a table, a heat map and a scatter."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from composite_core.composites import STRATEGIES, Composite
from composite_core.plots import overview as plots
from composite_core.plots import style
from composite_core.plots.wording import score_label, score_meaning, signed
from composite_core.selection.verdicts import JOINT, VERDICT_LABELS
from composite_core.storage.cache import digest
from composite_core.study.runs import Results
from composite_core.study.views import findings
from pages.widgets import ahead, phrase_list, state, text
from pages.widgets.charts import chart
from pages.widgets.phrase_list import Column, numbers

_SHORTLIST = 4
_HEAT_MAP = (30, 20)
_NOTHING_MATCHES = "No phrase matches. Try fewer or shorter words."


def headline(results: Results) -> None:
    summary = results.summary
    st.caption(f"{text.TWO_WAYS} {score_meaning(summary['score'])}")
    outcome = findings.outcome_sentence(results)
    text.card(findings.headline(summary), style.RECOMMENDED, outcome)
    if not summary["validated"]:
        state.link_to("train", "Choose phrases to train", ":material/model_training:")
        return
    details = st.expander(
        "What is recommended, and how sure is it?", type="compact", on_change="rerun"
    )
    if details.open:
        with details:
            _recommendation(results)


def _recommendation(results: Results) -> None:
    st.markdown(findings.recommendation_sentence(results.composites))
    used = [STRATEGIES[name] for name in results.composites["recommended"].unique()]
    st.markdown("\n".join(f"- **{one.label}**: {one.description}" for one in used))
    st.markdown(
        "A verdict compares joint alone with independent alone. The recommendation may also "
        "blend them, which takes extra detectors even where joint alone loses; the Budget tab "
        "shows what fewer would give. Both come from the training photos only."
    )
    subject = "The published selector, which chooses from statistics without training,"
    if selector := findings.policy_sentence(results.summary, "published_selector", subject):
        st.markdown(selector)
    st.caption(text.VERDICT_SCOPE)


def phrases(results: Results) -> None:
    table = _by_promise(results)
    winners = table.head(_SHORTLIST).loc[lambda rows: rows["verdict"] == JOINT]
    if len(winners):
        st.subheader("These gain most from a detector of their own", anchor=False)
        phrase_list.cards(winners)
    _every_phrase(results, table)
    ahead.prepare_map(results, Composite.from_key(table.index[0]))


@st.fragment
def _every_phrase(results: Results, table: pd.DataFrame) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        search = _search()
        verdict = _filter("Any verdict", VERDICT_LABELS)
        order = _filter("Best for joint first", {name: name for name in findings.ORDERS})
        everything = st.toggle("All columns")
    shown = findings.in_order(findings.matching(table, search, verdict), order)
    if shown.empty:
        st.info(_NOTHING_MATCHES)
        return
    columns = _columns(score_label(results.summary["score"]), everything)
    phrase_list.table(shown, columns, f"phrases.{digest(len(shown), search, verdict, order)}")
    st.caption(
        f"{len(shown):,} of {len(table):,} phrases. Click one to open it. The **margin** is "
        "joint's score minus independent's, on held-out training photos. A verdict also draws on "
        "the other phrases, so its own interval can include zero."
    )


@st.fragment
def heat_map(results: Results) -> None:
    table = results.composites
    kinds = [kind for kind in ("validated", "predicted", "test") if table[kind].notna().any()]
    with st.container(horizontal=True, vertical_alignment="center"):
        search = _search()
        kind = st.segmented_control(
            "Margin",
            kinds,
            default=kinds[0],
            required=True,
            format_func=str.capitalize,
            label_visibility="collapsed",
        )
        found = findings.matching(table, search).dropna(subset=kind)
        cells = findings.word_grid(found, _HEAT_MAP)
        if len(cells) < len(found) and st.toggle("All words"):
            cells = findings.word_grid(found)
    if cells.empty:
        st.info(_NOTHING_MATCHES)
        return
    which = ", those of the commonest words" if len(cells) < len(found) else ""
    st.caption(
        f"Joint minus independent for {len(cells):,} of {len(table):,} phrases{which}. "
        "Click a cell to open it, or drag to zoom."
    )
    _open(chart(plots.margin_heat_map(cells, kind), f"heat_map.{_identity(cells)}", ["points"]))


@st.fragment
def scatter(results: Results) -> None:
    table = results.composites
    shown = findings.matching(table, _search()).dropna(subset=["predicted", "validated"])
    if shown.empty:
        st.info(_NOTHING_MATCHES)
        return
    st.caption(
        f"Can the winner be told without training? {len(shown):,} of {len(table):,} phrases; "
        "perfect predictions would lie on the dotted line. Click a point to open it."
    )
    _open(chart(plots.margin_scatter(shown), f"predictions.{_identity(shown)}", ["points"]))


def _filter(default: str, labels: Mapping[str, str]) -> str | None:
    return st.selectbox(
        default,
        list(labels),
        None,
        labels.__getitem__,
        placeholder=default,
        label_visibility="collapsed",
        width=200,
    )


def _search() -> str:
    return st.text_input(
        "Search",
        placeholder="Search phrases",
        icon=":material/search:",
        label_visibility="collapsed",
        key="phrase_search",
        persist_state="page",
    )


def _open(keys: list[str]) -> None:
    if keys:
        # Streamlit writes the new parameters on this page first, and Back returns to those.
        tab = {"tab": st.query_params["tab"]} if "tab" in st.query_params else {}
        state.go_to("composite", composite=keys[0], **tab)


def _identity(rows: pd.DataFrame) -> str:
    """Widgets keep a selected position when their rows change, so other rows get another key."""
    return digest(rows.index.to_numpy(object))


@state.per_run
def _by_promise(results: Results) -> pd.DataFrame:
    return findings.by_promise(results.composites)


def _columns(score: str, everything: bool) -> dict[str, Column]:
    columns = {
        "Verdict": Column(phrase_list.verdicts, numeric=False),
        "Margin": Column(numbers("validated", signed), f"Joint minus independent, in {score}."),
        "95% interval": Column(
            phrase_list.intervals, "Right of the line, joint is ahead.", numeric=False
        ),
        "Examples": Column(numbers("examples"), "In the training photos."),
    }
    more = {
        "Photos": Column(numbers("images"), "Training photos that hold the phrase."),
        "Predicted": Column(numbers("predicted", signed), "From statistics, without training."),
        "Test": Column(numbers("test", signed), "On the test photos. No choice depends on it."),
        "Test examples": Column(numbers("test_instances")),
        "Recommended": Column(phrase_list.strategies, numeric=False),
    }
    return columns | more if everything else columns
