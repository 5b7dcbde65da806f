"""Statistics of the vectors of a composition's elements, weighted by the atomic fractions.

They are taken in float64 over each composition's own elements, so a row never depends on the rows beside it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from compsieve.store.model.composition import Floats, Ints, Vectors
from compsieve.store.model.method import Statistic

_CELLS = 1 << 16  # at a time, so that the working arrays stay in the processor's cache


@dataclass(frozen=True, eq=False)
class _Terms:
    """Compositions that all have the same number of elements."""

    weights: Floats
    """Elements × compositions."""
    values: Floats
    """Elements × compositions × dimensions."""

    @cached_property
    def mean(self) -> Floats:
        return self._weighted(self.values)

    @cached_property
    def variance(self) -> Floats:
        return self._weighted(np.square(self.values - self.mean))

    def statistic(self, statistic: Statistic) -> Floats:
        match statistic:
            case Statistic.MEAN:
                return self.mean
            case Statistic.VARIANCE:
                return self.variance
            case Statistic.STD:
                return np.sqrt(self.variance / self._pairs()[:, None])
            case Statistic.MIN:
                return self.values.min(axis=0)
            case Statistic.MAX:
                return self.values.max(axis=0)
            case Statistic.RANGE:
                return np.ptp(self.values, axis=0)
            case Statistic.AVG_DEV:
                return self._weighted(np.abs(self.values - self.mean))
            case Statistic.MODE:
                is_most = np.isclose(self.weights, self.weights.max(axis=0), atol=0)
                return np.where(is_most[:, :, None], self.values, np.inf).min(axis=0)

    def _weighted(self, values: Floats) -> Floats:
        return np.einsum("ec,ecd->cd", self.weights, values)

    def _pairs(self) -> Floats:
        """1 − Σx², as the sum over pairs of elements, which keeps its digits for a trace. It is 1 for a pure one."""
        pairs = 2 * np.einsum("ec,ec->c", self.weights[1:], np.cumsum(self.weights[:-1], axis=0))
        return np.where(pairs > 0, pairs, 1)


def pool(fractions: csr_array, element_vectors: Floats, statistics: Sequence[Statistic], out: Vectors) -> None:
    """Write the statistics side by side into `out`. `element_vectors` has a row for each column of `fractions`."""
    dimensions = element_vectors.shape[1]
    for rows, terms in _by_size(fractions, element_vectors):
        for place, statistic in enumerate(statistics):
            out[rows, place * dimensions : (place + 1) * dimensions] = terms.statistic(statistic)


def unit_mean(fractions: csr_array, element_vectors: Floats, out: Vectors) -> None:
    """Write each composition's mean, scaled to length one, into `out`: the papers' vector of a composition."""
    mean = fractions @ element_vectors
    with np.errstate(invalid="ignore"):
        np.divide(mean, np.sqrt(np.einsum("cd,cd->c", mean, mean))[:, None], out=out, casting="same_kind")


def _by_size(fractions: csr_array, element_vectors: Floats) -> Iterator[tuple[Ints, _Terms]]:
    """The rows that have a composition, in small groups with the same number of elements."""
    sizes = np.diff(fractions.indptr)
    for size in np.unique(sizes[sizes > 0]).tolist():
        of_size = np.flatnonzero(sizes == size)
        step = max(1, _CELLS // (size * element_vectors.shape[1]))
        for start in range(0, len(of_size), step):
            rows = of_size[start : start + step]
            entries = fractions.indptr[rows] + np.arange(size)[:, None]
            yield rows, _Terms(fractions.data[entries], element_vectors[fractions.indices[entries]])
