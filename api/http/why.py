"""`/why`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter
from pydantic import ConfigDict
from starlette.responses import Response

from compsieve.api.requests.purpose import WhyRequest
from compsieve.api.results.why import Element, Paper
from compsieve.api.workspace import Workspace
from compsieve.query.literature.evidence import FormulaEvidence
from compsieve.store.model.topic import TopicRecord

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


class Evidence(Reply):
    phrase: str
    formula: str
    topic: TopicRecord
    literature_score: float
    literature_papers: int
    elements: list[Element]
    formulas: list[FormulaEvidence]
    papers: list[Paper]
    notes: list[str]
    summary: str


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
