"""Replies as JSON, CSV or Arrow, and errors as statuses."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from compsieve.api.notes import log
from compsieve.api.results.tables import csv_chunks
from compsieve.store.errors import CompsieveError, LimitError, ModelError, NotFoundError, ServiceError, StoreError

ARROW = "application/vnd.apache.arrow.stream"
_STATUSES = {NotFoundError: 404, LimitError: 413, ModelError: 502, ServiceError: 502, StoreError: 503}
_UNION_MEMBER = re.compile(r"constrained-str|float|int|bool|(list|dict)\[.*\]")  # pydantic puts these in a field's path


def json_reply(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(value, allow_nan=False), status, headers, "application/json")


def stream_reply(table: pa.Table, style: str) -> Response:
    if style == "csv":
        return StreamingResponse(csv_chunks(table), media_type="text/csv")
    return StreamingResponse(_arrow_chunks(table), media_type=ARROW)


def error_reply(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """`detail` is where FastAPI's clients look, and `error` where OpenAI's do."""
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else headers
    kind = "server_error" if status >= 500 else "invalid_request_error"
    error = {"message": message, "type": kind, "param": None, "code": None}
    return json_reply({"detail": message, "error": error}, status, headers)


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(CompsieveError)
    async def ours(request: Request, error: CompsieveError) -> Response:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
        if status >= 500:  # such messages hold paths and addresses, which are the operator's business
            log.error(str(error))
            return error_reply(status, f"the {'model' if status == 502 else 'store'} failed; the server's log says why")
        return error_reply(status, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return error_reply(422, _complaint(error.errors()))

    @app.exception_handler(HTTPException)
    async def http(request: Request, error: HTTPException) -> Response:
        return error_reply(error.status_code, error.detail, dict(error.headers or {}))


def _complaint(faults: Sequence[Any]) -> str:
    """Pydantic lists a fault for each member of a union. The deepest is from the member that the client meant."""
    if faults[0]["type"] == "model_attributes_type":
        return "send a JSON object, with the header Content-Type: application/json"
    said = {
        tuple(str(part) for part in fault["loc"] if not _UNION_MEMBER.fullmatch(str(part))): fault["msg"]
        for fault in faults
    }
    depth = max(map(len, said))
    deepest = [f"{'.'.join(path) or 'body'}: {message}" for path, message in said.items() if len(path) == depth]
    return "; ".join(deepest[:5])


def _arrow_chunks(table: pa.Table) -> Iterator[bytes]:
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        for batch in table.to_batches(max_chunksize=65_536):
            writer.write_batch(batch)
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()
