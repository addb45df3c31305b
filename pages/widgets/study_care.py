"""The open study: what it holds, and renaming or deleting it."""

from functools import lru_cache

import streamlit as st

from composite_core import CompositeError, Study
from composite_core.study.managing.inventory import Inventory
from composite_core.study.managing.keeping import delete_study, rename_study
from pages.widgets import state
from pages.widgets.access import problem
from pages.widgets.inventory import inventory
from pages.widgets.packs import pack_dialog
from pages.widgets.text import plain


def this_study() -> None:
    study = state.current_study()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(plain(study.name), anchor=False)
        if study.runs and st.button("Pack", icon=":material/archive:", help="As one file to share"):
            pack_dialog(study)
        if st.button("Rename", icon=":material/edit:"):
            _rename(study)
        if st.button("Delete", icon=":material/delete:"):
            _delete(study)
    contents()
    st.caption(plain(f"It is kept in {study.folder}."))


def contents() -> None:
    study = state.current_study()
    with st.spinner("Counting"):
        held = _inventory(study, study.edits)
    inventory(held, study.settings.min_images, study.name)


@lru_cache(maxsize=2)
def _inventory(study: Study, edits: tuple[int, ...]) -> Inventory:
    return Inventory(study.dataset, study.record)


@st.dialog("Rename the study")
def _rename(study: Study) -> None:
    with st.form("rename", border=False):
        name = st.text_input("New name", study.name, max_chars=64).strip()
        if not st.form_submit_button("Rename it", type="primary"):
            return
    try:
        rename_study(study, name)
    except (CompositeError, OSError) as error:
        st.error(problem(error))
    else:
        st.query_params["study"] = name
        st.rerun()


@st.dialog("Delete the study?")
def _delete(study: Study) -> None:
    st.write(
        plain(
            f'This deletes the labels, edits and results of "{study.name}", and photos that came '
            "in a zip. It cannot be undone. Photos in your own folders stay."
        )
    )
    with st.form("delete", border=False):
        typed = st.text_input("Type its name to confirm").strip()
        if not st.form_submit_button("Delete it for good", type="primary"):
            return
    if typed != study.name:
        st.error(plain(f'Nothing was deleted. Its name is "{study.name}".'))
        return
    try:
        delete_study(study)
    except (CompositeError, OSError) as error:
        st.error(problem(error))
    else:
        st.query_params.clear()
        st.rerun()
