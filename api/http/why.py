"""`/why`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_type_hints

from fastapi import APIRouter
from pydantic import ConfigDict, create_model
from starlette.responses import Response

from compsieve.api.requests.purpose import WhyRequest
from compsieve.api.results.why import Why
from compsieve.api.workspace import Workspace

from .registered import registered
from .replies import json_reply
from .requests import Body, Text, body_of
from .shapes import Reply


class _Formula(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"formula": "Ni0.7Fe0.3", "for": "oxygen evolution"}]})

    formula: Text


if TYPE_CHECKING:  # a type checker cannot follow a model that is made at run time
    WhyBody = Any
else:
    WhyBody = body_of(WhyRequest, _Formula)


_FIELDS: dict[str, Any] = {"phrase": str, "subject": str, **get_type_hints(Why), "summary": str}  # as in `Why.to_json`
Evidence = create_model("Evidence", __base__=Reply, **_FIELDS)


def router(workspace: Workspace) -> APIRouter:
    routes = APIRouter()

    @routes.post("/why", response_model=Evidence)
    def why(body: WhyBody) -> Response:
        """What the literature has for a composition and a purpose. No sentence of an abstract is served."""
        with registered(workspace, body.model):
            result = workspace.why(body.formula, **body.options(WhyRequest))
        papers = [replace(paper, sentence=None) for paper in result.papers]  # abstracts may be licensed to one reader
        return json_reply(replace(result, papers=papers).to_json())

    return routes
