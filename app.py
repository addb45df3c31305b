"""The dashboard: `composites app`, or `streamlit run app.py`."""

import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from starlette.middleware import Middleware

from composite_core import CompositeError
from composite_core.serving import OPEN_BROWSER_FLAG, class_studies
from composite_core.sharing.addresses import get_local_host
from composite_core.sharing.authentication import AuthenticationMiddleware
from composite_core.sharing.gate import Gate
from composite_core.sharing.invitation import announce
from composite_core.sharing.launcher import open_browser
from composite_core.sharing.mode import sharing
from composite_core.sharing.visitors import VisitorsOnly
from pages.widgets import access, frame, plotly_script, thumbnails

AUDIENCE = access.current_audience()
try:
    SHARED = class_studies(AUDIENCE)
except CompositeError as error:
    sys.exit(str(error))
CREDENTIALS = access.get_credentials(AUDIENCE)
_until_stopped = ExitStack()


def _script_for_visitors() -> Path:
    """One outside the checkout: Streamlit lists the repository of its script to whoever asks."""
    folder = _until_stopped.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
    script = Path(folder, "app.py").resolve()
    script.write_text("from pages.widgets import frame\nframe.show()\n", "utf-8")
    return script


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    if AUDIENCE.is_wide or AUDIENCE.is_class:
        access.import_widgets()
    port = st.get_option("server.port")
    announce(AUDIENCE, CREDENTIALS, port, SHARED)
    with _until_stopped:
        if AUDIENCE.is_class:
            st.set_option("client.showErrorDetails", "none")
            _until_stopped.enter_context(sharing(SHARED))
        if OPEN_BROWSER_FLAG in sys.argv or not st.get_option("server.headless"):
            url = CREDENTIALS.build_link(get_local_host(AUDIENCE.address), port)
            try:
                _until_stopped.enter_context(open_browser(url))
            except OSError as error:
                print(f"The browser could not be opened ({error}). Open the link above.")
        yield


def _middleware(script: Path | None) -> list[Middleware]:
    """From the outermost to the innermost."""
    layers = [
        Middleware(Gate, AUDIENCE),
        Middleware(AuthenticationMiddleware, CREDENTIALS, AUDIENCE.is_class),
    ]
    if script:
        layers.append(Middleware(VisitorsOnly, script))
    return layers


_script = _script_for_visitors() if AUDIENCE.is_class else None
app = st.App(
    _script or frame.show,
    lifespan=lifespan,
    routes=[thumbnails.ROUTE, plotly_script.ROUTE],
    middleware=_middleware(_script),
    on_script_error=access.show_failure,
)
