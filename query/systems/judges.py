"""What says how good a composition is: the literature alone, or a model of the measurements."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from compsieve.query.batches.measured import Measured, among
from compsieve.query.literature.score import LiteratureScore
from compsieve.query.surrogate.model import Surrogate
from compsieve.query.surrogate.observations import OWN, Samples
from compsieve.store.model.composition import Floats, under_columns
from compsieve.store.model.objective import Goal

_LIKELIEST, _OTHERS = 16, 32  # the compositions of a simulated library
_DRAWS = 256
_SHARED = 5  # readings


class Best(NamedTuple):
    """The best that a system is expected to hold."""

    merit: float
    """More is better."""
    value: float
    """In the metric's unit, or as a literature score."""


class Judge(Protocol):
    budget: ClassVar[int]
    """How many compositions it can judge in a second or two."""

    def merits(self, elements: tuple[str, ...], fractions: Floats) -> Floats:
        """For each composition, on a scale where more is better."""

    def best(self, elements: tuple[str, ...], fractions: Floats, merits: Floats) -> Best:
        """Of one system, given its compositions in random order and their merits."""


@dataclass(frozen=True)
class LiteratureJudge:
    literature: LiteratureScore
    budget: ClassVar[int] = 300_000

    def merits(self, elements: tuple[str, ...], fractions: Floats) -> Floats:
        return self.literature.scores(elements, fractions)

    def best(self, elements: tuple[str, ...], fractions: Floats, merits: Floats) -> Best:
        return Best(float(merits.max()), float(merits.max()))


@dataclass(frozen=True)
class ModelJudge:
    surrogate: Surrogate
    goal: Goal
    budget: ClassVar[int] = 50_000

    def merits(self, elements: tuple[str, ...], fractions: Floats) -> Floats:
        return self.goal.merit(self.surrogate.predict(self._samples(elements, fractions)).predicted)

    def best(self, elements: tuple[str, ...], fractions: Floats, merits: Floats) -> Best:
        """The median, over simulated measurements of a small library, of its best. Uncertainty counts in its favour."""
        likeliest = np.argsort(-merits, kind="stable")[:_LIKELIEST]
        library = np.union1d(likeliest, np.arange(min(_OTHERS, len(fractions))))
        values = self.surrogate.sample(self._samples(elements, fractions[library]), _DRAWS)
        best_values = values[np.arange(_DRAWS), self.goal.merit(values).argmax(axis=1)]
        best_merits = self.goal.merit(best_values)
        median = np.argsort(best_merits)[_DRAWS // 2]
        return Best(float(best_merits[median]), float(best_values[median]))

    def _samples(self, elements: tuple[str, ...], fractions: Floats) -> Samples:
        """Under the model's columns, which also hold the measured libraries' other elements."""
        columns = self.surrogate.library.elements
        return Samples(columns, under_columns(columns, elements, fractions))


def on_one_scale(measured: Sequence[Measured]) -> list[Measured]:
    """The libraries, of which only those that share samples with another keep an offset and a scale of their own.

    Without shared samples, nothing tells an offset from the difference between two systems, which is what is asked.
    """

    def overlaps(one: Measured) -> bool:
        others = (other for other in measured if other is not one)
        return any(among(one.samples, other.samples).sum() >= _SHARED for other in others)

    return [one if overlaps(one) else replace(one, source=OWN) for one in measured]
