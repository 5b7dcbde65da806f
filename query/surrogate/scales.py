"""The scales on which a property may vary smoothly with even noise. The model works in the scores of one of them."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats
from compsieve.store.model.fit import ScaleChoice as ScaleChoice

Limits = tuple[float, float]
NO_LIMITS: Limits = (-np.inf, np.inf)

_GAP = 0.7  # standard deviations between the readings that sit on a limit and the nearest possible others
_LARGEST_EXPONENT = 300.0


class Shape(StrEnum):
    LINEAR = "linear"
    ROOT = "root"
    """For noise that grows with the signal."""
    LOG = "log"
    LOGIT = "logit"
    """For a share that saturates at both of its limits."""
    HIGH_TAIL = "high-tail"
    """Linear below the median, and logarithmic above it."""
    LOW_TAIL = "low-tail"


_LOG_PRIORS = {Shape.LINEAR: 0, Shape.ROOT: -3, Shape.LOG: -3, Shape.LOGIT: -3, Shape.HIGH_TAIL: -7, Shape.LOW_TAIL: -7}
"""A dozen readings often look skewed by chance, and a wrong bend hides one end of the range. The tails are cut to
the readings, so they fit by chance most easily."""


@dataclass(frozen=True)
class Scale:
    """A rising map from values to scores, which have mean 0 and deviation 1 over the readings."""

    shape: Shape
    origin: float
    unit: float
    """The shape bends (value − origin) / unit."""
    limits: Limits
    """What no value can pass."""
    straight: Limits
    """The values between which the limits are not yet felt. They include all readings."""
    gaps: tuple[float, float] = (0.0, 0.0)
    """How far values on each limit are set apart. A metal is not just a semiconductor with a very small band gap."""
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, shape: Shape, values: Floats, limits: Limits) -> Self:
        """`values` must not all be equal."""
        origin, unit = _origin_and_unit(shape, values, limits)
        least, greatest = float(values.min()), float(values.max())
        if shape is Shape.LOG:  # a logarithm keeps away from zero by itself
            least, greatest = min(least, unit), max(greatest, -unit)
        scale = cls(shape, origin, unit, limits, (least, greatest))
        gap = _GAP * float(scale.scores(values).std())
        low_gap, high_gap = (gap if np.sum(values == limit) > max(1, len(values) / 20) else 0.0 for limit in limits)
        scale = replace(scale, gaps=(low_gap, high_gap))
        scores = scale.scores(values)
        return replace(scale, centre=float(scores.mean()), spread=float(scores.std()))

    @property
    def log_prior(self) -> float:
        return _LOG_PRIORS[self.shape]

    def scores(self, values: Floats) -> Floats:
        bent = _bend(self.shape, (values - self.origin) / self.unit)
        bent = bent - self.gaps[0] * (values <= self.limits[0]) + self.gaps[1] * (values >= self.limits[1])
        return (bent - self.centre) / self.spread

    def values(self, scores: Floats) -> Floats:
        """The inverse of `scores`. Past the readings, values come ever closer to a limit without crossing it."""
        values = self.origin + self.unit * _unbend(self.shape, scores * self.spread + self.centre)
        values = _kept_above(values, self.limits[0], self.straight[0])
        return 0.0 - _kept_above(-values, -self.limits[1], -self.straight[1])

    def slopes(self, values: Floats) -> Floats:
        """d(score)/d(value). On a limit, where a value has no density, it is taken as 1 over the readings' range."""
        inside = (values > self.limits[0]) & (values < self.limits[1])
        slopes = np.full(len(values), 1 / (self.straight[1] - self.straight[0]))
        slopes[inside] = _slope(self.shape, (values[inside] - self.origin) / self.unit) / self.unit / self.spread
        return slopes

    def log_slopes(self, values: Floats) -> Floats:
        """What each value adds to the evidence for its score, to make that comparable between scales."""
        return np.where(np.isin(values, self.limits), 0, np.log(self.slopes(values)))


