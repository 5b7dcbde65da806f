"""The body and the reply of `/predict`."""

from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict
from starlette.responses import Response

from compsieve.api.requests.choosing import PredictRequest
from compsieve.api.requests.groups import FormatGroup, JoinGroup
from compsieve.api.results.predictions import Predictions
from compsieve.store.errors import InputError
from compsieve.store.model.fit import CrossValidation, FitRecord
from compsieve.store.reading.left_out import describe_left_out

from .limits import Limits
from .replies import json_reply, stream_reply
from .requests import Choice, Name, Names, body_of
from .shapes import Reply


class _Predicting(Choice):
    model_config = ConfigDict(json_schema_extra={"examples": [{"library": "wafer", "metric": "Resistance"}]})


if TYPE_CHECKING:  # a type checker cannot follow a model that is made at run time
    _Options = Choice
else:
    _Options = body_of(PredictRequest, _Predicting, FormatGroup, JoinGroup)


class PredictBody(_Options):
    metric: Name | Names | None = None


class PredictedSample(Reply):
    row: int
    metric: str
    predicted: float
    uncertainty: float | None
    low: float | None
    high: float | None
    measured: float | None
    extrapolates: bool
    composition: dict[str, float]
    columns: dict[str, Any]


class PredictedSamples(Reply):
    library: str
    metrics: list[str]
    candidates: int
    summary: str
    validation: dict[str, CrossValidation | None]
    fits: list[FitRecord]
    reading: str
    notes: list[str]
    total_rows: int
    rows: list[PredictedSample]


def predictions_reply(result: Predictions, body: Choice, limits: Limits) -> Response:
    if body.format != "json":
        if body.compositions:
            _refuse_gaps(result)
        return stream_reply(result.to_arrow(body.offset, body.limit), body.format)
    limits.check_json_page(len(result), body.offset, body.limit)
    return json_reply(result.to_json(body.offset, body.limit))


def _refuse_gaps(result: Predictions) -> None:
    """Refuse to stream predictions that lack some of the client's compositions, since a stream carries no notes."""
    if result.left_out:
        raise InputError(
            'the predictions would not line up with the compositions. Mend or drop these, or give "format": "json", '
            f'which lists them in "left_out": {describe_left_out(result.left_out)}'
        )
