"""A library: candidate compositions with whatever else their source says about them."""

import hashlib
import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, takewhile
from typing import Self

import numpy as np
import pyarrow as pa

from .composition import Floats, Ints, Mask, under_columns
from .measurements import Measurements
from .readings import Readings

FAINT = "faint signal"
"""The text column that marks the samples whose composition is an instrument's noise."""


@dataclass(frozen=True, eq=False)
class Library:
    """Samples in source order. Every array and column has one entry for each sample."""

    name: str
    elements: tuple[str, ...]
    """In the source's order."""
    fractions: Floats
    """Samples × elements, already normalised."""
    rows: Ints
    """Ascending 1-based positions among the source's data rows. Rows that were set aside leave gaps."""
    columns: Mapping[str, pa.ChunkedArray] = field(default_factory=dict)
    """Every other column under the user's header, as float64 or string. An empty cell is null, never NaN.

    A metric's column shows the mean of each sample's current readings.
    """
    metrics: tuple[str, ...] = ()
    """The float64 columns that are measurements, as opposed to ids and coordinates."""
    units: Mapping[str, str] = field(default_factory=dict)
    id_column: str | None = None
    position: tuple[str, str] | None = None
    """The columns that hold x and y on the wafer."""
    formula_column: str | None = None
    """The column that the compositions were read from, in the user's own spelling."""
    process: tuple[str, ...] = ()
    """The columns, of numbers or of text, that say how a sample is made or tested. They are no metrics."""
    measurements: Measurements | None = None
    """The ledger that the metrics' columns are derived from. None while they hold just what was typed into them."""
    serials: Ints | None = None
    """The numbers under which the ledger knows the samples, unless those are their rows."""
    source: "Library | None" = None
    """With a ledger: the library as its own file has it."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_joins(self) -> bool:
        return self.measurements is not None and self.measurements.has_joins

    @property
    def serial_numbers(self) -> Ints:
        return self.rows if self.serials is None else self.serials

    @property
    def as_in_file(self) -> "Library":
        """The library as its own file has it, without what was joined."""
        return self if self.source is None else self.source

    def rows_of_serials(self, serials: Ints | list[int]) -> Ints:
        """The ascending rows of the samples with these serial numbers, each once."""
        return np.unique(self.rows[self.positions_of_serials[serials]])

    def fractions_under(self, elements: Sequence[str]) -> Floats:
        """The fractions under other columns, with zeros for the elements that the library lacks."""
        return under_columns(elements, self.elements, self.fractions)

    @cached_property
    def positions_of_serials(self) -> Ints:
        """At each serial number, its sample's position here, or -1."""
        in_ledger = self.measurements.entries.samples.max(initial=0) if self.measurements else 0
        positions = np.full(max(in_ledger, self.serial_numbers.max(initial=0)) + 1, -1)
        positions[self.serial_numbers] = np.arange(len(self))
        return positions

    def values(self, column: str) -> Floats:
        """A numeric column, with NaN where nothing was measured."""
        return self.columns[column].to_numpy()

    def readings(self, metric: str) -> Readings:
        """A metric's current readings, one by one. Their samples are 0-based positions in this library."""
        if self.measurements is None or metric not in self.measurements.current:
            return Readings.of_column(self.values(metric))
        return self.measurements.current[metric].readings.moved(self.positions_of_serials)

    def marked(self, column: str) -> Mask:
        """The samples that a column of marks, which need not exist, marks as failed or faint."""
        if column not in self.columns:
            return np.zeros(len(self), bool)
        return np.isin(self.columns[column].cast(pa.string()).fill_null("").to_numpy(), ["failed", "faint"])

    def label(self, position: int, with_row: bool = True) -> str:
        """A sample as a message names it: `row 14`, `row 14, PbTe`, `row 14, id A14`, or `row 14, anneal_C 300`."""
        parts = [f"row {self.rows[position]}"] if with_row else []
        if self.formula_column and not self.id_column:
            parts.append(str(self.columns[self.formula_column][position].as_py()))
        for header in filter(None, (self.id_column, *self.process)):
            cell = self.columns[header][position].as_py()
            if cell not in (None, ""):
                parts.append(f"{header} {cell:.10g}" if isinstance(cell, float) else f"{header} {cell}")
        return ", ".join(parts)

    def take(self, which: Ints | Mask) -> Self:
        """The samples at these 0-based positions, or under this mask, with their row numbers kept."""
        positions = np.flatnonzero(which) if which.dtype == np.bool_ else which
        return replace(
            self,
            fractions=self.fractions[positions],
            rows=self.rows[positions],
            columns={name: column.take(positions) for name, column in self.columns.items()},
            serials=None if self.serials is None else self.serials[positions],
            source=None if self.source is None else self.source.take(positions),
        )

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the data and the current readings, whatever their name, file format or history."""
        layout = [self.elements, list(self.columns), self.metrics, dict(self.units), self.id_column, self.position]
        digest = hashlib.sha256(json.dumps([*layout, *self.process], sort_keys=True).encode())
        digest.update(np.ascontiguousarray(self.rows).data)
        digest.update(np.ascontiguousarray(self.fractions.T).data)
        for column in self.columns.values():
            for part in _canonical_bytes(column):
                digest.update(part)
        for metric in self.metrics if self.measurements else ():
            readings = self.readings(metric)
            if not readings.is_one_value_each():
                readings = readings.take(np.lexsort(np.stack((readings.values, readings.kinds, readings.samples))))
                for array in (readings.samples, readings.kinds, readings.values, readings.errors):
                    digest.update(array.data)
                digest.update("\n".join(readings.conditions).encode())
        return digest.hexdigest()


def failure_name(metric: str) -> str:
    """The text column that marks the samples whose measurement failed."""
    return f"{metric} failed"


def bound_name(metric: str) -> str:
    """The text column of a written table that has the bound of each sample without a value."""
    return f"{metric} bound"


def repeat_name(metric: str, number: int) -> str:
    """The header under which a file may list a metric's further readings."""
    return f"{metric} repeat {number}"


def repeat_columns(metric: str, headers: Container[str]) -> list[str]:
    """The headers of a metric's repeats, from the first up to the first that is missing."""
    return list(takewhile(headers.__contains__, (repeat_name(metric, number) for number in count(1))))


def replicate_columns(metric: str, columns: Mapping[str, pa.ChunkedArray]) -> list[str]:
    """The metric's own column, and those of its repeats."""
    return [metric, *(name for name in repeat_columns(metric, columns) if pa.types.is_floating(columns[name].type))]


def _canonical_bytes(column: pa.ChunkedArray) -> list[memoryview]:
    """Bytes that depend on a column's values alone, not on how Arrow happened to chunk or pad them."""
    if pa.types.is_floating(column.type):
        return [np.ascontiguousarray(column.to_numpy()).data]
    text = column.cast(pa.large_string()).fill_null("").combine_chunks()
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int64)[text.offset : text.offset + len(text) + 1]
    return [np.diff(ends).data, memoryview(data)[ends[0] : ends[-1]]]
