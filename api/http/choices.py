"""`/screen` and `/suggest`."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from ...store.constraints import Constraints
from ...store.errors import InputError, LimitError
from ...store.grid import Grid
from ...store.manifest import Manifest
from ..result import Screen
from ..sources import by_name
from ..workspace import Workspace
from . import shapes
from .limits import Limits
from .registered import registered
from .replies import check_json_rows, json_reply, stream_reply
from .requests import Choice, ScreenBody, SuggestBody

_OURS = ("library", "compositions", "step", "all", "format", "offset", "limit", "learn_from")
_REMEMBERED, _REMEMBERED_BYTES = 64, 2**19


def router(workspace: Workspace, limits: Limits) -> APIRouter:
    routes = APIRouter(responses=shapes.STREAMS)

    @routes.post("/screen", response_model=shapes.Selection)
    def screen(body: ScreenBody) -> Response:
        """Select the samples worth measuring from a stored library, inline compositions or a grid."""
        return answer(body, workspace.screen)

    @routes.post("/suggest", response_model=shapes.Selection)
    def suggest(body: SuggestBody) -> Response:
        """Choose the next batch from the measurements so far."""
        return answer(body, workspace.suggest, learn_from=[workspace.project.open(name) for name in body.learn_from])

    @lru_cache(_REMEMBERED)
    def slot(request: str, fingerprint: str) -> list[tuple[Manifest, bytes]]:
        return []

    def answer(body: Choice, choose: Callable[..., Screen], **more: Any) -> Response:
        """A reply is given again for as long as neither the workspace nor the model has changed."""
        model = registered(workspace, body.model, body.mode)
        manifest = workspace.files.manifest()
        earlier = [] if body.compositions else slot(body.model_dump_json(), model.fingerprint)
        for seen, content in earlier:
            if seen is manifest:
                return Response(content, media_type="application/json")
        result = choose(_source(workspace, body, limits), **body.keywords(*_OURS), **more)
        if body.format != "json":
            return stream_reply(result.to_arrow(body.all).slice(body.offset, body.limit), body.format)
        rows = result.count(body.all) - body.offset
        check_json_rows(min(rows, body.limit or rows), limits.json_rows, '"offset" and "limit"')
        reply = json_reply(result.to_json(body.all, body.offset, body.limit))
        if not result.encoded and len(reply.body) <= _REMEMBERED_BYTES:
            earlier[:] = [(manifest, bytes(reply.body))]
        return reply

    return routes


def _source(workspace: Workspace, body: Choice, limits: Limits) -> Any:
    if (body.library is None) == (body.compositions is None) or (body.compositions and body.step is not None):
        raise InputError('give either "library", a stored name or a system with its "step", or "compositions"')
    if body.library is None:
        return body.compositions
    stored = by_name(workspace.project, body.library, body.step)
    limit, job = (limits.prompts, "prompt mode over HTTP") if body.mode == "prompt" else (limits.grid, "HTTP")
    if isinstance(stored.data, Grid):
        most = min(filter(None, (body.max_elements, getattr(body, "systems", None))), default=None)
        stored.data.check_size(limit, job, Constraints.parse(body.bounds, body.require, most))
    elif stored.size > limit:
        raise LimitError(f'"{stored.name}" has {stored.size:,} samples, and the limit for {job} is {limit:,}')
    return stored
