"""Large type for a projector. The URL holds the switch, as `large=true`."""

import streamlit as st

_KEY = "large"
_PIXELS = 20


def switch() -> None:
    if st.toggle("Large type", key=_KEY, bind="query-params", persist_state="session"):
        st.html(f"<style>html {{ font-size: {_PIXELS}px !important; }}</style>")


def parameters() -> dict[str, str]:
    """What a link in plain HTML needs, to keep the switch as it is."""
    return {_KEY: "true"} if st.session_state.get(_KEY) else {}


def chart_text_size() -> int:
    """In pixels. Charts measure their own text, so a style sheet cannot enlarge it."""
    return 17 if st.session_state.get(_KEY) else 13
