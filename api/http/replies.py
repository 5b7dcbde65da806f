"""Replies as JSON, CSV, Arrow, pages or files, and errors as statuses."""

import errno
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

import pyarrow as pa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response, StreamingResponse

from compsieve.api.notes import log
from compsieve.api.page.rendering import render
from compsieve.api.results.spreadsheets import csv_chunks
from compsieve.store.errors import (
    AmbiguityError,
    ChangedError,
    CompsieveError,
    LimitError,
    ModelError,
    NotFoundError,
    ServiceError,
    StoreError,
)

ARROW = "application/vnd.apache.arrow.stream"
OPENAI_PREFIX = "/v1"
_STATUSES = {
    NotFoundError: 404,
    ChangedError: 409,
    LimitError: 413,
    ModelError: 502,
    ServiceError: 502,
    StoreError: 503,
}
_UNION_MEMBER = re.compile(r"constrained-str|float|int|bool|(list|dict)\[.*\]")  # pydantic puts these in a field's path
_NOT_FINITE = "JSON has no NaN or infinity, so write null for a missing value"
_PAGE_HEADERS = {
    # Only our own script files run, and nothing is fetched from elsewhere. Plotly needs the inline styles.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def json_reply(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(value, allow_nan=False), status, headers, "application/json")


def stream_reply(table: pa.Table, style: str) -> Response:
    if style == "csv":
        return StreamingResponse(csv_chunks(table), media_type="text/csv")
    return StreamingResponse(arrow_chunks(table.schema, [table]), media_type=ARROW)


def page_reply(html: str, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return HTMLResponse(html, status, _PAGE_HEADERS | (headers or {}))


def file_reply(data: bytes, name: str, media_type: str) -> Response:
    """A download. Its name may be a user's, so it keeps only what every file system takes."""
    name = re.sub(r"[^\w.@+-]+", "_", name).lstrip("._")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}", "Cache-Control": "no-store"}
    return Response(data, headers=headers, media_type=media_type)


def error_reply(
    request: Request, status: int, message: str, headers: dict[str, str] | None = None, **more: Any
) -> Response:
    """A page for a browser, and else JSON: `detail` is where FastAPI's clients look, and `error` where OpenAI's do."""
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else headers
    if is_visit(request):
        return page_reply(render("sign_in" if status == 401 else "refusal", message=message), status, headers)
    kind = "server_error" if status >= 500 else "invalid_request_error"
    error = {"message": message, "type": kind, "param": None, "code": None}
    return json_reply({"detail": message, "error": error, **more}, status, headers)


def refusal_reply(request: Request, error: CompsieveError, **more: Any) -> Response:
    """The reply for one of our errors. Where an option would settle it, the reply has `option` and `choices`."""
    statuses = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
    status = next(statuses, _bad_input_status(request))
    if status >= 500:  # such messages hold paths and addresses, which are the operator's business
        log.error(str(error))
        culprit = "model" if status == 502 else "store"
        cause = error.__cause__
        if isinstance(cause, OSError) and cause.errno in (errno.ENOSPC, errno.EDQUOT):
            return error_reply(request, status, "the server's disk is full: free some space there, and try again")
        return error_reply(request, status, f"the {culprit} failed; the server's log says why")
    if isinstance(error, AmbiguityError):
        more |= {"option": error.option, "choices": list(error.choices)}
    return error_reply(request, status, str(error), **more)


def is_visit(request: Request) -> bool:
    """Whether a browser asks in order to show the reply as a page."""
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(CompsieveError)
    async def ours(request: Request, error: CompsieveError) -> Response:
        return refusal_reply(request, error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        past_limit = [fault for fault in error.errors() if _is_past_limit(fault)]
        if past_limit:
            return error_reply(request, 413, _complaint(past_limit))
        return error_reply(request, _bad_input_status(request), _complaint(error.errors()))

    @app.exception_handler(HTTPException)
    async def http(request: Request, error: HTTPException) -> Response:
        return error_reply(request, error.status_code, error.detail, dict(error.headers or {}))


def _bad_input_status(request: Request) -> int:
    """OpenAI's clients expect 400, and FastAPI's 422."""
    return 400 if request.scope["path"].startswith(f"{OPENAI_PREFIX}/") else 422


def _is_past_limit(fault: Any) -> bool:
    """Whether pydantic found a value too long or too large. A pair with a third item is merely malformed."""
    if fault["type"] == "too_long":
        return bool(fault["ctx"]["max_length"] > 2)
    return fault["type"] in ("string_too_long", "less_than", "less_than_equal")


def _complaint(faults: Sequence[Any]) -> str:
    """Word the first few faults. Of those for a union's members, the deepest is from the one that the client meant."""
    if faults[0]["type"] == "model_attributes_type":
        return "send a JSON object, with the header Content-Type: application/json"
    if faults[0]["type"] == "json_invalid":
        return f"the body is not valid JSON: {faults[0]['ctx']['error']}"
    messages = {_field_path(fault): _reason(fault) for fault in faults}
    messages |= {_field_path(fault): _NOT_FINITE for fault in faults if fault["type"] == "finite_number"}
    depth = max(map(len, messages))
    deepest = [f"{'.'.join(path) or 'body'}: {message}" for path, message in messages.items() if len(path) == depth]
    return "; ".join(deepest[:5])


def _reason(fault: Any) -> str:
    if fault["type"] == "extra_forbidden":
        return "there is no such field; /docs lists this route's"
    return str(fault["msg"]).removeprefix("Value error, ")


def _field_path(fault: Any) -> tuple[str, ...]:
    parts = map(str, fault["loc"])
    return tuple(part for part in parts if not _UNION_MEMBER.fullmatch(part))


def arrow_chunks(schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[bytes]:
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, schema) as writer:
        for batch in (one for table in tables for one in table.to_batches(max_chunksize=65_536)):
            writer.write_batch(batch)
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()
