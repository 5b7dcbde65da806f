"""A source's compositions, row for row, as a sparse matrix. A million formulas of eighty elements take 50 MB."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from .composition import SYMBOLS, Floats, Ints, Mask, formula
from .library import Library

ELEMENTS = tuple(sorted(SYMBOLS))
"""The matrix's columns. Sums run in this order, so a source's order of elements changes no digit."""


@dataclass(frozen=True, eq=False)
class Mixtures:
    fractions: csr_array
    """Rows × `ELEMENTS`. A row with no composition has no entry."""
    columns: Mapping[str, pa.ChunkedArray] = field(default_factory=dict)
    """The source's other columns."""
    id_column: str | None = None
    formula_column: str | None = None
    reasons: Mapping[int, str] = field(default_factory=dict)
    """By position, why a row has no composition, where that is known."""
    is_grid: bool = False
    """Whether compsieve made the rows, so that no file of the user's says what they are."""

    @classmethod
    def of(cls, library: Library) -> Self:
        """A library's samples, with an empty row in place of each that was left out of it."""
        fractions = sparse(library.elements, library.fractions)
        return cls(fractions, library.columns, library.id_column, library.formula_column).at_rows(library.rows)

    def __len__(self) -> int:
        return int(self.fractions.shape[0])

    @property
    def elements(self) -> list[str]:
        """Those that some row holds."""
        return [ELEMENTS[column] for column in np.flatnonzero(np.bincount(self.fractions.indices))]

    @property
    def has_composition(self) -> Mask:
        return np.diff(self.fractions.indptr) > 0

    def composition(self, position: int) -> dict[str, float]:
        terms = slice(*self.fractions.indptr[position : position + 2])
        elements = [ELEMENTS[column] for column in self.fractions.indices[terms]]
        return dict(zip(elements, self.fractions.data[terms].tolist(), strict=True))

    def written(self, position: int) -> str:
        """A row as its source spells it, or else as a formula."""
        header = self.formula_column or self.id_column
        cell = self.columns[header][position].as_py() if header else None
        return formula(self.composition(position)) if cell is None else str(cell)

    def take(self, positions: Ints) -> Self:
        columns = {header: column.take(positions) for header, column in self.columns.items()}
        return replace(self, fractions=self.fractions[positions], columns=columns, reasons={})

    def at_rows(self, rows: Ints, count: int = 0) -> Self:
        """These compositions at ascending 1-based rows, with empty rows between them and after them up to `count`."""
        count = max(count, int(rows.max(initial=0)))
        if count == len(self):
            return self
        sizes = np.zeros(count + 1, np.int64)
        sizes[rows] = np.diff(self.fractions.indptr)
        places = np.full(count, -1)
        places[rows - 1] = np.arange(len(rows))
        fractions = csr_array((self.fractions.data, self.fractions.indices, sizes.cumsum()), (count, len(ELEMENTS)))
        order = pa.array(places, mask=places < 0)
        return replace(
            self,
            fractions=fractions,
            columns={header: column.take(order) for header, column in self.columns.items()},
            reasons={int(rows[position]) - 1: reason for position, reason in self.reasons.items()},
        )

    def library(self) -> Library:
        elements = self.elements
        fractions = self.fractions[:, [ELEMENTS.index(element) for element in elements]].toarray()
        return Library("the source", tuple(elements), fractions, np.arange(1, len(self) + 1), self.columns)


def sparse(elements: Sequence[str], fractions: Floats) -> csr_array:
    """Samples × elements as rows of `Mixtures`."""
    places, samples = np.nonzero(fractions.T > 0)
    columns = np.array([ELEMENTS.index(element) for element in elements], np.int32)[places]
    entries = (fractions[samples, places], (samples.astype(np.int32), columns))
    return csr_array(entries, (len(fractions), len(ELEMENTS)))
