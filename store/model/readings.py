"""Readings of one quantity: values, bounds and failed attempts, each with the sample that it is of."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .composition import Floats, Ints, Mask

Codes = NDArray[np.int8]
Texts = NDArray[np.object_]


class Kind(IntEnum):
    VALUE = 0
    BELOW = 1
    """The true value is below the number, as in `<1E-9`."""
    ABOVE = 2
    FAILED = 3
    NOTE = 4
    """A joined cell that is no measurement, such as a remark or a coordinate."""


BOUND_SIGNS: dict[int, str] = {Kind.BELOW: "<", Kind.ABOVE: ">"}


class Cell(NamedTuple):
    """One reading. A failure has the value NaN, and a reading without an error the error NaN."""

    kind: int
    value: float
    error: float = np.nan
    conditions: str = ""


@dataclass(frozen=True, eq=False)
class Readings:
    """Each array has one item for each reading."""

    samples: Ints
    kinds: Codes
    values: Floats
    errors: Floats
    conditions: Texts
    """Such as `T=77 K, pH=7`, or empty."""

    def __len__(self) -> int:
        return len(self.samples)

    @staticmethod
    def plain(samples: Ints, values: Floats, kind: Kind = Kind.VALUE) -> "Readings":
        """Readings of one kind, without errors or conditions."""
        count = len(samples)
        return Readings(samples, np.full(count, kind, np.int8), values, np.full(count, np.nan), texts("", count))

    @staticmethod
    def of_column(values: Floats) -> "Readings":
        """A reading for each cell that is not NaN, with the cell's position as its sample."""
        filled = np.flatnonzero(~np.isnan(values))
        return Readings.plain(filled, values[filled])

    @staticmethod
    def empty() -> "Readings":
        return Readings.of_cells([], [])

    @staticmethod
    def of_cells(samples: Sequence[int], cells: Sequence[Cell]) -> "Readings":
        return Readings(
            samples=np.array(samples, np.int64),
            kinds=np.array([cell.kind for cell in cells], np.int8),
            values=np.array([cell.value for cell in cells], np.float64),
            errors=np.array([cell.error for cell in cells], np.float64),
            conditions=np.array([cell.conditions for cell in cells], object),
        )

    @classmethod
    def concatenated(cls, parts: Sequence[Self]) -> Self:
        """At least one part, end to end."""
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def take(self, which: Ints | Mask) -> Self:
        if which.dtype == np.bool_ and which.all():
            return self
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def moved(self, places: Ints) -> Self:
        """The readings with `places[sample]` as their samples. Those whose place is negative are left out."""
        samples = places[self.samples]
        return replace(self, samples=samples).take(samples >= 0)

    def cells(self) -> list[Cell]:
        return list(map(Cell, self.kinds.tolist(), self.values.tolist(), self.errors.tolist(), self.conditions))

    def means(self, size: int) -> Floats:
        """The mean of each sample's values, or NaN where it has none. Bounds and failures give no value."""
        is_value = self.kinds == Kind.VALUE
        samples, values = self.samples[is_value], self.values[is_value]
        counts = np.bincount(samples, minlength=size)
        if counts.max(initial=0) > 1:  # summed by size, so that the order of the files changes no digit
            order = np.argsort(values)
            samples, values = samples[order], values[order]
        return np.bincount(samples, values, size) / np.where(counts, counts, np.nan)

    def bounds_without_value(self, values: Floats) -> Self:
        """The bounds of the samples that have NaN among these values, of which there is one for each sample."""
        return self.take(np.isin(self.kinds, [Kind.BELOW, Kind.ABOVE]) & np.isnan(values)[self.samples])

    def possible_values(self, size: int) -> tuple[Floats, Floats]:
        """The least and the most that each sample's value can be: its mean or, with only bounds, what those allow."""
        means = self.means(size)
        above, below = (self.take(self.kinds == kind) for kind in (Kind.ABOVE, Kind.BELOW))
        least, most = np.full(size, -np.inf), np.full(size, np.inf)
        np.maximum.at(least, above.samples, above.values)
        np.minimum.at(most, below.samples, below.values)
        has_only_bounds = np.isnan(means) & (np.isfinite(least) | np.isfinite(most))
        return np.where(has_only_bounds, least, means), np.where(has_only_bounds, most, means)

    def failed(self, size: int) -> Mask:
        """The samples that have nothing but failures."""
        marked = np.zeros(size, bool)
        is_failure = self.kinds == Kind.FAILED
        marked[self.samples[is_failure]] = True
        marked[self.samples[~is_failure]] = False
        return marked

    def is_one_value_each(self) -> bool:
        """Whether a column of values and a column of failure marks would say all that these readings do."""
        has_bounds = np.isin(self.kinds, [Kind.BELOW, Kind.ABOVE]).any()
        has_repeats = np.bincount(self.samples).max(initial=0) > 1
        return not (has_bounds or has_repeats or self.conditions.any() or np.isfinite(self.errors).any())


def texts(text: str, count: int) -> Texts:
    """An array that holds one text many times, at the cost of a pointer each."""
    array = np.empty(count, object)
    array.fill(text)
    return array
