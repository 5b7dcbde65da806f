"""What is kept of a fitted model: how well it predicts, and what it found in the readings."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from math import log
from typing import Any, Self


class ScaleChoice(StrEnum):
    AUTO = "auto"
    LINEAR = "linear"
    LOG = "log"


@dataclass(frozen=True)
class CrossValidation:
    """Each measured sample, predicted from all the others. Errors are mean absolute ones, in the metric's unit."""

    samples: int
    error: float
    error_of_mean: float
    """That of guessing the mean of the other samples."""
    coverage: float
    """The share of the samples that lie within their 90% interval."""
    factor: float | None = None
    """For values across decades, where the largest decide the errors above: the geometric mean of the miss."""
    factor_of_mean: float | None = None
    """That of guessing the geometric mean."""

    @property
    def relative_error(self) -> float:
        """Over that of guessing the mean, so that 0 is perfect and 1 is no gain."""
        if self.factor and self.factor_of_mean:
            return log(self.factor) / log(self.factor_of_mean)
        return self.error / self.error_of_mean if self.error_of_mean else 1.0


@dataclass(frozen=True)
class WildReading:
    """A reading that is more likely a slip than the property."""

    library: str
    row: int
    label: str
    """The sample as a message names it."""
    value: float
    expected: float | None
    """None for a reading of another library."""


@dataclass(frozen=True)
class Relatedness:
    library: str
    correlation: float
    """Between the map that the other library predicts for these candidates and their own."""


@dataclass(frozen=True)
class StoppingAdvice:
    margin: float
    """In the metric's unit."""
    chance: float
    """That any remaining candidate beats the best so far by more than the margin."""
    is_within_limits: bool = False
    """Whether only the samples that meet the limits count, among the candidates and for the best."""


@dataclass(frozen=True, kw_only=True)
class FitRecord:
    metric: str
    unit: str | None
    readings: int
    own_readings: int
    scale: str | None
    """The shape of the scale that the model works on. None while all readings are equal."""
    validation: CrossValidation | None
    wild: tuple[WildReading, ...] = ()
    related: tuple[Relatedness, ...] = ()
    literature_agreement: float | None = None
    """The correlation between the literature's score and the predicted values."""
    stopping: StoppingAdvice | None = None
    front_growth: float | None = None
    """With several objectives: the share by which the batch is expected to enlarge the front's hypervolume."""

    @property
    def is_checked_elsewhere(self) -> bool:
        """Whether the validation is that of one other library's model, as it is until the own readings differ."""
        return self.validation is not None and self.validation.samples > self.own_readings

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        parts: dict[str, Any] = {
            "validation": stored["validation"] and CrossValidation(**stored["validation"]),
            "wild": tuple(WildReading(**one) for one in stored["wild"]),
            "related": tuple(Relatedness(**one) for one in stored["related"]),
            "stopping": stored["stopping"] and StoppingAdvice(**stored["stopping"]),
        }
        return cls(**(dict(stored) | parts))
