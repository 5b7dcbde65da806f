"""The FastAPI application, and the server that runs it."""

import base64
import os
import socket
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

import anyio
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.responses import Response

from ...store.errors import InputError
from ...store.version import VERSION
from ..notes import log
from ..tables import records
from ..workspace import Workspace
from . import choices, libraries, shapes
from .guard import Guard, is_loopback
from .limits import Limits
from .registered import model_names, registered
from .replies import check_json_rows, handle_errors, json_reply, stream_reply
from .requests import DescriptorsBody, EmbeddingsBody, SimilarBody, SqlBody
from .sandbox import WORKERS, Sandbox

TOKEN_VARIABLE = "COMPSIEVE_TOKEN"
_SHORTEST_TOKEN = 16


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
        redoc_url=None,
        responses=shapes.ERRORS,
        dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],  # for the docs; Guard does the checking
    )
    app.add_middleware(Guard, token=token, hosts=hosts, body_bytes=limits.body_bytes)
    handle_errors(app)
    app.include_router(choices.router(workspace, limits))
    app.include_router(libraries.router(workspace))

    @app.get("/health", response_model=shapes.Health)
    async def health() -> Response:
        return json_reply({"status": "ok", "version": VERSION})

    @app.post("/descriptors", response_model=shapes.Descriptors)
    def descriptors(body: DescriptorsBody) -> Response:
        """The two concepts that the literature gives a performance metric."""
        registered(workspace, body.model)
        return json_reply(workspace.descriptors(body.metric, model=body.model).to_json())

    @app.post("/similar", response_model=shapes.Similar)
    def similar(body: SimilarBody) -> Response:
        """The stored samples and the words nearest to a composition."""
        registered(workspace, body.model, body.mode)
        return json_reply(workspace.similar(**body.keywords()).to_json())

    @app.post("/sql", response_model=list[dict[str, Any]], responses=shapes.STREAMS)
    async def sql(body: SqlBody) -> Response:
        """One read-only query over the views. It reaches no file, and is stopped at a time and a memory limit."""

        def reply() -> Response:
            table = sandbox.run(body.query, body.parameters)
            if body.format != "json":
                return stream_reply(table, body.format)
            check_json_rows(len(table), limits.json_rows, "LIMIT and OFFSET")
            return json_reply(records(table))

        return await anyio.to_thread.run_sync(reply, limiter=sql_turns)

    @app.get("/v1/models", response_model=shapes.ModelList)
    def models() -> Response:
        """The registered models, as OpenAI lists its own."""
        data = [
            {"id": name, "object": "model", "created": 0, "owned_by": "compsieve"} for name in model_names(workspace)
        ]
        return json_reply({"object": "list", "data": data})

    @app.post("/v1/embeddings", response_model=shapes.Embeddings)
    def embeddings(body: EmbeddingsBody) -> Response:
        """OpenAI's embeddings route, answered from the cache. Tokens are not counted."""
        registered(workspace, body.model)
        vectors = workspace.embed(body.input, model=body.model).astype("<f4")
        values = (
            vectors.tolist() if body.encoding_format == "float" else [base64.b64encode(v).decode() for v in vectors]
        )
        data = [{"object": "embedding", "index": index, "embedding": value} for index, value in enumerate(values)]
        usage = {"prompt_tokens": 0, "total_tokens": 0}
        return json_reply({"object": "list", "model": body.model, "data": data, "usage": usage})

    return app


def serve(workspace: Workspace, host: str, port: int, hosts: Collection[str], limits: Limits) -> None:
    """Run until interrupted. Anything that others could reach needs the token in $COMPSIEVE_TOKEN."""
    import uvicorn

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if (hosts or not is_loopback(host)) and len(token or "") < _SHORTEST_TOKEN:
        raise InputError(
            f"a server that others can reach needs a token: set {TOKEN_VARIABLE} to a secret of {_SHORTEST_TOKEN} "
            "characters or more"
        )
    if not is_loopback(host):
        hosts = {*hosts, host, socket.gethostname()}
    workspace.files.manifest()  # a workspace that cannot be read is reported now
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # accepted connections inherit it
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log.info(f"Serving {workspace.files.path} at {address} (docs at {address}/docs)")
    log.setLevel("ERROR")  # from here on, notes go to the client who asked
    config = uvicorn.Config(create_app(workspace, token, hosts, limits), log_level="warning", server_header=False)
    uvicorn.Server(config).run([listener])
