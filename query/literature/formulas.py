"""The formulas that a topic's papers name, and how close a composition comes to one of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Vectors

MOST_FORMULAS = 256
REACH = 0.02  # a formula's score falls by 1 when the overlap Σ √(x·y) with it falls by this much
PRIOR_PAPERS = 0.1
# The power of the expected number of papers that is divided out. At 1 a formula that one paper names would be as good
# as one that a field has settled on; at 0 every substrate would be.
SPECIFICITY = 0.5

_NEGLIGIBLE = 15  # exp(-15) is lost in a score's rounding


@dataclass(frozen=True, eq=False)
class NamedFormulas:
    roots: Vectors
    """√fractions, formulas × elements."""
    heights: Vectors
    """The score of each formula itself."""

    @classmethod
    def of(cls, roots: Vectors, seen: Floats, overall: Floats) -> Self:
        """From each of the index's formulas' votes in the topic and in all papers. Near neighbours pool theirs."""
        expected = overall * seen.sum() / max(overall.sum(), 1)
        best = np.argsort(-_heights(seen, expected), kind="stable")[:MOST_FORMULAS]
        nearness = np.exp(np.maximum((roots[best] @ roots.T - 1) / REACH, -30))
        heights = _heights(nearness @ seen.astype(np.float32), nearness @ expected.astype(np.float32))
        return cls(roots[best], heights.astype(np.float32))

    def among(self, same: Floats) -> Self:
        """In the columns of other elements, given as those × the index's, without the formulas out of their reach."""
        roots = self.roots @ same.T.astype(np.float32)
        reachable = (self.heights > 0) & (np.linalg.norm(roots, axis=1) > 1 - REACH * (self.heights + _NEGLIGIBLE))
        return replace(self, roots=roots[reachable], heights=self.heights[reachable])

    def scores(self, roots: Floats) -> Floats:
        """For compositions as √fractions: 0 far from every formula, and the formula's height at one."""
        if not len(self.heights):
            return np.zeros(len(roots))
        logarithms = self.roots @ roots.T.astype(np.float32)
        logarithms += (REACH * np.log(np.expm1(self.heights)) - 1)[:, None]
        return np.log1p(np.exp(logarithms.max(axis=0).astype(np.float64) / REACH))


def _heights(seen: Floats, expected: Floats) -> Floats:
    return np.log1p(seen / PRIOR_PAPERS) - SPECIFICITY * np.log1p(expected / PRIOR_PAPERS)
