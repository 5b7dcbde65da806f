"""`/embed` and `/models`: the vectors of compositions, and the models that give them."""

from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter
from pydantic import ConfigDict, Field
from starlette.responses import Response, StreamingResponse

from compsieve.api.commands.embed import embedded
from compsieve.api.inputs.library_names import by_name
from compsieve.api.requests.groups import FormatGroup
from compsieve.api.requests.vectors import EmbedRequest
from compsieve.api.workspace import Workspace
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.store.model.method import Mode

from . import shapes
from .limits import Limits
from .registered import all_registered, model_names, text_model_names
from .replies import ARROW, arrow_chunks, json_reply
from .requests import Body, Compositions, Format, Name, body_of, check_one_source

Several = Name | Annotated[list[Name], Field(min_length=1, max_length=8)]


class _Source(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"compositions": ["Fe2O3"], "model": "properties", "pool": ["mean", "std"]}]}
    )

    library: Name | None = Field(None, description="A stored library, or a system such as Ag-Pd-Pt.")
    compositions: Compositions | None = None
    format: Format = "json"


if TYPE_CHECKING:  # a type checker cannot follow a model that is made at run time
    _Options = _Source
else:
    _Options = body_of(EmbedRequest, _Source, FormatGroup)


class EmbedBody(_Options):
    model: Several = Field(DEFAULT_MODEL, description="One registered model, or several to put side by side.")
    pool: Several | None = Field(None, description="Statistics of the elements' vectors, such as mean and std.")


class Row(shapes.Reply):
    row: int
    vector: list[float | None]


class Rows(shapes.Reply):
    models: dict[str, str]
    features: list[str]
    notes: list[str]
    rows: list[Row]


class ListedModel(shapes.Reply):
    model: str
    texts: bool = Field(description="Whether it embeds texts too, as an element table does not.")


def router(workspace: Workspace, limits: Limits) -> APIRouter:
    routes = APIRouter()

    @routes.get("/models", response_model=list[ListedModel])
    def models() -> Response:
        """Every model that a request may name."""
        with_texts = text_model_names(workspace)
        return json_reply([{"model": name, "texts": name in with_texts} for name in model_names(workspace)])

    @routes.post("/embed", response_model=Rows, responses=shapes.STREAMS)
    def embed(body: EmbedBody) -> Response:
        """The vector of each composition, as features for your own model. Nothing is stored."""
        options = body.options(EmbedRequest)
        step = options.pop("step", None)
        request = EmbedRequest(**options)
        with all_registered(workspace, request.model, request.mode):
            result = embedded(workspace, _source(body, step, request), request)
        if body.format == "arrow":
            return StreamingResponse(arrow_chunks(result.schema, result.tables()), media_type=ARROW)
        if body.format == "csv":
            return StreamingResponse(result.csv_chunks(), media_type="text/csv")
        return StreamingResponse(result.json_chunks(), media_type="application/json")

    def _source(body: EmbedBody, step: float | None, request: EmbedRequest) -> Any:
        check_one_source(body.library, body.compositions, step)
        source: Any = body.compositions or by_name(workspace.project, str(body.library), step)
        size = len(source) if body.compositions else source.size
        if request.mode is Mode.PROMPT:
            limits.check_prompts("the source", size)
        if body.format == "json":
            limits.check_json_rows(size, '"format": "arrow"')
        return source

    return routes
