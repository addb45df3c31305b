"""Tabs of which only the open one is computed."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import streamlit as st


def lazy_tabs(sections: Mapping[str, Callable[..., None] | Literal[False]], *args: Any) -> None:
    """Call the open tab's function with `args`. A tab without one is hidden. The URL holds it."""
    shown = {label: draw for label, draw in sections.items() if draw}
    labels, wanted = list(shown), st.query_params.get("tab")
    key = f"tabs.{labels[0]}"

    def changed() -> None:
        st.query_params["tab"] = st.session_state[key]

    # Binding the tabs to the URL would put three more steps between a page and the Back button.
    st.session_state[key] = wanted if wanted in labels else labels[0]
    tabs = st.tabs(labels, key=key, on_change=changed)
    for tab, draw in zip(tabs, shown.values(), strict=True):
        if tab.open:
            with tab:
                draw(*args)
