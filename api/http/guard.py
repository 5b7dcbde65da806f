"""The checks before any route: Host, Origin, token and the size of the body."""

import hmac
import ipaddress
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .replies import error_reply

_OPEN_PATHS = ("/health", "/docs", "/openapi.json")  # they show no data


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    """A web page can reach a loopback port, directly or by rebinding its own name, so loopback alone is not enough."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: Collection[str], body_bytes: int) -> None:
        self._app = app
        self._token = token
        self._hosts = {host.lower() for host in hosts}
        self._body_bytes = body_bytes
        self._too_large = f"the body is larger than the limit of {body_bytes / 2**20:g} MiB"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope["path"], Headers(scope=scope))):
            return await error_reply(*refusal)(scope, receive, send)
        received = 0

        async def counting() -> Message:  # a chunked body does not announce its size
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._body_bytes:
                raise HTTPException(413, self._too_large)
            return message

        return await self._app(scope, counting, send)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        authority = headers.get("host", "").lower()
        host = authority.partition("]")[0][1:] if authority.startswith("[") else authority.partition(":")[0]
        if not (is_loopback(host) or host in self._hosts or (self._token and _address(host))):
            return 403, "this server does not answer to that Host; its operator can add one with --allow-host"
        if headers.get("origin", f"http://{authority}").lower() not in (f"http://{authority}", f"https://{authority}"):
            return 403, "requests from web pages of another origin are refused"
        if self._token and path not in _OPEN_PATHS:
            scheme, _, offered = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(offered.strip().encode(), self._token.encode()):
                return 401, "this server needs its token, as the header Authorization: Bearer TOKEN"
        if int(headers.get("content-length", 0)) > self._body_bytes:
            return 413, self._too_large
        return None


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
