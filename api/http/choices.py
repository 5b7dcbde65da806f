"""`/screen`, `/suggest` and `/predict`."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter
from starlette.responses import Response

from compsieve.api.inputs.library_names import Purpose, by_name
from compsieve.api.requests.choosing import CandidateRequest, PredictRequest, ScreenRequest, SuggestRequest
from compsieve.api.results.screen import Screen
from compsieve.api.results.systems import SystemBatch
from compsieve.api.workspace import Workspace
from compsieve.store.errors import InputError
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.method import Mode
from compsieve.store.model.variables import ProcessVariable
from compsieve.store.wording import option

from . import shapes
from .limits import Limits
from .predictions import PredictBody, PredictedSamples, predictions_reply
from .registered import registered
from .replies import json_reply, stream_reply
from .requests import Choice, ScreenBody, SuggestBody, check_one_source

Result = TypeVar("Result")


def router(workspace: Workspace, limits: Limits) -> APIRouter:
    routes = APIRouter(responses=shapes.STREAMS)

    @routes.post("/screen", response_model=shapes.Selection)
    def screen(body: ScreenBody) -> Response:
        """Select the samples worth measuring from a stored library, inline compositions or a grid."""
        return _reply(run(body, ScreenRequest, workspace.screen), body, limits)

    @routes.post("/suggest", response_model=shapes.Selection | shapes.SystemsReply)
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
    """The body's compositions, or the library or grid that it names. One that is past a limit is refused."""
    if body.library and body.compositions and not isinstance(request, ScreenRequest):
        raise InputError(
            'give either "library" or "compositions". For these compositions, with the measurements of that library, '
            f'give {option("learn_from", [body.library])} in place of "library"'
        )
    check_one_source(body.library, body.compositions, request.step)
    is_prompted = request.mode is Mode.PROMPT
    variables = ProcessVariable.several(request.process)
    combinations = math.prod(len(variable.values) or 1 for variable in variables)
    if body.library is None:
        if is_prompted and variables:
            limits.check_prompts("The crossed list", len(body.compositions or ()) * combinations)
        return body.compositions

    purpose: Purpose = "screen" if isinstance(request, ScreenRequest) else "suggest"
    stored = by_name(workspace.project, body.library, request.step, purpose)
    if isinstance(request, SuggestRequest) and request.systems:  # samples its systems, and has limits of its own
        return stored
    if is_prompted and combinations > 1:
        limits.check_prompts(f'"{stored.name}", crossed,', stored.size * combinations)
    if isinstance(stored.data, Grid):
        _check_grid(stored.data, request, limits)
    elif is_prompted:
        limits.check_prompts(f'"{stored.name}"', stored.size)
    return stored


def _check_grid(grid: Grid, request: CandidateRequest, limits: Limits) -> None:
    """Refuse a grid of which the constraints allow too many compositions."""
    system_size = request.systems if isinstance(request, ScreenRequest) else None
    max_elements = min(filter(None, (request.max_elements, system_size)), default=None)
    constraints = Constraints.parse(request.bounds, request.require, max_elements)
    if request.mode is Mode.PROMPT:
        grid.check_size(limits.prompts, "prompt mode over HTTP", constraints)
    else:
        grid.check_size(limits.grid, "HTTP", constraints)


def _reply(result: Screen | SystemBatch, body: Choice, limits: Limits) -> Response:
    if body.format != "json":
        return stream_reply(result.to_arrow(body.all).slice(body.offset, body.limit), body.format)
    limits.check_json_page(result.count(body.all), body.offset, body.limit)
    return json_reply(result.to_json(body.all, body.offset, body.limit))
