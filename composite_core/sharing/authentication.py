"""Middleware that exchanges the token or the password for a cookie, and requires that cookie."""

import asyncio
import secrets
from urllib.parse import parse_qs, quote, urlencode

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from composite_core.sharing.credentials import TOKEN_PARAMETER, Credentials

_COOKIE_MAX_AGE_SECONDS = 30 * 24 * 3600
_HEALTH_PATH = "/_stcore/health"
_MAX_FORM_BYTES = 4096
_FAILED_LOGIN_DELAY_SECONDS = 1
_NO_STORE = {"Cache-Control": "no-store"}
_LOGIN_PAGE = """<!doctype html><html lang="en"><title>Composite Explorer</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<form method="post" style="font:1.1rem sans-serif;max-width:26rem;margin:20vh auto;padding:1rem">
<h1 style="font-size:1.6rem">Composite Explorer</h1><p role="alert"><b>{error}</b></p><p>{help}</p>
<input name="password" type="password" aria-label="{label}" placeholder="{label}" autofocus
style="font:inherit"> <button style="font:inherit">Open</button></form></html>"""
_PASSWORD_HELP = "Ask whoever shared this link for the password."
_TOKEN_FORM_HELP = "Or enter its token here: the part after the equals sign."
_OWNER_HELP = (
    "This dashboard is private. Open the link with <code>?token=</code> from the terminal where "
    f"it was started. {_TOKEN_FORM_HELP}"
)
_VISITOR_HELP = (
    f"Scan the QR code, or ask whoever shared this dashboard for its whole link. {_TOKEN_FORM_HELP}"
)


class AuthenticationMiddleware:
    """`is_read_only` selects the login page's instructions: a visitor's or the owner's."""

    def __init__(self, app: ASGIApp, credentials: Credentials, is_read_only: bool) -> None:
        self._app, self._credentials = app, credentials
        self._login_lock = asyncio.Lock()
        if credentials.password:
            self._label, self._help = "Password", _PASSWORD_HELP
        else:
            self._label, self._help = "Token", _VISITOR_HELP if is_read_only else _OWNER_HELP

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler: ASGIApp
        if scope["type"] == "http":
            handler = await self._select_handler(Request(scope, receive))
        elif scope["type"] == "websocket" and not self._has_cookie(HTTPConnection(scope)):
            handler = WebSocketClose(1008)
        else:
            handler = self._app
        await handler(scope, receive, send)

    async def _select_handler(self, request: Request) -> ASGIApp:
        token, expected_token = request.query_params.get(TOKEN_PARAMETER), self._credentials.token
        if self._has_cookie(request):
            return self._app if token is None else self._build_login_redirect(request)
        if request.method == "POST":
            return await self._check_login_form(request)
        if expected_token and token is not None:
            if _is_equal(token, expected_token):
                return self._build_login_redirect(request)
            return self._build_login_page("The token in this link is not this dashboard's.")
        # The health check returns only "ok", and process supervisors have no token.
        if expected_token and request.scope["path"] == _HEALTH_PATH:
            return self._app
        return self._build_login_page()

    def _has_cookie(self, request: HTTPConnection) -> bool:
        cookie_value = request.cookies.get(self._credentials.cookie_name, "")
        return _is_equal(cookie_value, self._credentials.cookie_value)

    async def _check_login_form(self, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        is_small = length.isdecimal() and int(length) <= _MAX_FORM_BYTES
        is_chunked = "transfer-encoding" in request.headers
        body = await request.body() if is_small and not is_chunked else b""
        submitted = parse_qs(body.decode(errors="replace")).get("password", [""])[0]
        if self._credentials.token:  # The whole link may have been pasted.
            submitted = submitted.rpartition("=")[2].strip().lower()
        async with self._login_lock:
            if not _is_equal(submitted, self._credentials.token or self._credentials.password):
                await asyncio.sleep(_FAILED_LOGIN_DELAY_SECONDS)
                return self._build_login_page(f"That is not the {self._label.lower()}. Try again.")
        return self._build_login_redirect(request)

    def _build_login_redirect(self, request: Request) -> Response:
        """Set the cookie, and redirect to the same URL without its token."""
        parameters = request.query_params.multi_items()
        query = urlencode([(name, value) for name, value in parameters if name != TOKEN_PARAMETER])
        # Relative, so that a path that starts with "//" cannot redirect to another host.
        location = "./" + quote(request.scope["path"].rpartition("/")[2])
        response = RedirectResponse(f"{location}?{query}" if query else location, 303, _NO_STORE)
        response.set_cookie(
            self._credentials.cookie_name,
            self._credentials.cookie_value,
            max_age=_COOKIE_MAX_AGE_SECONDS,
            httponly=True,
            secure=request.url.scheme == "https",
        )
        return response

    def _build_login_page(self, error: str = "") -> Response:
        page = _LOGIN_PAGE.format(error=error, help=self._help, label=self._label)
        return HTMLResponse(page, 401, _NO_STORE)


def _is_equal(actual: str, expected: str) -> bool:
    return secrets.compare_digest(actual.encode(), expected.encode())
