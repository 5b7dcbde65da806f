"""The routes around a campaign's batches: typed measurements, undo and redo, the history, and files to take away."""

import threading
from dataclasses import asdict
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field, StrictFloat, StrictInt
from starlette.responses import Response

from compsieve.api.commands.batch_names import present_name
from compsieve.api.commands.enter import enter
from compsieve.api.commands.history import Event, history
from compsieve.api.results.spreadsheets import csv_file, workbook
from compsieve.api.workspace import Workspace
from compsieve.store.joining.typed import TypedValue

from . import shapes
from .replies import file_reply, json_reply
from .requests import Body, Name

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_drawing = threading.Lock()  # matplotlib draws for one thread at a time

Typed = StrictInt | StrictFloat | Annotated[str, Field(max_length=2000)]


class LibraryBody(Body):
    library: Name = Field(description="A stored library.")


class Value(Body):
    row: Annotated[int, Field(ge=1, le=2**62)]
    text: Typed = Field(description="All of the sample's readings, such as 410 ± 12; 415, or failed. Empty for none.")
    was: Typed | None = Field(None, description="The sample's readings until now, if any. Other ones are refused.")

    def typed(self) -> TypedValue:
        return TypedValue(self.row, str(self.text), None if self.was is None else str(self.was))


class TypedBody(LibraryBody):
    metric: Name = Field(description="One of the library's metrics, or a new one such as Current (mA).")
    values: Annotated[list[Value], Field(min_length=1, max_length=2000)]


class Changed(shapes.Reply):
    summary: str


def router(workspace: Workspace) -> APIRouter:
    routes = APIRouter()

    @routes.post("/measurements", response_model=Changed)
    def measurements(body: TypedBody) -> Response:
        """Enter, correct or clear samples' readings of one metric, in one step. Either all are stored or none."""
        values = [value.typed() for value in body.values]
        return json_reply(enter(workspace, body.library, body.metric, values))

    @routes.post("/undo", response_model=Changed)
    def undo(body: LibraryBody) -> Response:
        """Take back the last change of a library's measurements."""
        return json_reply({"summary": workspace.undo(body.library)})

    @routes.post("/redo", response_model=Changed)
    def redo(body: LibraryBody) -> Response:
        """Reverse the last undo."""
        return json_reply({"summary": workspace.redo(body.library)})

    @routes.get("/history", response_model=list[Event])
    def events(library: Name) -> Response:
        """A library's screens and changes of measurements, the newest first."""
        return json_reply([asdict(event) for event in history(workspace, library)])

    @routes.get(
        "/screens/{id}", response_model=shapes.Selection, responses={200: {"content": {"text/csv": {}, _XLSX: {}}}}
    )
    def recorded(id: str, format: Literal["json", "csv", "xlsx"] = "json") -> Response:
        """A recorded screen's selection. As a file, it can be filled in and sent back as measurements."""
        screen = workspace.recorded(id)
        if format == "json":
            return json_reply(screen.to_json())
        name = f"{present_name(workspace, screen.record.library)}-batch-{screen.id[:6]}.{format}"
        if format == "csv":
            return file_reply(csv_file(screen.to_arrow()), name, "text/csv")
        return file_reply(workbook({"compsieve": screen.to_arrow()}), name, _XLSX)

    @routes.get("/report", response_class=Response, responses={200: {"content": {"text/html": {}}}})
    def report(of: Annotated[Name | None, Query(description="A screen's id or a library.")] = None) -> Response:
        """The report as one HTML file, on one screen or on the latest ones."""
        from compsieve.api.report.page import page

        with _drawing:
            html = page(workspace, of)
        return file_reply(html.encode(), f"{of or 'compsieve'}-report.html", "text/html")

    return routes