def plausible_scales(values: Floats, choice: ScaleChoice, limits: Limits | None = None) -> list[Scale]:
    """The scales among which the evidence is to choose. Stated `limits` count only if no reading passes them."""
    if limits is None or values.min() < limits[0] or values.max() > limits[1]:
        limits = NO_LIMITS if choice is ScaleChoice.LINEAR else natural_limits(values)
    if choice is not ScaleChoice.AUTO:
        return [Scale.of(Shape(choice.value), values, limits)]
    shapes = [Shape.LINEAR, Shape.HIGH_TAIL, Shape.LOW_TAIL]
    if 0 in limits:
        shapes += [Shape.ROOT, Shape.LOG]
    if np.isfinite(limits).all():
        shapes.append(Shape.LOGIT)
    return [Scale.of(shape, values, limits) for shape in shapes]


def natural_limits(values: Floats) -> Limits:
    """Zero for readings of one sign, and 1 or 100 where they crowd under it and none passes it."""
    if values.max() <= 0:
        return -np.inf, 0.0
    if values.min() < 0:
        return NO_LIMITS
    for whole in (1.0, 100.0):
        crowd = np.sum(values >= 0.95 * whole)
        if values.max() <= whole and crowd > max(2, len(values) / 10):
            return 0.0, whole
    return 0.0, np.inf


def _origin_and_unit(shape: Shape, values: Floats, limits: Limits) -> tuple[float, float]:
    sizes = np.abs(values[values != 0])
    if shape is Shape.LOG:
        # asinh(value / unit) is a logarithm well above the unit, and passes through zero below it.
        one_sign = values.min() > 0 or values.max() < 0
        return 0.0, float(sizes.min() / 1e6 if one_sign else np.quantile(sizes, 0.1))
    if shape is Shape.ROOT:
        return 0.0, float(sizes.max())
    if shape is Shape.LOGIT:
        margin = (limits[1] - limits[0]) / 50
        return limits[0] - margin, limits[1] - limits[0] + 2 * margin
    median = float(np.median(values))
    return median, float(np.median(np.abs(values[values != median] - median)))


def _bend(shape: Shape, x: Floats) -> Floats:
    match shape:
        case Shape.LINEAR:
            return x
        case Shape.ROOT:
            return np.sign(x) * np.sqrt(np.abs(x))
        case Shape.LOG:
            return np.arcsinh(x)
        case Shape.LOGIT:
            share = np.clip(x, 1e-9, 1 - 1e-9)
            return np.log(share / (1 - share))
        case Shape.HIGH_TAIL:
            return np.minimum(x, 0) + np.log1p(np.maximum(x, 0))
        case Shape.LOW_TAIL:
            return -_bend(Shape.HIGH_TAIL, -x)


def _unbend(shape: Shape, bent: Floats) -> Floats:
    match shape:
        case Shape.LINEAR:
            return bent
        case Shape.ROOT:
            return bent * np.abs(bent)
        case Shape.LOG:
            return np.sinh(np.clip(bent, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        case Shape.LOGIT:
            return (1 + np.tanh(bent / 2)) / 2
        case Shape.HIGH_TAIL:
            return np.minimum(bent, 0) + np.expm1(np.clip(bent, 0, _LARGEST_EXPONENT))
        case Shape.LOW_TAIL:
            return -_unbend(Shape.HIGH_TAIL, -bent)


def _slope(shape: Shape, x: Floats) -> Floats:
    match shape:
        case Shape.LINEAR:
            return np.ones_like(x)
        case Shape.ROOT:
            return 0.5 / np.sqrt(np.abs(x))
        case Shape.LOG:
            return 1 / np.hypot(1, x)
        case Shape.LOGIT:
            return 1 / (x * (1 - x))
        case Shape.HIGH_TAIL:
            return 1 / (1 + np.maximum(x, 0))
        case Shape.LOW_TAIL:
            return _slope(Shape.HIGH_TAIL, -x)


def _kept_above(values: Floats, limit: float, least: float) -> Floats:
    """Below `least`, values decay towards the limit. They reach it only if `least` does."""
    room = least - limit
    if room in (0, np.inf):
        return np.maximum(values, limit)
    shortfall = np.maximum(least - values, 0) / room
    return np.where(values < least, limit + room / (1 + shortfall), values)
