"""Crops that can be opened, ticked, edited and saved."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from composite_core.sharing.mode import is_shared
from composite_core.storage.cache import digest
from composite_core.study.analysis.asking import Asker
from composite_core.study.exports.tables import FORMATS, table_bytes
from pages.widgets.errors.editor import edit_bar
from pages.widgets.errors.tiles import tiles
from pages.widgets.found_photos import one_page


@dataclass
class _Selection:
    """`key` stands for the crops on offer, and `resets` counts the uses of "Select all"."""

    key: str
    ticks: set[str]
    resets: int = 0


def crop_grid(asker: Asker, rows: pd.DataFrame, ticked: bool = False, per_page: int = 20) -> None:
    """The most confident first. With `ticked`, they all start out selected."""
    if rows.empty:
        st.caption("No such crop is near the top of the ranking. Choose something else.")
        return
    rows = rows.sort_values("score", ascending=False, kind="stable")
    ids = rows["id"].tolist()
    key = digest(ids, ticked, st.session_state.get("edits_made", 0))[:12]
    if "selection" not in st.session_state or st.session_state["selection"].key != key:
        st.session_state["selection"] = _Selection(key, set(ids) if ticked else set())
    selection: _Selection = st.session_state["selection"]
    ticks = selection.ticks

    def chosen() -> pd.DataFrame:
        return rows[rows["id"].isin(ticks)]

    edit_bar(asker.study, chosen, "grid")
    with st.container(horizontal=True, vertical_alignment="center"):
        if not is_shared():
            _select_all(selection, ids)
        hint = "Click one to open it." + " # is its rank." * ("rank" in rows)
        st.caption(f"{len(ticks):,} selected" if ticks else hint, width="stretch")
        downloads(chosen() if ticks else rows, "crops")
    place = st.container()
    shown = rows.iloc[list(one_page(range(len(rows)), per_page, key))]
    with place:
        tiles(asker, shown, None if is_shared() else ticks, (key, selection.resets))


def downloads(table: pd.DataFrame, name: str) -> None:
    with st.popover("Save", icon=":material/download:", type="tertiary"):
        for format in FORMATS:
            st.download_button(
                f"{len(table):,} rows as {format.upper() if format == 'csv' else format.title()}",
                partial(table_bytes, table, format),
                f"{name}.{format}",
                key=f"save.{name}.{format}",
                on_click="ignore",
            )


def _select_all(selection: _Selection, ids: list[str]) -> None:
    key = f"all-{selection.key}"

    def changed() -> None:
        selection.resets += 1
        selection.ticks.clear()
        selection.ticks.update(ids if st.session_state[key] else ())

    st.session_state[key] = len(selection.ticks) == len(ids)
    st.checkbox(f"Select all {len(ids):,}", key=key, on_change=changed)
