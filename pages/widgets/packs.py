"""A study as one file: making one to download, and opening one."""

from pathlib import Path

import streamlit as st

from composite_core import CompositeError, Study
from composite_core.study.managing.keeping import check_name
from composite_core.study.views import packing
from pages.widgets.access import problem


@st.dialog("Pack the study")
def pack_dialog(study: Study) -> None:
    st.write(
        "A pack is one file with the study's labels, notes, results and small copies of its "
        "photos. Others open it on this page, and need no photos, model or network."
    )
    try:
        with st.spinner("Packing. A large study takes a minute or more.", show_time=True):
            path = packing.make_pack(study.name)
    except CompositeError as error:
        st.error(problem(error))
        return
    st.download_button(
        f"Download it ({path.stat().st_size / 1e6:,.1f} MB)",
        path.read_bytes,
        f"{study.name}.zip",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )


def pack_form(source: Path, name: str) -> str | None:
    """Offers to open the pack under a name, which it returns once that is done."""
    st.write("This is a **pack**: a whole study with its results, so nothing has to be run.")
    with st.form("pack", border=False):
        name = st.text_input("Name", name, 64, width=400).strip()
        if not st.form_submit_button("Open the pack", type="primary", icon=":material/unarchive:"):
            return None
    check_name(name)
    with st.spinner("Opening the pack", show_time=True):
        packing.open_pack(source, name)
    return name
