"""The routes of the page for the browser. They only read: the page makes its changes through the other routes."""

import importlib.util
import mimetypes
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Query
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles

from compsieve.api.page import screens
from compsieve.api.page.rendering import STATIC, STATIC_FOLDER
from compsieve.api.workspace import Workspace

from .replies import page_reply
from .requests import Name

Batch = Annotated[Name | None, Query(description="A screen's id. The default is the latest batch.")]
_ASK_FIRST = {"Cache-Control": "no-cache"}  # so that no script outlives an upgrade


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **keywords: Any) -> Response:
        reply = super().file_response(*arguments, **keywords)
        reply.headers.update(_ASK_FIRST)
        return reply


def install(app: FastAPI, workspace: Workspace) -> None:
    mimetypes.add_type("text/javascript", ".js")  # some Windows machines call it text/plain, which no browser runs
    app.include_router(_router(workspace))
    app.mount(f"{STATIC}plotly", _Files(directory=_plotly_folder()))
    app.mount(STATIC.rstrip("/"), _Files(directory=STATIC_FOLDER))

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return page_reply(screens.routes(app.openapi()))


def _plotly_folder() -> Path:
    """Where the installed package keeps plotly.min.js. Importing it would only take time."""
    package = importlib.util.find_spec("plotly")
    assert package and package.origin, "plotly is a dependency"
    return Path(package.origin).with_name("package_data")


def _router(workspace: Workspace) -> APIRouter:
    routes = APIRouter(default_response_class=HTMLResponse, tags=["page"])

    @routes.get("/")
    def libraries() -> Response:
        """The libraries or, while there is none, the start."""
        return page_reply(screens.libraries(workspace))

    @routes.get("/page/start")
    def start() -> Response:
        """A new library from a file, pasted cells or elements."""
        return page_reply(screens.start())

    @routes.get("/page/library")
    def resume(library: Name) -> Response:
        """The step that a library's campaign has reached."""
        return RedirectResponse(screens.next_step(workspace, library), 303)

    @routes.get("/page/choose")
    def choose(library: Name, batch: Batch = None) -> Response:
        """The first batch."""
        return page_reply(screens.choose(workspace, library, batch))

    @routes.get("/page/measure")
    def measure(library: Name, batch: Batch = None, metric: str | None = None) -> Response:
        """A batch with a field for each value. `batch=measured` shows every measured sample."""
        return page_reply(screens.measure(workspace, library, batch, metric))

    @routes.get("/page/go-on")
    def go_on(library: Name, batch: Batch = None) -> Response:
        """The next batch."""
        return page_reply(screens.go_on(workspace, library, batch))

    @routes.get("/page/outlook")
    def outlook(library: Name, batch: Batch = None) -> Response:
        """The part of Go on that holds the predicted map, the progress, and how far to trust the predictions."""
        return page_reply(screens.outlook(workspace, library, batch))

    @routes.get("/page/history")
    def history(library: Name) -> Response:
        """What has happened to a library."""
        return page_reply(screens.history(workspace, library))

    @routes.get("/page/sql")
    def sql(library: Name | None = None) -> Response:
        """A box for queries, with the views and recipes."""
        return page_reply(screens.sql(workspace, library))

    return routes
