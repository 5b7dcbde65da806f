"""Where the candidates crowd. People list many variants of what they think promising, and few of the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats

_NEAR = 0.02  # the share of all pairs that count as neighbours
_EVEN, _UNEVEN = 0.4, 0.65
"""Deviations of the log density: up to the first comes from the geometry of a wafer or a grid alone."""
_MOST = 768
_BLOCK = 256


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
        roots = np.sqrt(sample[:_MOST])
        squares = _squared_distances(roots, roots)[np.triu_indices(len(roots), 1)]
        if len(squares) * _NEAR < len(roots) / 2:  # too few for most to have a neighbour
            return cls(roots, 1.0, 0.0)
        width = max(float(np.quantile(squares, _NEAR)), 1e-8)
        unevenness = cls(roots, width, 0.0).scores(sample[:_MOST]).std()
        return cls(roots, width, float(np.clip((unevenness - _EVEN) / (_UNEVEN - _EVEN), 0, 1)))

    def scores(self, fractions: Floats) -> Floats:
        """For each composition, the logarithm of 1 + its neighbours in the sample."""
        scores = np.empty(len(fractions))
        for start in range(0, len(fractions), _BLOCK):
            squares = _squared_distances(np.sqrt(fractions[start : start + _BLOCK]), self.roots)
            nearness = np.exp(squares / -self.squared_width, where=squares > 1e-10, out=np.zeros_like(squares))
            scores[start : start + _BLOCK] = np.log1p(nearness.sum(axis=1))
        return scores


def _squared_distances(left: Floats, right: Floats) -> Floats:
    return np.sum(left**2, axis=1)[:, None] + np.sum(right**2, axis=1) - 2 * left @ right.T
