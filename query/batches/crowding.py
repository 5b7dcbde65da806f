"""Where the candidates crowd. People list many variants of what they think promising, and few of the rest."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.query.literature.score import LiteratureScore
from compsieve.store.model.composition import Floats

_NEAR = 0.02  # the share of all pairs that count as neighbours
_EVEN, _UNEVEN = 0.48, 0.7
"""Deviations of the log density: up to the first comes from the geometry of a wafer or a grid alone."""
_OFF_TOPIC, _ON_TOPIC = -0.1, 0.1
"""The crowds' mean literature score up to which they count for nothing, and from which they count in full."""
_JUDGED = 256  # compositions on which that mean is taken
_MOST = 768
_BLOCK = 64  # rows whose distances fit in a processor's cache


@dataclass(frozen=True, eq=False)
class Crowding:
    roots: Floats
    """The square roots of the fractions of a fair sample of the library."""
    squared_width: float
    strength: float
    """From 0, for a library that is spread as evenly as a design would be, to 1."""

    @classmethod
    def of(cls, sample: Floats) -> Self:
        """From the fractions of distinct compositions in shuffled order."""
        fractions = sample[:_MOST]
        roots = np.sqrt(fractions)
        if _NEAR * len(roots) < 1:  # too few for most to have a neighbour
            return cls(roots, 1.0, 0.0)
        # Roots stretch the edges of an even grid, and plain fractions squeeze a wafer's. Real crowds show in both.
        unevenness = min(_log_densities(places, places, _squared_width(places)).std() for places in (roots, fractions))
        return cls(roots, _squared_width(roots), float(np.clip((unevenness - _EVEN) / (_UNEVEN - _EVEN), 0, 1)))

    def for_purpose(self, literature: LiteratureScore | None, elements: tuple[str, ...]) -> Self:
        """Weakened if the papers on the purpose pass the crowded compositions by: those were listed for another."""
        if literature is None or not self.strength:
            return self
        fractions = self.roots[:_JUDGED] ** 2
        mean_score = np.average(literature.scores(elements, fractions), weights=np.exp(self.scores(fractions)))
        off_topic = literature.confidence * np.interp(mean_score, (_OFF_TOPIC, _ON_TOPIC), (1, 0))
        return replace(self, strength=float(self.strength * (1 - off_topic)))

    def scores(self, fractions: Floats) -> Floats:
        """For each composition, the logarithm of 1 + its neighbours in the sample."""
        return _log_densities(np.sqrt(fractions), self.roots, self.squared_width)


def _squared_width(places: Floats) -> float:
    squares = _squared_distances(places, places)[np.triu_indices(len(places), 1)]
    return max(float(np.quantile(squares, _NEAR)), 1e-8)


def _log_densities(places: Floats, sample: Floats, squared_width: float) -> Floats:
    # With two more columns, one product gives minus the squared distances in widths.
    left = np.column_stack([places, np.sum(places**2, axis=1), np.ones(len(places))])
    right = np.vstack([2 * sample.T, -np.ones(len(sample)), -np.sum(sample**2, axis=1)]) / squared_width
    densities = np.empty(len(places))
    for start in range(0, len(places), _BLOCK):
        exponents = (left[start : start + _BLOCK] @ right).astype(np.float32)
        nearness = np.exp(exponents)
        nearness[exponents > -1e-10 / squared_width] = 0  # a composition is not its own neighbour
        densities[start : start + _BLOCK] = nearness.sum(axis=1)
    return np.log1p(densities)


def _squared_distances(left: Floats, right: Floats) -> Floats:
    return np.sum(left**2, axis=1)[:, None] + np.sum(right**2, axis=1) - 2 * left @ right.T
