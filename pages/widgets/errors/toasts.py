"""What came of a click. A callback in a dialog cannot draw, so it leaves word for the page."""

import streamlit as st

_KEY = "toast"


def leave(markdown: str, failed: bool = False) -> None:
    st.session_state[_KEY] = markdown, failed


def show() -> None:
    if _KEY in st.session_state:
        markdown, failed = st.session_state.pop(_KEY)
        icon = ":material/error:" if failed else ":material/check:"
        st.toast(markdown, icon=icon, duration="long")
