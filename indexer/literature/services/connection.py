"""Asking a service for one page: its pace, time-outs, retries, and keys that stay out of every message."""

import logging
import os
import re
from time import monotonic, sleep
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from compsieve.indexer.addresses import THIS_MACHINE, avoids_proxy
from compsieve.store.errors import InputError, ServiceError, require
from compsieve.store.wording import option

from .service import BusyError, Page, RejectedError, Search, Service

if TYPE_CHECKING:
    from requests import Response
    from tenacity import RetryCallState

logger = logging.getLogger("compsieve")

TIMEOUT = (10.0, 90.0)  # seconds to connect, and of silence in a reply
ATTEMPTS = 6  # with waits of 2, 4, 8, 16 and 32 s between them
_LONGEST_WAIT = 300.0
# What reading a reply of the wrong shape raises; broken XML is a SyntaxError.
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, SyntaxError)


class Connection:
    """One request at a time to one service."""

    def __init__(self, service: Service, url: str | None) -> None:
        self._requests = require("requests", "literature")
        self._tenacity = require("tenacity", "literature")
        self._service = service
        self._secrets = _read_keys(service)
        self._url = _endpoint(service, url, carries_key=bool(self._secrets))
        self._session = self._requests.Session()
        self._session.trust_env = not avoids_proxy(self._url)
        self._session.headers["User-Agent"] = "compsieve"
        for key in service.keys:
            if key.variable in self._secrets:
                self._session.headers[key.header] = key.prefix + self._secrets[key.variable]
        self._ready_at = monotonic()

    def page(self, search: Search, cursor: str) -> Page:
        """The page at this cursor, asked for again while the failure is one that may pass."""
        retrying = self._tenacity.Retrying(
            retry=self._tenacity.retry_if_exception_type(BusyError),
            stop=self._tenacity.stop_after_attempt(ATTEMPTS),
            wait=_back_off,
            sleep=sleep,
            before_sleep=lambda state: logger.warning(
                "%s; trying again in %.0f s", state.outcome.exception(), state.upcoming_sleep
            ),
            reraise=True,
        )
        return retrying(self._ask, search, cursor)

    def close(self) -> None:
        self._session.close()

    def _ask(self, search: Search, cursor: str) -> Page:
        name, parameters = self._service.name, self._service.parameters(search, cursor)
        sleep(max(0.0, self._ready_at - monotonic()))
        try:
            # A redirect would carry Scopus's key header to whichever host it names.
            reply = self._session.get(self._url, params=parameters, timeout=TIMEOUT, allow_redirects=False)
        except self._requests.RequestException as error:
            # The error's own text quotes the address, which may hold a proxy's password.
            raise BusyError(f"{name} did not answer ({type(error).__name__})") from None
        finally:
            self._ready_at = monotonic() + self._service.pause
        if reply.status_code != 200:
            raise self._refusal(reply)
        try:
            return self._service.page(reply.content, cursor)
        except _UNREADABLE:
            raise BusyError(f"{name} sent something other than a page of papers") from None

    def _refusal(self, reply: "Response") -> ServiceError:
        service, status = self._service, reply.status_code
        if spent := service.spent(status, reply.headers):
            return ServiceError(spent)
        message = f"{service.name} answered HTTP {status}{self._complaint(reply)}"
        if status in (408, *service.slow_down) or status >= 500:
            wait = _retry_after(reply)
            if wait > _LONGEST_WAIT:
                return ServiceError(f"{message} and asks for a pause of {wait / 60:.0f} minutes")
            return BusyError(message, wait)
        if status in (401, 403):
            return ServiceError(f"{message}: {service.access_advice}")
        if status in (400, 410, 414):
            return RejectedError(message)
        return ServiceError(f"{message}: if its address has changed, give the new one with {option('url')}")

    def _complaint(self, reply: "Response") -> str:
        try:
            words = " ".join(self._service.complaint(reply.content).split())
        except _UNREADABLE:
            return ""
        for variable, secret in self._secrets.items():
            words = words.replace(secret, f"${variable}")
        return f" ({words[:300]})" if words else ""


def _read_keys(service: Service) -> dict[str, str]:
    secrets = {}
    for key in service.keys:
        if secret := os.environ.get(key.variable, "").strip():
            if not re.fullmatch(r"[!-~]+", secret):
                raise InputError(f"{key.variable} holds a space or a character that no key has: copy the key again")
            secrets[key.variable] = secret
        elif key.required:
            raise InputError(f"{service.name} needs a key: {service.access_advice}")
    return secrets


def _endpoint(service: Service, url: str | None, *, carries_key: bool) -> str:
    """The service's own address or the user's, which gets the service's path if it has none."""
    try:
        parts = urlsplit(url or service.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError(f"{option('url')} must be a web address such as {service.url}") from None
    if carries_key and parts.scheme == "http" and parts.hostname not in THIS_MACHINE:
        raise InputError(f"the key would travel to {parts.hostname} unencrypted: give an https address")
    return parts._replace(path=parts.path if parts.path.strip("/") else urlsplit(service.url).path).geturl()


def _retry_after(reply: "Response") -> float:
    """The seconds that the service asks for, which it may give as a date."""
    import urllib3

    try:
        return urllib3.Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0.0


def _back_off(state: "RetryCallState") -> float:
    error = state.outcome and state.outcome.exception()
    return max(2.0**state.attempt_number, error.retry_after if isinstance(error, BusyError) else 0.0)
