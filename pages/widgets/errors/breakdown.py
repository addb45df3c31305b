"""What each kind of error costs, beside its crops."""

from functools import lru_cache

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from composite_core.composites import Composite
from composite_core.evaluation.kinds import ERRORS, KINDS, UNLABELLED
from composite_core.plots import errors as plots
from composite_core.plots import style
from composite_core.storage.cache import digest
from composite_core.study.analysis import sentences
from composite_core.study.analysis.asking import Asker
from composite_core.study.analysis.breakdown import Breakdown
from composite_core.study.analysis.view import View
from pages.widgets import state, text
from pages.widgets.charts import chart
from pages.widgets.errors.crops import crop_grid, downloads
from pages.widgets.errors.photos import opened_crop
from pages.widgets.errors.viewing import (
    choice,
    set_filters,
    strategy_choice,
    subset_picker,
    working,
)


def show(asker: Asker) -> None:
    with working():
        found = asker.breakdown()
    first, *others = sentences.verdict(found)
    text.card(
        first,
        style.colour_of(found.means.index[0]) if len(found.means) else style.NEUTRAL,
        " ".join(others),
    )
    left, right = st.columns([1, 1] if asker.view.composite else [4, 3], gap="medium")
    with right:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            strategy = strategy_choice(asker.view)
            rows = _filtered(found, strategy)
        crop_grid(asker, _by_evidence(rows))
    with left:
        _charts(asker.view, found, strategy)
    opened_crop(asker, found.rows)


def _charts(view: View, found: Breakdown, strategy: str) -> None:
    summary = found.summary
    if not summary["outcome"].isin(ERRORS).any():
        st.success("No errors here. Try another phrase, or the other photos.")
        return
    # A new key after each click clears the selection, which would dim the other bars.
    key = digest(view, st.session_state.get("clicks", 0))
    ways = ["By kind of error", "The weakest phrases"]
    way = ways[0]
    if not view.composite and len(found.prices):
        way = st.segmented_control(
            "Chart", ways, default=way, required=True, key="chart", label_visibility="collapsed"
        )
    if way == ways[0]:
        for clicked in chart(_price_bars(found), f"error_prices.{key}", ["points"]):
            name, outcome = clicked.split()
            _follow(strategy=name, outcome=outcome, within="")
        st.caption(
            "Click a bar for its crops. AP (average precision) is 1 when all that is right ranks "
            "first. A bar is the AP that fixing one kind would add; bars do not add up, since "
            "errors hide each other. In brackets: the count near the top of the ranking, and the "
            "kind's name in the TIDE toolbox."
        )
        downloads(summary, "breakdown")
    else:
        cells = found.worst_composites(strategy)
        for clicked in chart(plots.composite_grid(cells), f"weakest.{key}.{strategy}", ["points"]):
            outcome, _, composite = clicked.partition(" ")
            _follow(outcome=outcome, within=composite)
        st.caption("Darker costs more AP. Click a count for its crops.")
        downloads(found.prices.reset_index(), "prices")


@lru_cache(maxsize=24)
def _price_bars(found: Breakdown) -> go.Figure:
    return plots.price_bars(found.summary)


def _follow(**filters: str) -> None:
    st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1
    set_filters(**filters)
    st.rerun()


def _filtered(found: Breakdown, strategy: str) -> pd.DataFrame:
    rows = found.rows_of(strategy)
    within = st.query_params.get("within")
    rows = rows[rows["composite"] == within] if within else rows
    options = {"": ("Any error", rows["outcome"].isin(ERRORS))}
    options |= {name: (kind.label, rows["outcome"] == name) for name, kind in KINDS.items()}
    tags = rows.loc[rows["tags"] != "", "tags"].str.split("; ").explode()
    options |= {
        f"tag {tag}": (f'Tagged "{tag}"', rows.index.isin(own.index))
        for tag, own in tags.groupby(tags)
    }
    asked = st.query_params.get("outcome")
    names = [name for name, (_, own) in options.items() if own.any() or name in ("", asked)]
    chosen = choice(
        "Crops",
        "outcome",
        names,
        lambda name: f"{options[name][0]} ({options[name][1].sum():,})",
        help="\n\n".join(f"**{KINDS[n].label}.** {KINDS[n].meaning}" for n in names if n in KINDS),
    )
    if within:
        label = text.plain(f'Only "{Composite.from_key(within).phrase}"')
        st.button(label, icon=":material/close:", on_click=set_filters, kwargs={"within": ""})
        state.link_to(
            "errors", "Analyse it alone", composite=within, photos=st.query_params.get("photos", "")
        )
    return rows[options[chosen][1]]


def _by_evidence(rows: pd.DataFrame) -> pd.DataFrame:
    """Errors that rest on a missing label, apart from those that a label confirms."""
    if not rows["outcome"].isin(UNLABELLED).any():
        return rows
    parts = {
        "": ("All", rows),
        "unlabelled": ("Not labelled, may be right", rows[rows["may_be_right"]]),
        "confirmed": ("Confirmed wrong", rows[~rows["may_be_right"]]),
    }
    return subset_picker("labels", parts)
