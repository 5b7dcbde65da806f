"""What the model is given: samples, and the readings that were taken of them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from compsieve.query.composition_keys import keys
from compsieve.query.process import Variable
from compsieve.store.model.composition import Floats, Ints, Mask

OWN = 0
"""The source of the readings of the library itself. Other libraries are numbered from 1."""


class Bound(IntEnum):
    """Where the true value lies from the number that was written down."""

    BELOW = -1
    EXACT = 0
    ABOVE = 1


@dataclass(frozen=True, eq=False)
class Samples:
    """Compositions, with the conditions under which they are made. All that meet in one model have the same columns."""

    elements: tuple[str, ...]
    fractions: Floats
    """Samples × elements."""
    numbers: Floats | None = None
    """Samples × numeric process variables, in any unit. NaN where one is not known."""
    categories: Ints | None = None
    """Samples × categorical process variables, as codes from 0."""
    variables: tuple[Variable, ...] = ()
    """How a library's columns become those numbers and codes."""

    def __len__(self) -> int:
        return len(self.fractions)

    def take(self, rows: Ints | Mask | slice) -> Self:
        numbers = None if self.numbers is None else self.numbers[rows]
        categories = None if self.categories is None else self.categories[rows]
        return replace(self, fractions=self.fractions[rows], numbers=numbers, categories=categories)

    def followed_by(self, others: Self) -> Self:
        numbers, categories = self.numbers, self.categories
        if numbers is not None and others.numbers is not None:
            numbers = np.vstack([numbers, others.numbers])
        if categories is not None and others.categories is not None:
            categories = np.vstack([categories, others.categories])
        fractions = np.vstack([self.fractions, others.fractions])
        return replace(self, fractions=fractions, numbers=numbers, categories=categories)

    def holding(self, elements: Collection[str]) -> Mask:
        """The samples that hold any of these elements."""
        return np.asarray(self.fractions[:, np.isin(self.elements, list(elements))].any(axis=1))

    def keys(self) -> NDArray[np.uint64]:
        """A hash of each sample, which replicates share. Sorting by it gives an order that owes nothing to a file's."""
        hashes = keys(self.elements, self.fractions)
        for conditions in (self.numbers, self.categories):
            for column in () if conditions is None else conditions.T:
                bits = (column + 0.0).astype(np.float32).view(np.uint32)
                hashes = (hashes ^ (hashes >> np.uint64(31)) ^ bits) * np.uint64(0x94D049BB133111EB)
        return hashes

    def distinct(self, most: int | None = None) -> Self:
        """Each sample once, in the order of the keys, so that the first `most` are a fair sample."""
        return self.take(np.unique(self.keys(), return_index=True)[1][:most])


@dataclass(frozen=True, eq=False)
class Observations:
    """A row for each reading of one metric. A sample that was measured three times has three rows."""

    samples: Samples
    values: Floats
    """Finite, and in the metric's unit."""
    bounds: Ints
    """A `Bound` for each."""
    errors: Floats
    """Stated standard deviations. NaN or 0 where none is stated."""
    sources: Ints
    """The library that each reading comes from: `OWN`, or the number of another."""
    specimens: Ints
    """A number for each, which the repeats on one sample share. Two samples may have the same composition."""

    @classmethod
    def of(
        cls,
        samples: Samples,
        values: Floats,
        bounds: Ints | None = None,
        errors: Floats | None = None,
        sources: Ints | None = None,
        specimens: Ints | None = None,
    ) -> Self:
        """Readings that are exact, have no stated error, are the library's own and no repeats, unless said so."""
        count = len(samples)
        return cls(
            samples,
            np.asarray(values, dtype=np.float64),
            np.full(count, Bound.EXACT) if bounds is None else bounds,
            np.zeros(count) if errors is None else errors,
            np.full(count, OWN) if sources is None else sources,
            np.arange(count) if specimens is None else specimens,
        )

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Mask) -> Self:
        columns = (self.values, self.bounds, self.errors, self.sources, self.specimens)
        return type(self)(self.samples.take(rows), *(column[rows] for column in columns))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Replicates:
    """Readings gathered by sample, with the samples in the order of their keys."""

    samples: Samples
    sample_of: Ints
    """For each reading, the position of its sample."""
    first_readings: Ints
    counts: Ints

    @classmethod
    def of(cls, samples: Samples) -> Self:
        _, first, sample_of, counts = np.unique(
            samples.keys(), return_index=True, return_inverse=True, return_counts=True
        )
        return cls(samples.take(first), sample_of, first, counts)

    def medians(self, values: Floats) -> Floats:
        ordered = self._ordered(values)
        starts = np.cumsum(self.counts) - self.counts
        return (ordered[starts + (self.counts - 1) // 2] + ordered[starts + self.counts // 2]) / 2

    def means(self, values: Floats | Ints | Mask) -> Floats:
        starts = np.cumsum(self.counts) - self.counts
        return np.add.reduceat(self._ordered(values.astype(np.float64)), starts) / self.counts

    def _ordered(self, values: Floats) -> Floats:
        """By sample and then by size, so that sums do not depend on the order of the readings."""
        return values[np.lexsort((values, self.sample_of))]
