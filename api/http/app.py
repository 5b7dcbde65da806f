"""The FastAPI application."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

import anyio
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.responses import Response

from compsieve.api.requests.analysis import DescriptorsRequest, SimilarRequest
from compsieve.api.results.tables import records
from compsieve.api.workspace import Workspace
from compsieve.store.model.method import Mode
from compsieve.store.version import VERSION
from compsieve.store.workspace.libraries import library_records

from . import campaigns, choices, embed, embeddings, libraries, page, shapes, why
from .guard import Guard
from .limits import Limits
from .registered import registered
from .replies import handle_errors, json_reply, stream_reply
from .requests import DescriptorsBody, SimilarBody, SqlBody
from .sandbox import WORKERS, Sandbox
from .spelling import SpellingFields


def create_app(
    workspace: Workspace, token: str | None = None, hosts: Collection[str] = (), limits: Limits | None = None
) -> FastAPI:
    """`hosts` are the names, besides loopback's, that the server answers to."""
    limits = limits or Limits()
    sandbox = Sandbox(workspace, limits)
    sql_turns = anyio.CapacityLimiter(WORKERS)  # waiting queries hold none of the threads that other routes need

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        sandbox.close()

    app = FastAPI(
        title="compsieve",
        version=VERSION,
        lifespan=lifespan,
        docs_url=None,  # ours needs no internet
        redoc_url=None,
        responses=shapes.ERRORS,
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],  # for the docs; Guard does the checking
    )
    app.add_middleware(SpellingFields)
    app.add_middleware(Guard, token=token, hosts=hosts, body_bytes=limits.body_bytes)
    handle_errors(app)
    app.include_router(choices.router(workspace, limits))
    app.include_router(why.router(workspace))
    app.include_router(libraries.router(workspace))
    app.include_router(embed.router(workspace, limits))
    app.include_router(campaigns.router(workspace))
    page.install(app, workspace)
    app.include_router(embeddings.router(workspace))

    @app.get("/health", response_model=shapes.Health)
    async def health() -> Response:
        return json_reply({"status": "ok", "version": VERSION})

    @app.post("/descriptors", response_model=shapes.Descriptors)
    def descriptors(body: DescriptorsBody) -> Response:
        """The two concepts that the literature gives a performance metric."""
        with registered(workspace, body.model):
            return json_reply(workspace.descriptors(body.metric, **body.options(DescriptorsRequest)).to_json())

    @app.post("/similar", response_model=shapes.Similar)
    def similar(body: SimilarBody) -> Response:
        """The stored samples and the words nearest to a composition."""
        if body.mode == Mode.PROMPT:  # every sample that is searched would be encoded
            stored = library_records(workspace.files).values()
            searched = [one for one in stored if (one.name in body.libraries if body.libraries else not one.divisions)]
            limits.check_prompts("the workspace", sum(one.samples for one in searched))
        with registered(workspace, body.model, body.mode):
            return json_reply(workspace.similar(body.formula, **body.options(SimilarRequest)).to_json())

    @app.post("/sql", response_model=list[dict[str, Any]], responses=shapes.STREAMS)
    async def sql(body: SqlBody) -> Response:
        """One read-only query over the views. It reaches no file, and is stopped at a time and a memory limit."""

        def reply() -> Response:
            table = sandbox.run(body.query, body.parameters)
            if body.format != "json":
                return stream_reply(table, body.format)
            limits.check_json_rows(len(table), "LIMIT and OFFSET")
            return json_reply(records(table))

        return await anyio.to_thread.run_sync(reply, limiter=sql_turns)

    return app
