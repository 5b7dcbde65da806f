"""Letting a browser in: opening the link, and trading the link's token for a cookie."""

import hmac
import secrets
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import Response

from compsieve.api.notes import log
from compsieve.api.page.rendering import render

from .replies import page_reply

_OPENING_SECONDS = 60


class Browsers:
    """A browser sends a cookie to every port of its host, and takes all of those for one site.

    So the cookie is not the token, dies with the server, is named after the port, and counts only in requests that
    the user or our own pages make.
    """

    def __init__(self) -> None:
        self._key = secrets.token_hex(24)

    def knows(self, request: Request) -> bool:
        offered = request.cookies.get(_cookie_name(request), "")
        is_ours = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        return is_ours and hmac.compare_digest(offered.encode(), self._key.encode())

    def welcome(self, request: Request) -> Response:
        """Set the cookie, and go on to the address without its token.

        A page does that rather than a redirect, because a strict cookie is not sent along a chain of redirects that
        began on another site.
        """
        path = "/" + quote(request.scope["path"].lstrip("/"))
        query = urlencode(request.query_params.multi_items())
        reply = page_reply(render("onward", address=f"{path}?{query}" if query else path))
        is_secure = request.scope["scheme"] == "https"
        reply.set_cookie(_cookie_name(request), self._key, httponly=True, samesite="strict", secure=is_secure)
        return reply


def _cookie_name(request: Request) -> str:
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"compsieve-{port}" if port.isascii() and port.isdigit() else "compsieve"


@contextmanager
def opening(address: str, token: str) -> Iterator[None]:
    """Show the page in the user's browser.

    Every user of a machine can read a program's arguments, so the browser is given a private file that leads to the
    link. It lies in the home folder for a minute: a sandboxed browser sees neither hidden nor temporary folders.
    """
    if not token:
        _show(address)
        yield
        return
    link = f"{address}/?{urlencode({'token': token})}"
    try:
        with tempfile.NamedTemporaryFile(dir=Path.home(), prefix="compsieve-", suffix=".html", delete=False) as draft:
            draft.write(render("onward", address=link).encode())
    except OSError as error:
        log.warning(f"the page cannot be opened for you ({error.strerror}): open {address} yourself.")
        yield
        return
    file = Path(draft.name)
    removal = threading.Timer(_OPENING_SECONDS, file.unlink, kwargs={"missing_ok": True})
    removal.start()
    try:
        _show(file.as_uri())
        yield
    finally:
        removal.cancel()
        file.unlink(missing_ok=True)


def _show(address: str) -> None:
    """In a thread, since some browsers return only when they are closed."""

    def show() -> None:
        if not webbrowser.open(address):
            log.error("no browser could be started: open the address above in one.")

    threading.Thread(target=show, daemon=True).start()
