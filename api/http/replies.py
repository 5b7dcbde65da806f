"""Replies as JSON, CSV or Arrow, and errors as statuses."""

import io
import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from ...store.errors import CompsieveError, LimitError, NotFoundError, ServiceError, StoreError
from ..notes import log
from ..tables import csv_chunks

ARROW = "application/vnd.apache.arrow.stream"
_STATUSES = {NotFoundError: 404, LimitError: 413, ServiceError: 502, StoreError: 503}


def json_reply(value: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(value, allow_nan=False), status, headers, "application/json")


def stream_reply(table: pa.Table, style: str) -> Response:
    if style == "csv":
        return StreamingResponse(csv_chunks(table), media_type="text/csv")
    return StreamingResponse(_arrow_chunks(table), media_type=ARROW)


def check_json_rows(rows: int, limit: int, how_to_page: str) -> None:
    if rows > limit:
        raise LimitError(
            f'{rows:,} rows are past the limit of {limit:,} for JSON: use {how_to_page}, or "format": "csv"'
        )


def error_reply(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """`detail` is where FastAPI's clients look, and `error` where OpenAI's do."""
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else headers
    return json_reply({"detail": message, "error": {"message": message}}, status, headers)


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
        faults = error.errors()
        message = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults[:5])
        return error_reply(422, message)

    @app.exception_handler(HTTPException)
    async def http(request: Request, error: HTTPException) -> Response:
        return error_reply(error.status_code, error.detail, dict(error.headers or {}))


def _arrow_chunks(table: pa.Table) -> Iterator[bytes]:
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        for batch in table.to_batches(max_chunksize=65_536):
            writer.write_batch(batch)
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()
