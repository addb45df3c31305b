"""Middleware that lets a class's visitors only read, and tells them no script's path."""

import os
from pathlib import Path

from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MAX_MESSAGE_BYTES = 2_000_000


class VisitorsOnly:
    """Streamlit tells every browser where the app's `script` lies, which can name its owner."""

    def __init__(self, app: ASGIApp, script: Path) -> None:
        self._app, self._path = app, os.fsencode(script)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_small() -> Message:
            while len((message := await receive()).get("bytes") or b"") > _MAX_MESSAGE_BYTES:
                pass
            return message

        async def send_without_path(message: Message) -> None:
            if data := message.get("bytes"):
                # As many bytes as before, so that lengths within the message stay true.
                message = {**message, "bytes": data.replace(self._path, b"-" * len(self._path))}
            await send(message)

        if scope["type"] == "websocket":
            await self._app(scope, receive_small, send_without_path)
        elif scope["type"] == "http" and not _only_reads(scope):
            await PlainTextResponse("This dashboard is read-only.", 403)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _only_reads(scope: Scope) -> bool:
    """Uploads are PUT. The metrics are slow to gather, and are the host's business."""
    return scope["method"] in ("GET", "HEAD") and "_stcore/metrics" not in scope["path"]
