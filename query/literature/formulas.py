"""The formulas that a topic's papers name, and how close a composition comes to one of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Vectors

MOST_FORMULAS = 256
BANDWIDTH = 0.02  # a formula's score falls by 1 when the overlap Σ √(x·y) with it falls by this much
PRIOR_PAPERS = 0.1
# The power of the expected number of papers that is divided out. At 1 a formula that one paper names would be as good
# as one that a field has settled on; at 0 every substrate would be.
SPECIFICITY = 0.5

_NEGLIGIBLE = 15  # exp(-15) is lost in a score's rounding


@dataclass(frozen=True, eq=False)
class NamedFormulas:
    roots: Vectors
    """√fractions, formulas × elements."""
    peaks: Vectors
    """The score of each formula itself."""

    @classmethod
    def of(cls, roots: Vectors, seen: Floats, overall: Floats) -> Self:
        """From each formula's count in the topic and in all papers. Near neighbours pool theirs."""
        expected = overall * seen.sum() / max(overall.sum(), 1)
        best = np.argsort(-_peak_scores(seen, expected), kind="stable")[:MOST_FORMULAS]
        nearness = np.exp(np.maximum((roots[best] @ roots.T - 1) / BANDWIDTH, -30))
        peaks = _peak_scores(nearness @ seen.astype(np.float32), nearness @ expected.astype(np.float32))
        return cls(roots[best], peaks.astype(np.float32))

    def among(self, same: Floats) -> Self:
        """In the columns of other elements, given as those × the index's, without the formulas that lie far off."""
        roots = self.roots @ same.T.astype(np.float32)
        best_overlaps = np.linalg.norm(roots, axis=1)
        is_near = (self.peaks > 0) & (best_overlaps > 1 - BANDWIDTH * (self.peaks + _NEGLIGIBLE))
        return replace(self, roots=roots[is_near], peaks=self.peaks[is_near])

    def scores(self, roots: Floats) -> Floats:
        """For compositions as √fractions: 0 far from every formula, and the formula's peak at one."""
        if not len(self.peaks):
            return np.zeros(len(roots))
        logarithms = self.roots @ roots.T.astype(np.float32)
        logarithms += (BANDWIDTH * np.log(np.expm1(self.peaks)) - 1)[:, None]
        return np.log1p(np.exp(logarithms.max(axis=0).astype(np.float64) / BANDWIDTH))


def _peak_scores(seen: Floats, expected: Floats) -> Floats:
    return np.log1p(seen / PRIOR_PAPERS) - SPECIFICITY * np.log1p(expected / PRIOR_PAPERS)
