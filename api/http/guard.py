"""The checks before any route: Host, Origin, token or cookie, and the size of the body."""

import hmac
import ipaddress
from collections.abc import Collection
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from compsieve.api.page.rendering import STATIC

from .browsers import Browsers
from .replies import error_reply, is_visit

_OPEN_PATHS = ("/health", "/docs", "/openapi.json")  # they show no data
_TOKEN_PARAMETER = b"token="


def is_loopback(host: str) -> bool:
    address = _ip_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    """A web page can reach a loopback port, directly or by rebinding its own name, so loopback alone is not enough."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: Collection[str], body_bytes: int) -> None:
        self._app = app
        self._token = token
        self._hosts = {host.lower() for host in hosts}
        self._body_bytes = body_bytes
        self._browsers = Browsers()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        link_token = _take_link_token(scope)
        request = Request(scope)
        is_open = scope["path"] in _OPEN_PATHS or scope["path"].startswith(STATIC)
        try:
            self._check_sender(request.headers)
            if not is_open and (link_token or not self._browsers.knows(request)):
                self._check_token(_bearer_token(request.headers) or link_token)
            self._check_size(int(request.headers.get("content-length", 0)))
        except HTTPException as refusal:
            return await error_reply(request, refusal.status_code, refusal.detail)(scope, receive, send)
        if link_token and is_visit(request) and not is_open:
            return await self._browsers.welcome(request)(scope, receive, send)
        return await self._app(scope, self._counting(receive), send)

    def _check_sender(self, headers: Headers) -> None:
        authority = headers.get("host", "").lower()
        if not self._answers_to(_without_port(authority)):
            raise HTTPException(
                403, "this server does not answer to that Host; `compsieve serve --allow-host NAME` adds one"
            )
        origin = headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{authority}", f"https://{authority}"):
            raise HTTPException(403, "requests from web pages of another origin are refused")

    def _answers_to(self, host: str) -> bool:
        is_guarded_address = bool(self._token) and _ip_address(host) is not None
        return is_loopback(host) or host in self._hosts or is_guarded_address

    def _check_token(self, offered: str) -> None:
        if self._token and not hmac.compare_digest(offered.encode(), self._token.encode()):
            raise HTTPException(
                401,
                "this server needs its token: send the header Authorization: Bearer TOKEN, "
                "or open the link that `compsieve serve` printed",
            )

    def _check_size(self, size: int) -> None:
        if size > self._body_bytes:
            raise HTTPException(413, f"the file or body is larger than the limit of {self._body_bytes / 2**20:g} MiB")

    def _counting(self, receive: Receive) -> Receive:
        """Check the body as it arrives, because a chunked one does not announce its size."""
        received = 0

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        return receive_counted


def _take_link_token(scope: Scope) -> str:
    """Remove `token=` from the query and return its value, so that no route, redirect or log repeats it."""
    token = ""
    others = []
    for parameter in scope["query_string"].split(b"&"):
        if parameter.startswith(_TOKEN_PARAMETER):
            token = unquote(parameter.removeprefix(_TOKEN_PARAMETER))
        else:
            others.append(parameter)
    scope["query_string"] = b"&".join(others)
    return token


def _bearer_token(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _without_port(authority: str) -> str:
    if authority.startswith("["):  # an IPv6 address
        return authority[1:].partition("]")[0]
    return authority.partition(":")[0]


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
