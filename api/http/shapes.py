"""The shapes of replies, for the OpenAPI document."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from compsieve.store.model.evaluation import Evaluation
from compsieve.store.model.objective import Objective
from compsieve.store.model.topic import TopicRecord

from .replies import ARROW


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow")


class Problem(Reply):
    detail: str
    option: str | None = None
    choices: list[str] | None = None


class Health(Reply):
    status: str
    version: str


class StoredLibrary(Reply):
    library: str
    samples: int
    elements: list[str]
    metrics: list[str]


class LibraryPreview(Reply):
    library: str
    samples: int
    elements: list[str]
    summary: str
    notes: list[str]
    left_out: list[dict[str, Any]]
    sheet: str | None
    sheets: list[str]
    displaces: bool
    rows: list[dict[str, Any]]


class Sample(Reply):
    row: int
    composition: dict[str, float]
    similarity: dict[str, float]
    selected: bool
    columns: dict[str, float | str | None]
    front: str | None = None
    rank: int | None = None
    reason: str | None = None
    literature_score: float | None = None
    literature_papers: int | None = None
    confidence: float | None = None
    chance_within: float | None = None
    chance_success: float | None = None
    predicted: float | None = None
    uncertainty: float | None = None
    low: float | None = None
    high: float | None = None


class FrontPoint(Reply):
    row: int | None
    values: dict[str, float | None]


class Selection(Reply):
    screen: str
    library: str
    model: str
    fingerprint: str
    mode: str
    method: str
    concepts: list[str]
    phrase: str | None
    topic: TopicRecord | None
    candidates: int
    selected: int
    encoded: int
    summary: str
    reading: str
    notes: list[str]
    evaluation: Evaluation | None
    objectives: list[Objective] = []
    within: dict[str, list[float | None]] = {}
    measured_front: list[FrontPoint] = []
    predicted_front: list[FrontPoint] = []
    total_rows: int
    rows: list[Sample]


class System(Reply):
    rank: int
    elements: list[str]
    expected_best: float
    aim: dict[str, float]
    region: dict[str, list[float]]
    reason: str


class SystemsReply(Reply):
    library: str
    summary: str
    notes: list[str]
    systems: list[System]


class Pair(Reply):
    pair: list[str]
    low: float
    high: float
    cosine: float


class Descriptors(Reply):
    metric: str
    descriptors: list[str]
    front: list[Pair]


class Similar(Reply):
    samples: list[dict[str, Any]]
    words: list[dict[str, Any]]


class ModelList(Reply):
    object: str
    data: list[dict[str, Any]]


class Embedding(Reply):
    object: str
    index: int
    embedding: list[float] | str


class Embeddings(Reply):
    object: str
    model: str
    data: list[Embedding]
    usage: dict[str, int]


ERRORS: dict[int | str, dict[str, Any]] = {status: {"model": Problem} for status in (400, 401, 403, 404, 409, 413, 422)}
STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}, ARROW: {}}}}
