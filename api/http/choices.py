"""`/screen` and `/suggest`."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from starlette.responses import Response

from compsieve.api.inputs.named import by_name
from compsieve.api.results.screen import Screen
from compsieve.api.workspace import Workspace
from compsieve.store.errors import InputError
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid

from . import shapes
from .limits import Limits
from .registered import registered
from .replies import json_reply, stream_reply
from .requests import Choice, ScreenBody, SuggestBody

_OURS = ("library", "compositions", "step", "all", "format", "offset", "limit", "learn_from")


def router(workspace: Workspace, limits: Limits) -> APIRouter:
    routes = APIRouter(responses=shapes.STREAMS)

    @routes.post("/screen", response_model=shapes.Selection)
    def screen(body: ScreenBody) -> Response:
        """Select the samples worth measuring from a stored library, inline compositions or a grid."""
        return answer(body, workspace.screen)

    @routes.post("/suggest", response_model=shapes.Selection)
    def suggest(body: SuggestBody) -> Response:
        """Choose the next batch from the measurements so far."""

        def choose(source: Any, **keywords: Any) -> Screen:
            teachers = [workspace.project.open(name) for name in body.learn_from]
            return workspace.suggest(source, learn_from=teachers, **keywords)

        return answer(body, choose)

    def answer(body: Choice, choose: Callable[..., Screen]) -> Response:
        with registered(workspace, body.model, body.mode):
            source = _source(workspace, body, limits)
            result = choose(source, **body.keywords(*_OURS))
        return _reply(result, body, limits)

    return routes


def _source(workspace: Workspace, body: Choice, limits: Limits) -> Any:
    if (body.library is None) == (body.compositions is None) or (body.compositions and body.step is not None):
        raise InputError('give either "library", a stored name or a system with its "step", or "compositions"')
    if body.library is None:
        return body.compositions
    stored = by_name(
        workspace.project, body.library, body.step, "suggest" if isinstance(body, SuggestBody) else "screen"
    )
    if isinstance(stored.data, Grid):
        limit, job = (limits.prompts, "prompt mode over HTTP") if body.mode == "prompt" else (limits.grid, "HTTP")
        most = min(filter(None, (body.max_elements, getattr(body, "systems", None))), default=None)
        stored.data.check_size(limit, job, Constraints.parse(body.bounds, body.require, most))
    elif body.mode == "prompt":
        limits.check_prompts(f'"{stored.name}"', stored.size)
    return stored


def _reply(result: Screen, body: Choice, limits: Limits) -> Response:
    if body.format != "json":
        return stream_reply(result.to_arrow(body.all).slice(body.offset, body.limit), body.format)
    rows = result.count(body.all) - body.offset
    limits.check_json_rows(min(rows, body.limit or rows), '"offset" and "limit"')
    return json_reply(result.to_json(body.all, body.offset, body.limit))
