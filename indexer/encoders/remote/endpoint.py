"""One request to an OpenAI-compatible /v1/embeddings, with the user's key and no one else's."""

import json
import os
import re
import weakref
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from compsieve.indexer.addresses import avoids_proxy
from compsieve.store.errors import InputError, ServiceError
from compsieve.store.model.composition import Vectors
from compsieve.store.wording import option

from .replies import read_reason, read_vectors, read_word_model_elements

CONNECT_TIMEOUT_S = 5.0
REPLY_TIMEOUT_S = 120.0
RETRIES = 4  # the client retries time-outs, 408, 409, 429 and 5xx, and honours Retry-After up to two minutes

_HEADERS = {"accept": "application/json", "content-type": "application/json", "user-agent": "compsieve"}


class RefusedBatchError(ServiceError):
    """The server turned the input down, which is also how it says that a request holds too many texts."""


def base_url(source: str) -> str:
    """Check an address and give its one spelling. Messages never quote it, since a faulty one may hold a key."""
    address = source.strip()
    try:
        parts = urlsplit(address)
        is_web_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web_address = False
    if not is_web_address or " " in address or not address.isprintable():
        raise InputError("the server's URL must look like https://host/v1")
    if "@" in source or parts.query or parts.fragment:
        raise InputError(
            "the server's URL is stored, so it may hold no user, password or query: "
            f"put the key in an environment variable and name that with {option('key_env')}"
        )
    path = parts.path.rstrip("/").removesuffix("/embeddings")
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


class Endpoint:
    """One model on one server."""

    def __init__(self, source: str, model: str, key_env: str | None) -> None:
        import openai

        self.url = base_url(source)
        self.model = model
        self.key_env = key_env
        self._key = _read_key(key_env) if key_env else ""
        headers = _HEADERS | ({"authorization": f"Bearer {self._key}"} if self._key else {})

        def set_headers(request: Any) -> None:
            # The client fills headers from OPENAI_* variables, which are meant for another server.
            for name in set(request.headers) - {"host", "content-length", "accept-encoding"}:
                del request.headers[name]
            request.headers.update(headers)

        # A redirect would take the key and the texts to an address that the user did not name.
        http = openai.DefaultHttpxClient(
            event_hooks={"request": [set_headers]}, follow_redirects=False, trust_env=not avoids_proxy(self.url)
        )
        weakref.finalize(self, http.close)
        self._client = openai.OpenAI(
            base_url=self.url,
            api_key="replaced in set_headers",
            http_client=http,
            max_retries=RETRIES,
            timeout=openai.Timeout(REPLY_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text, from a single request."""
        return self._vectors(self._post(texts), len(texts))

    def probe(self, text: str) -> tuple[Vectors, list[str] | None]:
        """A text's vector and, if the server says that this is a word model, the elements that it knows."""
        reply = self._post([text])
        return self._vectors(reply, 1)[0], read_word_model_elements(reply)

    def _post(self, texts: Sequence[str]) -> bytes:
        import openai

        body = {"model": self.model, "input": list(texts), "encoding_format": "base64"}
        # `from None` throughout: the client's errors hold the request, and so the key.
        try:
            return self._client.post("/embeddings", body=body, cast_to=bytes)
        except openai.APITimeoutError:
            raise ServiceError(f"{self.url} did not answer in time, in {RETRIES + 1} tries") from None
        except openai.APIConnectionError as error:
            raise ServiceError(f"{self.url} cannot be reached: {self._quote(str(error.__cause__))}") from None
        except openai.APIStatusError as error:
            raise self._refusal(error.response) from None

    def _vectors(self, reply: bytes, count: int) -> Vectors:
        try:
            return read_vectors(reply, count)
        except ValueError as error:
            raise ServiceError(f"{self.url} gave an unusable reply: {error}") from None

    def _refusal(self, response: Any) -> ServiceError:
        """The error for a reply whose status is not a success."""
        status = response.status_code
        if status in (401, 403):
            # The body is left out, because servers quote part of the key in it.
            if self._key:
                return ServiceError(f"{self.url} refused the key in {self.key_env} (HTTP {status})")
            return ServiceError(f"{self.url} wants a key: name its variable with {option('key_env')} (HTTP {status})")
        if 300 <= status < 400:
            target = self._quote(response.headers.get("location", "another address"))
            return ServiceError(f"{self.url} redirects to {target}: if you trust that address, use it as the URL")
        advice = {404: "; check the model's name, and that the URL ends in /v1", 429: "; try again later"}
        # Servers built on llama.cpp answer 500 to an input that is too large.
        kind = RefusedBatchError if status in (400, 413, 422, 500) else ServiceError
        return kind(
            f'{self.url} answered HTTP {status} for model "{self.model}": '
            f"{self._quote(read_reason(response.text))}{advice.get(status, '')}"
        )

    def _quote(self, text: str) -> str:
        """A server's words, short, on one line and without the key."""
        if self._key:
            escaped = json.dumps(self._key)[1:-1]
            for spelling in (self._key, escaped, escaped.replace("/", r"\/")):
                text = text.replace(spelling, "[key]")
        return "".join(letter if letter.isprintable() else " " for letter in text[:300]).strip()


def _read_key(variable: str) -> str:
    """The key in an environment variable. No message repeats it."""
    key = os.environ.get(variable, "").strip()
    if not key:
        # What does not look like a variable's name may be the key itself, typed in its place.
        if re.fullmatch(r"[A-Z_]+[A-Z_0-9]{0,4}|[A-Z0-9]+(_[A-Z0-9]+)+", variable):
            raise InputError(f"the environment variable {variable} is not set: put the server's key in it")
        raise InputError(
            f"{option('key_env')} takes the name of an environment variable that holds the key, and found none"
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the key in {variable} holds a line break or another character that no key has")
    return key
