"""Which measurement matters, and which of its values is best."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .composition import Floats


class Goal(StrEnum):
    MIN = "min"
    MAX = "max"
    MAX_ABS = "max-abs"

    def merit(self, values: "Floats") -> "Floats":
        """The values on a scale where more is better."""
        if self is Goal.MAX_ABS:
            return abs(values)
        return -values if self is Goal.MIN else values

    def best(self, values: "Floats") -> int:
        """The position of the best value. NaN is unmeasured, and at least one value must be measured."""
        import numpy as np  # not at the top: `compsieve --help` lists the goals

        return int(np.nanargmax(self.merit(values)))


@dataclass(frozen=True)
class Objective:
    metric: str
    goal: Goal
