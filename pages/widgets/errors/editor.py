"""The buttons that correct, tag and annotate some crops."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import streamlit as st

from composite_core import CompositeError, Study
from composite_core.composites import Composite
from composite_core.sharing.mode import is_shared
from composite_core.study.editing.actions import MAX_TEXT
from composite_core.study.editing.conflicts import LabelConflictError, OnConflict
from composite_core.study.editing.log import Edit
from composite_core.study.pipeline.measuring import TARGET_COLUMNS
from pages.widgets.access import problem
from pages.widgets.errors import toasts
from pages.widgets.errors.viewing import set_filters
from pages.widgets.text import plain

_HELP = {
    "yes": "Labels it, or adds a box if nothing is there. Asks before replacing a label.",
    "no": "Takes the label away, or confirms that it does not apply.",
    "flip": "Changes the label to what the detector suggests.",
    "confirm": "Keeps the label, and takes it off the list of suspects.",
    "unknown": "This crop will count neither for the phrase nor against it.",
    "exclude": "Leaves the whole object out of training and scoring.",
}
_DOUBLE_CLICK_GUARD = Path(__file__).with_name("double_click.js").read_text("utf-8")


@dataclass(frozen=True)
class _Conflict:
    """An edit that awaits agreement. It is valid only for the selection and log that it saw."""

    action: str
    clauses: tuple[str, ...]
    state: tuple[object, ...]


def edit_bar(study: Study, chosen: Callable[[], pd.DataFrame], key: str) -> None:
    """`chosen` is asked again at the click, so that it takes in a tick made just before."""
    if is_shared():
        return
    rows = chosen()
    composites = [Composite.from_key(one) for one in rows["composite"].unique()]
    single = TARGET_COLUMNS[0] not in rows

    conflict_key = f"{key}.conflict"

    def get_state() -> tuple[object, ...]:
        return study.name, len(study.log.entries), *chosen()["id"]

    def apply_action(action: str, on_conflict: OnConflict) -> None:
        conflict = st.session_state.pop(conflict_key, None)
        text = st.session_state.get(f"{key}.text", "")

        def edit() -> Edit:
            is_agreed = conflict and conflict.state == get_state()
            return study.edit(action, chosen(), text, on_conflict if is_agreed else "raise")

        try:
            attempt(study, edit)
        except LabelConflictError as error:
            st.session_state[conflict_key] = _Conflict(action, error.conflicts, get_state())

    def button(label: str, action: str) -> None:
        arguments = action, "raise"
        widget_key = f"edit.{key}.{action}"
        st.button(
            label, widget_key, _HELP.get(action), apply_action, arguments, disabled=rows.empty
        )

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if "outcome" in rows:
            phrase = f'"{composites[0].phrase}"' if len(composites) == 1 else "its phrase"
            st.markdown(
                plain(f"Is {'it' if len(rows) == 1 else 'each'} {phrase}?")
                if len(rows)
                else "Tick crops to label them."
            )
            button("Yes", "yes")
            button("No", "no")
        else:
            button("Correct the label", "flip")
            button("The label is right", "confirm")
        if single:
            button("Unknown", "unknown")
        with st.popover("More", disabled=rows.empty):
            st.text_input(
                "An object's name, a tag or a note", key=f"{key}.text", max_chars=MAX_TEXT
            )
            with st.container(horizontal=True, gap="xsmall"):
                if single:
                    button("Rename", "rename")
                button("Tag", "tag")
                button("Note", "note")
                button("Exclude", "exclude")
        guard_double_clicks()
    if (conflict := st.session_state.get(conflict_key)) and conflict.state == get_state():
        _show_conflict(conflict, conflict_key, apply_action)
    else:
        st.session_state.pop(conflict_key, None)
    if "outcome" in rows and (loose := int((rows["outcome"] == "loose").sum())):
        which = "This box overlaps" if len(rows) == 1 else f"{loose:,} of these overlap"
        st.caption(f"{which} a labelled one. Say yes only for a further object: it adds a box.")


def _show_conflict(
    conflict: _Conflict, key: str, apply_action: Callable[[str, OnConflict], None]
) -> None:
    with st.container(border=True):
        message = f"Nothing is changed yet. This would {'; '.join(conflict.clauses)}."
        st.markdown(f":orange[:material/warning:] {plain(message)}")
        with st.container(horizontal=True, gap="xsmall"):
            for label, choice in (("Replace the old labels", "replace"), ("Keep both", "keep")):
                arguments = conflict.action, choice
                st.button(label, f"edit.{key}.{choice}", on_click=apply_action, args=arguments)
            st.button("Cancel", f"{key}.cancel", on_click=st.session_state.pop, args=(key, None))
        st.caption(
            "Keep both adds the new label beside the old one, with its own box for another object. "
            "It skips crops that cannot have both."
        )


def guard_double_clicks() -> None:
    """Make a double click on a button whose key starts with "edit." count once."""
    st.html(f"<script>{_DOUBLE_CLICK_GUARD}</script>", width=1, unsafe_allow_javascript=True)


def attempt(study: Study, edit: Callable[[], Edit]) -> None:
    """Make an edit, and say what came of it. One that succeeds clears ticks and closes the crop.

    A `LabelConflictError` is left to the caller.
    """
    try:
        made = edit()
    except LabelConflictError:
        raise
    except CompositeError as error:
        toasts.leave(problem(error), failed=True)
        return
    toasts.leave(plain(f"{made.summary}."))
    st.session_state["edits_made"] = st.session_state.get("edits_made", 0) + 1
    st.session_state["last_edit"] = study.name, made.number
    set_filters(photo="", crop="")
