"""`/libraries`."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from compsieve.api.commands.libraries import library_rows
from compsieve.api.inputs.named import by_name
from compsieve.api.inputs.sources import as_table
from compsieve.api.requests.choosing import SourceRequest
from compsieve.api.workspace import Workspace
from compsieve.store.errors import InputError
from compsieve.store.reading import Upload

from . import shapes
from .replies import json_reply
from .requests import Rows, Uploading

_FILE = {"type": "string", "format": "binary"}
_BODIES = {
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": _FILE, "measurements": _FILE}, "required": ["file"]}
    },
    "application/json": {"schema": Rows.model_json_schema()},
}


def router(workspace: Workspace) -> APIRouter:
    routes = APIRouter()

    @routes.get("/libraries", response_model=list[shapes.StoredLibrary])
    def libraries() -> Response:
        """The stored libraries."""
        return json_reply(library_rows(workspace))

    @routes.post(
        "/libraries",
        response_model=shapes.StoredLibrary,
        openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
    )
    async def add(request: Request, options: Annotated[Uploading, Query()]) -> Response:
        """Store a file, sent as the body or as the form field `file`, or rows sent as JSON."""
        try:
            options, source, measurements = await _contents(request, options)
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from error
        except ClientDisconnect as error:
            raise InputError("the upload was cut off") from error
        return await run_in_threadpool(store, options, source, measurements)

    def store(options: Uploading, source: Any, measurements: list[Any]) -> Response:
        given = options.options(SourceRequest)
        if options.library:
            measurements = [as_table(source), *measurements]
            source = by_name(workspace.project, options.library, given.pop("step", None), "join")
        added = workspace.add(source, measurements=measurements, **given)
        return json_reply(asdict(added))

    return routes


async def _contents(request: Request, options: Uploading) -> tuple[Uploading, Any, list[Any]]:
    """The options, which the body may add to, with the samples and any measurements."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "application/json":
        rows = Rows.model_validate_json(await request.body())
        given = {name: getattr(rows, name) for name in rows.model_fields_set - {"compositions"}}
        return options.model_copy(update=given), rows.compositions, []
    if kind != "multipart/form-data":
        return options, Upload("-", await request.body()), []
    async with request.form(max_files=20) as form:
        files: dict[str, list[Upload]] = {"file": [], "measurements": []}
        fields: dict[str, Any] = options.model_dump(exclude_unset=True)
        for field, value in form.multi_items():
            if isinstance(value, UploadFile) and field in files:
                files[field].append(Upload(value.filename or "-", await value.read()))
            elif field in ("elements", "exclude"):
                fields.setdefault(field, []).append(value)
            else:
                fields[field] = value
    if len(files["file"]) != 1:
        raise InputError('the form needs exactly one upload in the field "file"')
    return Uploading.model_validate(fields), files["file"][0], files["measurements"]
