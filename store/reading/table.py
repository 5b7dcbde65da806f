"""A source's cells as typed columns, whatever the format that they came in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from compsieve.store.errors import AmbiguityError
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.wording import option, shorten

from . import cells
from .arrays import among, blank, compute, filled, first_cells, from_floats, is_text, keep, lengths, matches, to_floats
from .columns.headers import is_id, split_unit
from .options import LeftOut
from .qualifiers import Bounds, Qualifiers, split_qualifiers

_STATUS = re.compile("(?i)stat|result|note|comment|remark|check|qc|fail")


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
    marks: frozenset[str] = frozenset()
    """The decimal marks that the file is known to use."""
    index: str | None = None
    """The column that was a DataFrame's index."""
    sheet: str | None = None
    failed: dict[str, Mask] = field(default_factory=dict)
    """For columns of numbers, the cells that said `failed` instead."""
    bounds: dict[str, Bounds] = field(default_factory=dict)
    """For columns of numbers with cells such as `<1E-9`: -1 where the true value is below, 1 where above, else 0."""
    errors: dict[str, Floats] = field(default_factory=dict)
    """For columns of numbers with cells such as `410 ± 12`: the error, or NaN where none is given."""
    elements: tuple[str, ...] = ()
    """The columns that are known to be elements, as the keys of dicts are."""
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
        bare, _, _ = bare_numbers(self, header)
        found = np.flatnonzero(cells.strays(bare))
        if not len(found):
            return None
        return f'{self.cell(header, found[0])}: "{shorten(self.columns[header][found[0]].as_py())}" is not a number'

    def numbers(self, header: str) -> Floats:
        """A column's numbers, with NaN where a cell holds none."""
        column = self.columns[header]
        return cells.to_numbers(column, "," if self.marks == {","} else ".") if is_text(column) else to_floats(column)

    def find(self, name: str) -> str | None:
        """The header that a user means, forgiving letter case and a unit."""
        name = name.strip()
        near = [h for h in self.columns if name.casefold() in (h.casefold(), split_unit(h)[0].casefold())]
        return name if name in self.columns else near[0] if len(near) == 1 else None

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
        header = first = header or f"column {place + 1}"
        copy = 1
        while header in table.columns:
            copy += 1
            header = f"{first} #{copy}"
        table.columns[header] = column
        if unit := (units[place] if place < len(units) else "") or split_unit(first)[1]:
            table.units[header] = unit
    return table


def mostly_numbers(column: pa.ChunkedArray) -> bool:
    """Whether a text column starts with at least as many numbers as words."""
    sample = first_cells(column)
    return sum(map(cells.is_number, sample)) >= sum(map(cells.is_word, sample))


def bare_numbers(table: Table, header: str) -> tuple[pa.ChunkedArray, str, Qualifiers | None]:
    """A text column without missing marks, `failed`, bounds, errors and unit; that unit; and the bounds and errors."""
    column = table.columns[header]
    column = blank(column, among(column, cells.FAILED + cells.MISSING))
    header_unit = table.units.get(header, "")
    column, qualifiers = split_qualifiers(column, header_unit)
    column, unit = cells.split_cell_unit(column, header_unit)
    return column, unit, qualifiers


def type_columns(table: Table, decimal: str | None) -> None:
    """Turn each text column that holds only numbers and missing marks into float64. Ids stay as written."""
    pending = {}
    for header, column in table.columns.items():
        if not is_text(column) or is_id(header) or header == table.index:
            continue
        failed = among(column, cells.FAILED)
        if not mostly_numbers(blank(column, failed)):
            continue
        bare, unit, qualifiers = bare_numbers(table, header)
        table.marks |= cells.decimal_marks(first_cells(bare))
        is_status = failed.any() and not filled(bare).any() and _STATUS.search(header)
        if is_status or cells.strays(bare).any():
            continue
        pending[header] = bare, qualifiers
        if unit:
            table.units[header] = unit
        if failed.any():
            table.failed[header] = failed

    # The decimal marks of all columns are known only now.
    for header, (bare, qualifiers) in pending.items():
        mark = _settle_mark(table, header, bare, decimal)
        values = cells.to_numbers(bare, mark)
        table.columns[header] = from_floats(values)
        if qualifiers is None:
            continue
        errors = qualifiers.errors(values, "," if table.marks == {","} else mark, table.units.get(header, ""))
        if qualifiers.bounds.any():
            table.bounds[header] = qualifiers.bounds
        if not np.isnan(errors).all():
            table.errors[header] = errors
    if decimal:
        table.marks = frozenset(decimal)


def _settle_mark(table: Table, header: str, column: pa.ChunkedArray, asked: str | None) -> str:
    """The decimal mark under which to read a column's cells of the form 1,234 or 1.234."""
    open_cells = matches(column, cells.EITHER_MARK)
    if not open_cells.any():
        return "."
    commas = open_cells & matches(column, ".*,.*")
    written = "," if commas.any() else "."
    if written == "." and "," not in (*table.marks, asked):
        return "."
    # The option may be meant for another file of the command, so it makes no thousands against this file's evidence.
    shown = cells.decimal_marks(first_cells(blank(column, open_cells), 10_000))
    evidence = [{written} & {asked}, shown, table.marks, {asked} if asked else {written} & {"."}]
    mark = next((min(marks) for marks in evidence if len(marks) == 1), None)
    position = int(np.argmax(commas if commas.any() else open_cells))
    where = f'{table.cell(header, position)}: "{column[position].as_py()}"'
    if mark is None:
        raise AmbiguityError(
            f"{where} may hold a decimal mark or a thousands separator: "
            f"give {option('decimal', ',')} or {option('decimal', '.')}",
            "decimal",
            [",", "."],
        )
    if (commas if mark == "." else open_cells & ~commas).any():
        table.warnings.append(
            f'{where}: the decimal mark here is "{mark}", so the other was read as setting off thousands'
        )
    return mark
