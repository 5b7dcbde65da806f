"""Which measurement matters, and which of its values is best."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from compsieve.store.errors import InputError

if TYPE_CHECKING:
    from .composition import Floats, Mask

NAMED_GOALS = ("min", "max", "max-abs", "min-abs")
GOAL_CHOICES = "min, max, max-abs, min-abs or a number to aim at"
MOST_OBJECTIVES = 4
PRICE = "price"
"""The metric that is made from the prices of the elements."""

_LARGEST = 1e100


class Goal(str):
    """One of `NAMED_GOALS`, or a number to come close to. It is its own text, as JSON and SQL show it."""

    __slots__ = ()

    MIN: ClassVar["Goal"]
    MAX: ClassVar["Goal"]
    MAX_ABS: ClassVar["Goal"]
    MIN_ABS: ClassVar["Goal"]

    def __new__(cls, value: Any) -> Self:
        text = str(value).strip().lower()
        if text in NAMED_GOALS:
            return super().__new__(cls, text)
        target = _number(text)
        if target is None:
            raise InputError(f'the goal must be {GOAL_CHOICES}, not "{value!s:.60}"')
        return super().__new__(cls, _written(target))

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, schema_of: Any) -> Any:
        """The OpenAPI document describes a goal in a reply as text."""
        return schema_of(str)

    @property
    def target(self) -> float | None:
        """The value to come close to, if the goal has one."""
        if self == Goal.MIN_ABS:
            return 0.0
        return None if self in NAMED_GOALS else float(self)

    @property
    def best_is(self) -> str:
        """The best value in words, such as `lowest`."""
        if self.target is not None:
            return f"nearest to {_written(self.target)}"
        return {Goal.MIN: "lowest", Goal.MAX: "highest", Goal.MAX_ABS: "largest in magnitude"}[self]

    def merit(self, values: "Floats") -> "Floats":
        """The values on a scale where more is better."""
        if self.target is not None:
            return -abs(values - self.target)
        if self == Goal.MAX_ABS:
            return abs(values)
        return -values if self == Goal.MIN else values

    def best(self, values: "Floats") -> int:
        """The position of the best value. NaN is unmeasured, and at least one value must be measured."""
        import numpy as np  # not at the top: `compsieve --help` lists the goals

        return int(np.nanargmax(self.merit(values)))


Goal.MIN, Goal.MAX, Goal.MAX_ABS, Goal.MIN_ABS = map(Goal, NAMED_GOALS)


@dataclass(frozen=True)
class Objective:
    metric: str
    goal: Goal


@dataclass(frozen=True)
class Limit:
    """The range that a metric must stay within, both ends included. An open end is infinite."""

    metric: str
    low: float
    high: float

    @classmethod
    def parse(cls, metric: str, ends: Any) -> Self:
        """From `"10:40"`, `":40"` or `(10, None)`."""
        sides = ends.split(":") if isinstance(ends, str) else ends
        typed = f"{metric}={ends}".rstrip("=")
        unreadable = InputError(f'cannot read the limit "{typed:.80}": write cost=10:40, cost=:40 or cost=10:')
        if not metric.strip() or not isinstance(sides, list | tuple) or len(sides) != 2:
            raise unreadable
        low = _end(sides[0], -math.inf)
        high = _end(sides[1], math.inf)
        if low is None or high is None or (math.isinf(low) and math.isinf(high)):
            raise unreadable
        if low > high:
            raise InputError(f'the limit "{typed}" must run from low to high')
        return cls(metric.strip(), low, high)

    @property
    def ends(self) -> list[float | None]:
        """As plain data, which `parse` reads back."""
        return [end if math.isfinite(end) else None for end in (self.low, self.high)]

    def holds(self, values: "Floats") -> "Mask":
        """Which values meet the limit. NaN does not."""
        return (values >= self.low) & (values <= self.high)

    def __str__(self) -> str:
        if math.isinf(self.low):
            return f"{self.metric} at most {self.high:g}"
        if math.isinf(self.high):
            return f"{self.metric} at least {self.low:g}"
        return f"{self.metric} from {self.low:g} to {self.high:g}"


def _end(typed: Any, open_end: float) -> float | None:
    """One end of a limit: `open_end` if it was left out, and None if it is no number."""
    return open_end if typed is None or not str(typed).strip() else _number(str(typed))


def _number(text: str) -> float | None:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return None
    return number if abs(number) <= _LARGEST else None


def _written(number: float) -> str:
    return f"{number + 0.0:.15g}"
