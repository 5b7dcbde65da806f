"""`/v1/models` and `/v1/embeddings`, as OpenAI's clients expect them."""

import base64
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, field_validator
from starlette.responses import Response

from compsieve.api.workspace import Workspace
from compsieve.indexer.embedder import MAX_TEXT
from compsieve.indexer.encoders.remote.model import PROBE
from compsieve.indexer.encoders.remote.replies import WORD_MODEL_ELEMENTS
from compsieve.store.errors import InputError

from . import shapes
from .registered import check_registered, registered, text_model_names
from .replies import OPENAI_PREFIX, json_reply

MAX_TEXTS = 2048

Text = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]


class EmbeddingsBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    input: Annotated[list[Text], Field(min_length=1, max_length=MAX_TEXTS)]
    model: Annotated[str, Field(min_length=1, max_length=200)]
    encoding_format: Literal["float", "base64"] | None = "float"
    dimensions: int | None = Field(None, description="Only the model's own.")
    user: str | None = Field(None, description="Ignored.")

    @field_validator("input", mode="before", json_schema_input_type=Text | list[Text])
    @classmethod
    def _as_texts(cls, given: Any) -> Any:
        if isinstance(given, list) and given and isinstance(given[0], int | list):
            raise ValueError(
                "send texts, since token ids mean nothing to another model; "
                "in LangChain, pass check_embedding_ctx_length=False to OpenAIEmbeddings"
            )
        return [given] if isinstance(given, str) else given


class ServedModel(BaseModel):
    id: str
    object: str = "model"
    created: int = 0
    owned_by: str = "compsieve"


def router(workspace: Workspace) -> APIRouter:
    routes = APIRouter(prefix=OPENAI_PREFIX)

    @routes.get("/models", response_model=shapes.ModelList)
    def models() -> Response:
        """The registered models that embed texts, as OpenAI lists its own."""
        listed = [ServedModel(id=name).model_dump() for name in text_model_names(workspace)]
        return json_reply({"object": "list", "data": listed})

    @routes.get("/models/{id:path}", response_model=ServedModel)
    def model(id: str) -> Response:
        """One registered model. Its id may hold slashes."""
        check_registered(workspace, id)
        return json_reply(ServedModel(id=id).model_dump())

    @routes.post("/embeddings", response_model=shapes.Embeddings)
    def embeddings(body: EmbeddingsBody) -> Response:
        """OpenAI's embeddings route, answered from the cache. Tokens are not counted."""
        texts = [body.input] if isinstance(body.input, str) else body.input  # a lone text would be sought as a file
        with registered(workspace, body.model) as model:
            vectors = workspace.embed(texts, model=body.model).astype("<f4")
            # Another compsieve sends the probe alone when it adds a model, and must learn how to word its texts.
            is_described = texts == [PROBE] and model.record.looks_up_words
            description = {WORD_MODEL_ELEMENTS: model.known_elements()} if is_described else {}
        dimensions = vectors.shape[1]
        if body.dimensions not in (None, dimensions):
            raise InputError(f'{body.model} always gives {dimensions} dimensions: leave out "dimensions"')
        if body.encoding_format == "base64":
            values = [base64.b64encode(vector).decode() for vector in vectors]
        else:
            values = vectors.tolist()
        data = [{"object": "embedding", "index": index, "embedding": value} for index, value in enumerate(values)]
        usage = {"prompt_tokens": 0, "total_tokens": 0}
        return json_reply({"object": "list", "model": body.model, "data": data, "usage": usage} | description)

    return routes
