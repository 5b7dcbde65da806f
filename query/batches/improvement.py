"""How much a reading would improve on the best so far, for any goal."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.query.surrogate.model import Fitted, Merit
from compsieve.store.model.composition import Floats, Vectors

_SCORES = np.linspace(-12, 12, 4801)
_STEP = _SCORES[1] - _SCORES[0]
_HOPES = np.array([-1.5, -0.75, 0.0, 0.75, 1.5])  # errors, in their units, that a candidate may hope for


@dataclass(frozen=True, eq=False)
class Utility:
    """The worth of each score: minus the length of the scale on which the goal is met better.

    For `max` that is the score itself and for `min` its negative, so a resistance gains as much from 100 to 10 as from
    10 to 1. For a target it is the distance from there. Nothing is gained beyond a natural limit.
    """

    worths: Vectors

    @classmethod
    def of(cls, fitted: Fitted, merit: Merit) -> Self:
        merits = merit(fitted.scale.values(_SCORES))
        better = len(merits) - np.searchsorted(np.sort(merits), merits, side="right")
        return cls((-_STEP * better).astype(np.float32))

    def __call__(self, scores: Floats) -> Vectors:
        places = np.clip(np.rint((scores - _SCORES[0]) / _STEP), 0, len(_SCORES) - 1)
        return self.worths[places.astype(np.int64)]

    def hoped(self, centres: Floats, units: Floats) -> Vectors:
        """The worth of a lucky reading, by which candidates are shortlisted."""
        return self(centres + _HOPES[:, None] * units).max(axis=0)
