"""What stands around every page, and the list of pages."""

import gc
import sys
from functools import lru_cache
from pathlib import Path

import streamlit as st

from composite_core import CompositeError
from pages.widgets import access, sidebar

_HERE = Path(__file__).parent
PAGES = {
    "Explore": {"results": "leaderboard", "composite": "scatter_plot", "find": "image_search"},
    "Improve": {"errors": "troubleshoot", "train": "model_training", "data": "folder_open"},
    "Teach": {"learn": "school"},
}
"""By task, each script in pages/ with its icon."""


def show() -> None:
    st.set_page_config(page_icon=_HERE / "icon.svg", layout="wide", initial_sidebar_state=270)
    st.html(_HERE / "style.css")
    pages = {task: [_page(*page) for page in own.items()] for task, own in PAGES.items()}
    page = st.navigation(pages, position="hidden")
    try:
        has_page = sidebar.show(pages, page)
        with st.sidebar:
            access.invite_button()
        if has_page:
            page.run()
    except CompositeError as error:
        st.error(access.problem(error))
    finally:
        _spare_imports(len(sys.modules))


def _page(name: str, icon: str) -> st.Page:
    script = _HERE.parent / f"{name}.py"
    title, home = name.capitalize(), name == "results"
    return st.Page(script, title=title, icon=f":material/{icon}:", default=home)


@lru_cache(maxsize=1)
def _spare_imports(modules: int) -> None:
    """Streamlit collects all garbage after each script, and each answer would wait while it
    walked pandas and Plotly. Frozen objects are skipped, so freeze only when imports have grown."""
    gc.freeze()
