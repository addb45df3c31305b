"""Opens a link in the owner's browser without putting its token on a command line."""

import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from tempfile import NamedTemporaryFile

_REDIRECT_FILE_LIFETIME_SECONDS = 120
_REDIRECT_PAGE = """<!doctype html><html lang="en"><title>Composite Explorer</title>
<meta http-equiv="refresh" content="0;url={url}"><a href="{url}">Open the dashboard</a></html>"""


@contextmanager
def open_browser(url: str) -> Iterator[None]:
    """Open `url` through a redirect file that only this account can read, as Jupyter does.

    Every account can read a browser's arguments in the process list. The file is removed after
    `_REDIRECT_FILE_LIFETIME_SECONDS`, or on exit. It is in the home directory, because a browser
    that is installed as a snap can read neither /tmp nor a hidden directory.

    Raises OSError if the home directory is not writable.
    """
    with NamedTemporaryFile(
        "w", encoding="utf-8", prefix="composites-", suffix=".html", dir=Path.home(), delete=False
    ) as file:
        file.write(_REDIRECT_PAGE.format(url=escape(url)))
    path = Path(file.name)
    timer = threading.Timer(_REDIRECT_FILE_LIFETIME_SECONDS, path.unlink, [True])
    timer.start()
    try:
        # webbrowser.open blocks until a text-mode browser exits.
        threading.Thread(target=webbrowser.open, args=[path.as_uri()], daemon=True).start()
        yield
    finally:
        timer.cancel()
        path.unlink(missing_ok=True)
