"""Middleware that decides which requests and websockets reach the dashboard at all."""

from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from composite_core.sharing.addresses import is_loopback
from composite_core.sharing.audience import Audience

MAX_TABS = 200
"""Open at once, on a dashboard that is shared with a class."""


class Gate:
    def __init__(self, app: ASGIApp, audience: Audience) -> None:
        self._app, self._audience, self._tabs = app, audience, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_tab = scope["type"] == "websocket"
        if scope["type"] != "lifespan" and (refusal := self._refusal(HTTPConnection(scope))):
            await (WebSocketClose(1008) if is_tab else refusal)(scope, receive, send)
            return
        self._tabs += is_tab
        try:
            await self._app(scope, receive, send)
        finally:
            self._tabs -= is_tab

    def _refusal(self, request: HTTPConnection) -> PlainTextResponse | None:
        audience, host = self._audience, request.headers.get("host", "")
        # Another ASGI server, such as uvicorn by itself, binds without telling Streamlit where.
        if not (audience.is_wide or (request.client and is_loopback(request.client.host))):
            return PlainTextResponse("This dashboard is for its own computer only.", 403)
        if not audience.answers_to(_without_port(host)):
            return PlainTextResponse("This dashboard does not go by that host name.", 400)
        # Streamlit would ask an outside service for this machine's address to judge the origin.
        origin = request.headers.get("origin")
        if origin not in (None, f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Another site's pages cannot use this dashboard.", 403)
        if audience.is_class and request.scope["type"] == "websocket" and self._tabs >= MAX_TABS:
            return PlainTextResponse("The dashboard is full. Try again soon.", 503)
        return None


def _without_port(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
