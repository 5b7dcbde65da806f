"""`/libraries`."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from compsieve.api.commands.libraries import library_rows
from compsieve.api.commands.preview import preview
from compsieve.api.inputs.library_names import DEFAULT_STEP, by_name
from compsieve.api.requests.choosing import SourceRequest
from compsieve.api.workspace import Workspace
from compsieve.store.errors import InputError
from compsieve.store.model.grid import is_system
from compsieve.store.reading import Upload
from compsieve.store.reading.formats.sources import sheets_of

from . import shapes
from .replies import json_reply, refusal_reply
from .requests import Rows, Uploading

_FILE = {"type": "string", "format": "binary"}
_BODIES = {
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": _FILE, "measurements": _FILE}, "required": ["file"]}
    },
    "application/json": {"schema": Rows.model_json_schema()},
}
_ANY_BODY = {"requestBody": {"required": True, "content": _BODIES}}


@dataclass(frozen=True)
class _Sent:
    options: Uploading
    source: Any
    """A file, rows, or the name of a system."""
    measurements: list[Any]

    def resolved(self, workspace: Workspace) -> tuple[Any, dict[str, Any]]:
        """The source and the keywords for `add`. No name is taken for a file's."""
        given = self.options.options(SourceRequest) | {"measurements": self.measurements}
        if isinstance(self.source, str):
            if self.options.library or not is_system(self.source):
                raise InputError('"system" takes elements, as in Ag-Pd-Pt, and no "library"')
            return by_name(workspace.project, self.source, given.pop("step", DEFAULT_STEP)), given
        if not self.options.library:
            return self.source, given
        given["measurements"] = [self.source, *self.measurements]
        return by_name(workspace.project, self.options.library, given.pop("step", None), "join"), given


def router(workspace: Workspace) -> APIRouter:
    routes = APIRouter()

    @routes.get("/libraries", response_model=list[shapes.StoredLibrary])
    def libraries() -> Response:
        """The stored libraries."""
        return json_reply(library_rows(workspace))

    @routes.post("/libraries", response_model=shapes.StoredLibrary, openapi_extra=_ANY_BODY)
    async def add(request: Request, options: Annotated[Uploading, Query()]) -> Response:
        """Store a file, sent as the body or as the form field `file`, or rows or a `system` sent as JSON."""
        sent = await _received(request, options)
        return await run_in_threadpool(store, sent)

    def store(sent: _Sent) -> Response:
        source, given = sent.resolved(workspace)
        return json_reply(asdict(workspace.add(source, **given)))

    @routes.post("/libraries/preview", response_model=shapes.LibraryPreview, openapi_extra=_ANY_BODY)
    async def try_reading(request: Request, options: Annotated[Uploading, Query()]) -> Response:
        """What `POST /libraries` would read, with nothing stored. A refusal too lists a workbook's `sheets`."""
        sent = await _received(request, options)
        return await run_in_threadpool(read, request, sent)

    def read(request: Request, sent: _Sent) -> Response:
        sheets = sheets_of(sent.source) if isinstance(sent.source, Upload) else []
        try:
            source, given = sent.resolved(workspace)
            return json_reply({**asdict(preview(workspace, source, SourceRequest(**given))), "sheets": sheets})
        except InputError as error:
            return refusal_reply(request, error, sheets=sheets)

    return routes


async def _received(request: Request, options: Uploading) -> _Sent:
    try:
        return _Sent(*await _contents(request, options))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    except ClientDisconnect as error:
        raise InputError("the upload was cut off") from error


async def _contents(request: Request, options: Uploading) -> tuple[Uploading, Any, list[Any]]:
    """The options, which the body may add to, with the samples and any measurements."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "application/json":
        rows = Rows.model_validate_json(await request.body())
        if (rows.compositions is None) == (rows.system is None):
            raise InputError('give either "compositions" or "system"')
        given = {name: getattr(rows, name) for name in rows.model_fields_set - {"compositions", "system"}}
        return options.model_copy(update=given), rows.compositions or rows.system, []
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
