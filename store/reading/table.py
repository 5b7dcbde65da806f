"""A source's cells as typed columns, whatever the format that they came in."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.wording import shorten

from . import cells
from .arrays import among, blank, compute, first_cells, is_text, keep, lengths, to_floats
from .columns.headers import split_unit
from .options import LeftOut
from .qualifiers import Bounds, Qualifiers, split_qualifiers

LARGEST_AMOUNT = 1e300


@dataclass
class Table:
    """Data rows under distinct headers. Columns are float64 or string, and an empty cell is null."""

    label: str
    """The file, as messages name it."""
    columns: dict[str, pa.ChunkedArray]
    rows: Ints
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """The text above and below the table."""
    decimal_marks: frozenset[str] = frozenset()
    """The decimal marks that the file is known to use."""
    whole: float | None = None
    """100 or 1, once it is known what the listed elements and a balance make together."""
    gap_tolerance: float | None = None
    """Once it is known: how far from a whole a row may sum, as a share of it, for its empty cells to count as zero."""
    index: str | None = None
    """The column that was a DataFrame's index."""
    leftover_index: str | None = None
    """The column of an unnamed index of whole numbers: the rows' places before the frame was filtered or sorted."""
    sheet: str | None = None
    failed: dict[str, Mask] = field(default_factory=dict)
    """For columns of numbers, the cells that said `failed` instead."""
    bounds: dict[str, Bounds] = field(default_factory=dict)
    """For columns of numbers with cells such as `<1E-9`: -1 where the true value is below, 1 where above, else 0."""
    errors: dict[str, Floats] = field(default_factory=dict)
    """For columns of numbers with cells such as `410 ± 12`: the error, or NaN where none is given."""
    elements: tuple[str, ...] = ()
    """The columns that are known to be elements, as the keys of dicts are."""
    faults: dict[int, str] = field(default_factory=dict)
    """For the number of each row that was a dict among formulas but is no composition, why."""
    short_rows: str | None = None
    """Once it is known: a sentence on the rows whose amounts sum to far less than the others'."""
    left_out: list[LeftOut] = field(default_factory=list)
    """The rows that were taken out, since they are no samples."""
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        self.warnings.append(f"{self.label}: {message}")

    def cell(self, header: str, position: int) -> str:
        """Where a cell is, for a message."""
        return f'{self.label}, row {self.rows[position]}, column "{shorten(header)}"'

    def stray(self, header: str) -> str | None:
        """A sentence on the first cell that keeps a text column from being numbers."""
        found = np.flatnonzero(cells.strays(bare_numbers(self, header).cells))
        if not len(found):
            return None
        return f'{self.cell(header, found[0])}: "{shorten(self.columns[header][found[0]].as_py())}" is not a number'

    def numbers(self, header: str) -> Floats:
        """A column's numbers, with NaN where a cell holds none."""
        column = self.columns[header]
        if not is_text(column):
            return to_floats(column)
        return cells.to_numbers(column, "," if self.decimal_marks == {","} else ".")

    def amounts(self, header: str) -> Floats:
        """A column's numbers, fit to be summed: zero where a cell holds none or a negative one, and never infinite."""
        return np.clip(np.nan_to_num(self.numbers(header)), 0, LARGEST_AMOUNT)

    def find(self, name: str) -> str | None:
        """The header that a user means, forgiving letter case and a unit."""
        name = name.strip()
        if name in self.columns:
            return name
        wanted = name.casefold()
        alike = [header for header in self.columns if wanted in (header.casefold(), split_unit(header)[0].casefold())]
        return alike[0] if len(alike) == 1 else None

    def faults_by_position(self) -> dict[int, str]:
        positions = np.flatnonzero(np.isin(self.rows, list(self.faults))).tolist()
        return {position: self.faults[self.rows[position]] for position in positions}

    def keep_rows(self, which: Mask) -> None:
        self.columns = {header: keep(column, which) for header, column in self.columns.items()}
        self.rows = self.rows[which]
        self.failed = {header: failed[which] for header, failed in self.failed.items()}
        self.bounds = {header: bounds[which] for header, bounds in self.bounds.items()}
        self.errors = {header: errors[which] for header, errors in self.errors.items()}


def new_table(
    label: str, headers: Sequence[str], columns: Sequence[pa.ChunkedArray], units: Sequence[str] = ()
) -> Table:
    """Give every column a header of its own, trim its text, and drop columns with neither header nor cells."""
    table = Table(label, {}, np.arange(1, len(columns[0]) + 1 if columns else 1))
    for place, (written, column) in enumerate(zip(headers, columns, strict=True)):
        if is_text(column):
            column = compute("utf8_trim_whitespace", column)
            column = blank(column, lengths(column) == 0)
        header = " ".join(written.replace("\ufeff", "").replace("\u200b", "").split())
        header = re.sub(r"^'(?=[-=+@])", "", header)  # put there in a CSV file, lest a spreadsheet run it as a formula
        if not header and column.null_count == len(column):
            continue
        unit = (units[place] if place < len(units) else "") or split_unit(header)[1]
        header = _distinct(header or f"column {place + 1}", table.columns)
        table.columns[header] = column
        if unit:
            table.units[header] = unit
    return table


def _distinct(header: str, taken: Container[str]) -> str:
    """The header, or else the first of `header #2`, `header #3` and so on that is not taken."""
    name = header
    copy = 1
    while name in taken:
        copy += 1
        name = f"{header} #{copy}"
    return name


def mostly_numbers(column: pa.ChunkedArray) -> bool:
    """Whether a text column starts with at least as many numbers as words."""
    sample = first_cells(column)
    return sum(map(cells.is_number, sample)) >= sum(map(cells.is_word, sample))


class BareNumbers(NamedTuple):
    """A text column without missing marks, `failed`, bounds, errors and unit, and what was taken off it."""

    cells: pa.ChunkedArray
    unit: str
    qualifiers: Qualifiers | None


def bare_numbers(table: Table, header: str) -> BareNumbers:
    column = table.columns[header]
    column = blank(column, among(column, cells.FAILED + cells.MISSING))
    header_unit = table.units.get(header, "")
    column, qualifiers = split_qualifiers(column, header_unit)
    column, unit = cells.split_cell_unit(column, header_unit)
    return BareNumbers(column, unit, qualifiers)
