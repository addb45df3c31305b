"""What errors have in common: their looks, their slices, and what they are confused with."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from composite_core import CompositeError
from composite_core.composites import STRATEGIES, Composite
from composite_core.plots import errors as plots
from composite_core.sharing.mode import is_shared
from composite_core.storage.cache import digest
from composite_core.study.analysis import sentences
from composite_core.study.analysis.asking import Asker
from composite_core.study.analysis.breakdown import photo_changes
from composite_core.study.analysis.slices import MAX_VALUES, slice_members, slice_table
from pages.widgets.access import problem
from pages.widgets.charts import chart, selecting_chart
from pages.widgets.errors.crops import crop_grid, downloads
from pages.widgets.errors.photos import opened_crop, photo_pairs
from pages.widgets.errors.uploads import TABLE_TYPES, on_disk
from pages.widgets.errors.viewing import choice, strategy_choice, working
from pages.widgets.text import plain


def outcome_map(asker: Asker) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        strategy = strategy_choice(asker.view)
        with working():
            rows = _rows(asker, strategy)
            points = asker.map(rows)
        if points.empty:
            st.info("There is nothing to map here. Try another phrase, or the other photos.")
            return
        key = digest(asker.view, strategy, asker.study.edits)
        selected = selecting_chart(plots.outcome_map(points), f"outcome_map.{key}")
        st.caption(
            f"{len(points):,} of {len(rows):,} crops, by t-SNE. Those that look alike lie close."
        )
    with right:
        if selected:
            crop_grid(asker, rows[rows["id"].isin(selected)], ticked=True)
        else:
            st.info("Draw round some points on the map, or click one, to see their crops here.")
    opened_crop(asker, rows)


def slices(asker: Asker) -> None:
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        strategy = strategy_choice(asker.view)
        picker = st.container(width=220)
        both = st.toggle("Training and test photos")
        if not is_shared():
            _own_columns(asker)
    with working():
        splits = sentences.SPLIT_LABELS if both else [asker.view.split]
        askers = [Asker(asker.study, replace(asker.view, split=split)) for split in splits]
        rows = pd.concat([_rows(one, strategy) for one in askers], ignore_index=True)
    members = slice_members(asker.study, rows)
    table = slice_table(rows, members)
    if table.empty:
        st.info("There are too few true instances here to slice. Try a word, or all phrases.")
        return
    with picker:
        by = choice(
            "Slice by", "by", ["", *table["by"].unique()], lambda one: one or "The worst slices"
        )
    weak = table[table["weak"]].nsmallest(12, "high")
    shown = table[table["by"] == by].nlargest(MAX_VALUES, "instances").sort_index() if by else weak
    left, right = st.columns(2, gap="medium")
    with left:
        if shown.empty:
            st.markdown("**No slice is clearly worse than the whole.** These come nearest.")
            shown = table.nsmallest(6, "high")
        labels = list(shown["slice"]) if by else sentences.slice_labels(shown)
        key = digest(asker.view, strategy, by, both, asker.study.edits)
        clicked = chart(plots.slice_shares(shown, labels), f"slices.{key}", ["points"])
        st.caption(
            "Found means ranked among the first N, for N true instances. Lines are 95% intervals, "
            f"and the dotted one is the whole. Of {len(table):,} slices, a few may look weak by "
            "chance. Click a dot for its crops."
        )
        downloads(table, "slices")
    with right:
        one = shown.loc[clicked[:1] or [shown["share"].idxmin()]]
        own = rows[rows["instance"].isin(members.merge(one[["by", "slice"]])["instance"])]
        st.markdown(f"**{plain(sentences.slice_labels(one)[0])}**")
        lost = st.toggle(f"Only the {own['mistake'].sum():,} not found", value=True, key="lost")
        crop_grid(asker, own[own["mistake"]] if lost else own)
    opened_crop(asker, rows)


def confusions(asker: Asker) -> None:
    view = asker.view
    left, right = st.columns(2, gap="medium")
    with left:
        strategy = strategy_choice(view)
        with working():
            found = asker.breakdown()
        table = found.confusions(strategy)
        if table.empty:
            st.info("No labelled thing was taken for this. Try a word, or all phrases.")
        else:
            st.markdown("**Labelled as → taken for.** Click a bar.")
            key = digest(view, strategy, asker.study.edits)
            clicked = chart(plots.confusion_bars(table), f"confusions.{key}", ["points"])
            downloads(table, "confusions")
            one = table.loc[clicked[0] if clicked else 0]
            with right:
                phrase = Composite.from_key(one["composite"]).phrase
                st.markdown(f"**{plain(one['seen_as'])}**, taken for **{plain(phrase)}**")
                crop_grid(asker, found.confused(strategy, one["composite"], one["seen_as"]))
    if others := [name for name in view.strategies if name != strategy]:
        names = [STRATEGIES[name].label for name in (strategy, others[0])]
        sides = [found.rows_of(name) for name in (strategy, others[0])]
        photos = photo_changes(*sides).sort_values(
            "change", key=abs, ascending=False, kind="stable"
        )
        st.markdown(f"**Where {names[0]} and {names[1]} disagree most:** {len(photos):,} photos")
        if len(photos):
            photo_pairs(asker, photos, sides, names, "disagreements", across=4)
    opened_crop(asker, found.rows)


def _rows(asker: Asker, strategy: str) -> pd.DataFrame:
    return asker.breakdown().rows_of(strategy)


def _own_columns(asker: Asker) -> None:
    with st.popover("Your own columns"):
        label = "A table with a column `image` (or `id`, for regions), and any others to slice by."
        upload = st.file_uploader(label, TABLE_TYPES)
        if upload and st.button("Add these columns"):
            try:
                with on_disk(upload) as path:
                    st.success(plain(f"Added {', '.join(asker.study.import_columns(path))}."))
            except CompositeError as error:
                st.error(problem(error))
