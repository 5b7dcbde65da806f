"""`/screen`, `/suggest` and `/predict`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter
from starlette.responses import Response

from compsieve.api.inputs.library_names import by_name
from compsieve.api.requests.choosing import CandidateRequest, PredictRequest, ScreenRequest, SuggestRequest
from compsieve.api.results.screen import Screen
from compsieve.api.results.systems import SystemBatch
from compsieve.api.workspace import Workspace
from compsieve.store.errors import InputError
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.method import Mode
from compsieve.store.model.variables import ProcessVariable

from . import shapes
from .limits import Limits
from .predictions import PredictBody, PredictedSamples, predictions_reply
from .registered import registered
from .replies import json_reply, stream_reply
from .requests import Choice, ScreenBody, SuggestBody
from .systems import SystemsReply

Result = TypeVar("Result")


def router(workspace: Workspace, limits: Limits) -> APIRouter:
    routes = APIRouter(responses=shapes.STREAMS)

    @routes.post("/screen", response_model=shapes.Selection)
    def screen(body: ScreenBody) -> Response:
        """Select the samples worth measuring from a stored library, inline compositions or a grid."""
        return _reply(run(body, ScreenRequest, workspace.screen), body, limits)

    @routes.post("/suggest", response_model=shapes.Selection | SystemsReply)
    def suggest(body: SuggestBody) -> Response:
        """Choose the next batch from the measurements so far."""
        return _reply(run(body, SuggestRequest, workspace.suggest), body, limits)

    @routes.post("/predict", response_model=PredictedSamples)
    def predict(body: PredictBody) -> Response:
        """Predict every candidate's value with a 90% interval, for one metric or a list of them."""
        return predictions_reply(run(body, PredictRequest, workspace.predict), body, limits)

    def run(body: Choice, request_type: type[CandidateRequest], command: Callable[..., Result]) -> Result:
        options = body.options(request_type)
        request = request_type(**options)
        with registered(workspace, request.model, request.mode):
            source = _source(workspace, body, request, limits)
            options.pop("step", None)
            if "learn_from" in options:  # as stored libraries, so that no name is taken for a file's
                options["learn_from"] = [workspace.project.open(name) for name in options["learn_from"]]
            return command(source, **options)

    return routes


def _source(workspace: Workspace, body: Choice, request: CandidateRequest, limits: Limits) -> Any:
    if (body.library is None) == (body.compositions is None) or (body.compositions and request.step is not None):
        raise InputError('give either "library", a stored name or a system with its "step", or "compositions"')
    given = ProcessVariable.several(request.process)
    combinations = math.prod(len(variable.values) or 1 for variable in given)
    if body.library is None:
        if request.mode is Mode.PROMPT and given:
            limits.check_prompts("The crossed list", len(body.compositions or ()) * combinations)
        return body.compositions
    stored = by_name(
        workspace.project, body.library, request.step, "screen" if isinstance(request, ScreenRequest) else "suggest"
    )
    if isinstance(request, SuggestRequest) and request.systems:  # samples its systems, and has limits of its own
        return stored
    if request.mode is Mode.PROMPT and combinations > 1:
        limits.check_prompts(f'"{stored.name}", crossed,', stored.size * combinations)
    if isinstance(stored.data, Grid):
        limit, job = (limits.prompts, "prompt mode over HTTP") if request.mode is Mode.PROMPT else (limits.grid, "HTTP")
        most = min(filter(None, (request.max_elements, getattr(request, "systems", None))), default=None)
        stored.data.check_size(limit, job, Constraints.parse(request.bounds, request.require, most))
    elif request.mode is Mode.PROMPT:
        limits.check_prompts(f'"{stored.name}"', stored.size)
    return stored


def _reply(result: Screen | SystemBatch, body: Choice, limits: Limits) -> Response:
    if body.format != "json":
        return stream_reply(result.to_arrow(body.all).slice(body.offset, body.limit), body.format)
    rows = result.count(body.all) - body.offset
    limits.check_json_rows(min(rows, body.limit or rows), '"offset" and "limit"')
    return json_reply(result.to_json(body.all, body.offset, body.limit))
