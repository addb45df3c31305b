"""Who the running server is for, and what differs for the visitors of a shared one."""

from html import escape
from importlib import import_module
from pkgutil import walk_packages

import streamlit as st

from composite_core import CompositeError
from composite_core.sharing.audience import Audience
from composite_core.sharing.credentials import Credentials
from composite_core.sharing.mode import for_visitors, is_shared
from composite_core.storage.secret_key import get_secret_key
from pages.widgets.text import plain


def current_audience() -> Audience:
    """Without an address, Streamlit binds them all."""
    address, name = st.get_option("server.address") or "", st.get_option("browser.serverAddress")
    return Audience.from_environment(address, name)


def get_credentials(audience: Audience) -> Credentials:
    return Credentials.from_secret_key(get_secret_key(), audience)


def import_widgets() -> None:
    """Before many arrive at once: two threads that import a package can see it half made."""
    for package in ("pages.widgets", "pages.lesson"):
        for module in walk_packages(import_module(package).__path__, f"{package}."):
            import_module(module.name)


def problem(error: Exception) -> str:
    """Its message as Markdown. Visitors are told no path."""
    return plain(for_visitors(str(error)))


def show_failure(error: Exception) -> bool:
    """Returns False to have Streamlit show the traceback, which visitors never see."""
    if isinstance(error, CompositeError):
        st.error(problem(error))
    elif is_shared():
        st.error("Something went wrong. Reload the page, or tell whoever shared this link.")
    return isinstance(error, CompositeError) or is_shared()


def invite_button() -> None:
    audience = current_audience()
    if not (audience.is_wide or audience.is_class):
        return
    if is_shared():
        st.caption("Shared, and so read-only.")
    if st.button("Invite", icon=":material/qr_code_2:", width="stretch"):
        _invitation(audience)


@st.dialog("Scan to join", width="medium")
def _invitation(audience: Audience) -> None:
    from composite_core.sharing.invitation import qr_picture

    credentials, port = get_credentials(audience), st.get_option("server.port")
    links = [credentials.build_link(host, port) for host in audience.hosts]
    url = st.selectbox("This computer has several addresses", links) if links[1:] else links[0]
    st.html(
        '<div style="text-align:center;font-size:2rem;font-weight:600;overflow-wrap:anywhere">'
        f'<img src="{escape(qr_picture(url))}" alt="QR code" style="width:min(100%,55vh)"><br>'
        f"{escape(url)}</div>"
    )
    st.caption("Join the same network as the computer that serves this page.")
