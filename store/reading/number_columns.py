"""Turning a table's text columns into numbers, under the decimal mark that its cells show."""

import re

import numpy as np
import pyarrow as pa

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.wording import is_offered, option

from . import cells
from .arrays import among, blank, filled, first_cells, from_floats, is_text, matches
from .columns.headers import is_id
from .table import Table, bare_numbers, mostly_numbers

_STATUS = re.compile("(?i)stat|result|note|comment|remark|check|qc|fail")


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
        table.decimal_marks |= cells.decimal_marks(first_cells(bare))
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
        errors = qualifiers.errors(values, "," if table.decimal_marks == {","} else mark, table.units.get(header, ""))
        if qualifiers.bounds.any():
            table.bounds[header] = qualifiers.bounds
        if not np.isnan(errors).all():
            table.errors[header] = errors
    if decimal:
        table.decimal_marks = frozenset(decimal)


def _settle_mark(table: Table, header: str, column: pa.ChunkedArray, asked: str | None) -> str:
    """The decimal mark under which to read a column's cells of the form 1,234 or 1.234."""
    is_ambiguous = matches(column, cells.EITHER_MARK)
    if not is_ambiguous.any():
        return "."
    has_comma = is_ambiguous & matches(column, ".*,.*")
    written = "," if has_comma.any() else "."
    if written == "." and "," not in (*table.decimal_marks, asked):
        return "."

    in_column = cells.decimal_marks(first_cells(blank(column, is_ambiguous), 10_000))
    mark = _likeliest_mark(written, asked, in_column, table)
    position = int(np.argmax(has_comma if has_comma.any() else is_ambiguous))
    where = f'{table.cell(header, position)}: "{column[position].as_py()}"'
    if mark is None:
        doubt = f"{where} may hold a decimal mark or a thousands separator"
        if not is_offered("decimal"):
            raise InputError(f"{doubt}: give the column as numbers, not as text")
        raise AmbiguityError(
            f"{doubt}: give {option('decimal', ',')} or {option('decimal', '.')}", "decimal", [",", "."]
        )
    has_other_mark = has_comma if mark == "." else is_ambiguous & ~has_comma
    if has_other_mark.any():
        table.warnings.append(
            f'{where}: the decimal mark here is "{mark}", so the other was read as setting off thousands'
        )
    return mark


def _likeliest_mark(written: str, asked: str | None, in_column: frozenset[str], table: Table) -> str | None:
    """The decimal mark, given the one in the ambiguous cells and those that the column's other cells prove.

    The option may be meant for another file of the command, so it makes no thousands against this file's evidence.
    """
    if written == asked:
        return asked
    for proven in (in_column, table.decimal_marks):
        if len(proven) == 1:
            return min(proven)
    return asked or ("." if written == "." else None)
