"""What a reply from /v1/embeddings holds: vectors, or the reason for a refusal."""

import base64
import json
from typing import Any

import numpy as np

from compsieve.store.model.composition import SYMBOLS, Vectors

WORD_MODEL_ELEMENTS = "word_model_elements"
"""The field that compsieve adds to OpenAI's reply."""


def read_vectors(reply: bytes, count: int) -> Vectors:
    """The vectors of `count` texts in the order of the request. Raises ValueError with the cause."""
    try:
        items = json.loads(reply)["data"]
        with np.errstate(over="ignore"):
            rows = [_vector(item["embedding"]) for item in items]
        positions = _positions([item.get("index") for item in items])
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        raise ValueError("it is not a list of embeddings") from None
    if sorted(positions) != list(range(count)):
        raise ValueError(f"its {len(rows)} vectors do not match the {count} texts one to one")
    if any(row.ndim != 1 or not row.size or row.shape != rows[0].shape for row in rows):
        raise ValueError("its vectors are empty, nested or of different lengths")
    return np.stack(rows)[np.argsort(positions)]


def read_word_model_elements(reply: bytes) -> list[str] | None:
    """The elements that a compsieve server says its word model knows. None in any other reply with vectors."""
    listed = json.loads(reply).get(WORD_MODEL_ELEMENTS)
    return [symbol for symbol in SYMBOLS if symbol in listed] if isinstance(listed, list) else None


def read_reason(reply: str) -> str:
    """The message in a refusal, as OpenAI, Ollama, vLLM or FastAPI place it. Otherwise the whole reply."""
    try:
        body = json.loads(reply)
        error = body.get("error")
        places = [error.get("message") if isinstance(error, dict) else error, body.get("message"), body.get("detail")]
    except (ValueError, AttributeError, RecursionError):
        return reply
    return next((message for message in places if message and isinstance(message, str)), reply)


def _positions(indices: list[Any]) -> list[int]:
    """The text that each item belongs to, given the items' `index` fields.

    Some servers leave the field out, or give every item null or the same number. Their replies are in order.
    """
    numbers = [_number(index) for index in indices]
    if len(set(numbers)) == 1:
        return list(range(len(numbers)))
    return numbers


def _number(index: Any) -> int:
    """An index as a number. One that is missing or no whole number counts as 0, which Gemini leaves out."""
    text = str(index).removesuffix(".0")
    return int(text) if text.isdecimal() else 0


def _vector(embedding: Any) -> Vectors:
    """A vector that came as numbers or as base64."""
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding, validate=True), "<f4")
    return np.asarray(embedding, np.float32)
