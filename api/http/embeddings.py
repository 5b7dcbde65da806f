"""`/v1/models` and `/v1/embeddings`, as OpenAI's clients expect them."""

import base64

from fastapi import APIRouter
from starlette.responses import Response

from compsieve.api.workspace import Workspace
from compsieve.store.errors import InputError

from . import shapes
from .registered import model_names, registered
from .replies import json_reply
from .requests import EmbeddingsBody


def router(workspace: Workspace) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.get("/models", response_model=shapes.ModelList)
    def models() -> Response:
        """The registered models, as OpenAI lists its own."""
        data = [
            {"id": name, "object": "model", "created": 0, "owned_by": "compsieve"} for name in model_names(workspace)
        ]
        return json_reply({"object": "list", "data": data})

    @routes.post("/embeddings", response_model=shapes.Embeddings)
    def embeddings(body: EmbeddingsBody) -> Response:
        """OpenAI's embeddings route, answered from the cache. Tokens are not counted."""
        with registered(workspace, body.model):
            vectors = workspace.embed(body.input, model=body.model).astype("<f4")
        if body.dimensions not in (None, vectors.shape[1]):
            raise InputError(f'{body.model} always gives {vectors.shape[1]} dimensions: leave out "dimensions"')
        values = (
            [base64.b64encode(v).decode() for v in vectors] if body.encoding_format == "base64" else vectors.tolist()
        )
        data = [{"object": "embedding", "index": index, "embedding": value} for index, value in enumerate(values)]
        usage = {"prompt_tokens": 0, "total_tokens": 0}
        return json_reply({"object": "list", "model": body.model, "data": data, "usage": usage})

    return routes
