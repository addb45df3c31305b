"""Undo and redo. Each button names its edit, so a repeated or late click cannot affect another."""

from functools import partial

import streamlit as st

from composite_core import Study
from composite_core.study.editing.log import Edit
from pages.widgets.errors.editor import attempt, guard_double_clicks
from pages.widgets.text import plain


def show_history_buttons(study: Study) -> None:
    """Draw Undo for the last edit of any kind and Redo for the last undo, where they exist."""
    guard_double_clicks()
    if edits := study.log.active:
        show_undo_button(study, edits[-1], "Undo the last edit", "last")
    show_redo_button(study, "last")


def show_history_bar(study: Study) -> None:
    """Draw the newest log entry with the buttons, if it is an undo or changed no label."""
    entry = study.log.entries[-1]
    if not entry.changes_labels:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.markdown(plain(f"{entry.summary}."), width="stretch")
            show_history_buttons(study)


def show_undo_button(study: Study, edit: Edit, label: str, key: str) -> None:
    undo = partial(study.undo, edit.number)
    st.button(label, f"edit.undo.{key}.{edit.number}", plain(edit.summary), attempt, (study, undo))


def show_redo_button(study: Study, key: str) -> None:
    if edit := study.log.redoable:
        redo = partial(study.redo, edit.number)
        widget_key = f"edit.redo.{key}.{edit.number}"
        st.button("Redo", widget_key, plain(edit.summary), attempt, (study, redo))
