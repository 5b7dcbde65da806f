"""A source's compositions alone, for those who need a vector of each row and no library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from compsieve.store.model.composition import normalise
from compsieve.store.model.mixtures import Mixtures, sparse

from .arrays import from_texts
from .columns.amounts import Amounts, read_amounts
from .columns.dict_rows import stray_keys, warn_of_unread_keys
from .columns.headers import is_id
from .columns.sums import describe_short_rows
from .compositions import read_compositions
from .formats.records import is_list, is_missing, items_of, numeric_keys
from .formats.sources import read_rows
from .options import ReadOptions, Source
from .table import Table

_PART = 50_000  # formulas that are held as a dense matrix at a time


@dataclass(frozen=True)
class MixtureReading:
    mixtures: Mixtures
    element_columns: tuple[str, ...] = ()
    """The headers that the amounts were under. Empty for formulas."""
    warnings: tuple[str, ...] = ()
    whole: float | None = None
    """100 or 1: what a balance filled the rows up to."""
    gap_tolerance: float | None = None
    """As in `Table`. None for formulas."""
    short_rows: str | None = None
    """As in `Table`."""


def read_items(items: Sequence[Any]) -> Mixtures:
    """Formulas, {element: amount} dicts and pymatgen Compositions, in any mix."""
    parts = []
    reasons: dict[int, str] = {}
    for start in range(0, max(len(items), 1), _PART):
        part = read_compositions(items[start : start + _PART])
        parts.append(sparse(part.elements, part.fractions))
        reasons |= {start + position: reason for position, reason in part.reasons.items()}
    # A dict that was read is named by its fractions, which spares writing every one out.
    texts = [item if isinstance(item, str) else "" for item in items]
    for position in reasons:
        texts[position] = "" if is_missing(items[position]) else str(items[position])
    return Mixtures(vstack(parts, "csr"), {"formula": from_texts(texts)}, None, "formula", reasons)


def short_dicts(items: Sequence[Any], mixtures: Mixtures) -> str | None:
    """A sentence on the dicts that `read_items` has read whose amounts sum to far less than the others'."""
    totals = np.zeros(len(items))
    for position, item in enumerate(items):
        if not isinstance(item, str) and isinstance(item, Mapping) and position not in mixtures.reasons:
            totals[position] = sum(float(amount) for amount in item.values() if not is_missing(amount))
    return describe_short_rows(totals, np.arange(1, len(items) + 1))


def read_mixtures(
    source: Source, options: ReadOptions, whole: float | None = None, gap_tolerance: float | None = None
) -> MixtureReading:
    """Every data row of a file or a table, read as `read_library` reads it.

    A balance fills the rows up to `whole`, and `gap_tolerance` is that of `Table`. By default the rows show both.
    """
    table = read_rows(source, options)
    table.whole = whole
    table.gap_tolerance = gap_tolerance
    first, *others = _parts(table, options)
    amounts = read_amounts(first, options)
    if others and not amounts.formula_column:  # columns of amounts are judged as a whole, and are dense anyway
        first, others = table, []
        amounts = read_amounts(table, options)

    if is_list(source) and not (options.elements or amounts.formula_column):
        keys = numeric_keys(items_of(source))
        refused = stray_keys(table).headers if table.elements else ()  # their rows have reasons of their own
        warn_of_unread_keys(table, keys, amounts.headers + refused)  # a library's summary lists them as metrics

    parts = [_fractions(amounts)]
    reasons = dict(amounts.reasons)
    for number, part in enumerate(others, start=1):
        more = read_amounts(part, replace(options, formula_column=amounts.formula_column))
        parts.append(_fractions(more))
        reasons |= {number * _PART + position: reason for position, reason in more.reasons.items()}

    columns = {header: column for header, column in table.columns.items() if header not in amounts.headers}
    id_column = next((header for header in columns if is_id(header) and header != amounts.formula_column), None)
    mixtures = Mixtures(vstack(parts, "csr"), columns, id_column, amounts.formula_column, reasons)
    mixtures = mixtures.at_rows(table.rows, max((one.row for one in table.left_out), default=0))
    mixtures = replace(mixtures, reasons={one.row - 1: one.reason for one in table.left_out} | dict(mixtures.reasons))
    warnings = tuple(dict.fromkeys(warning for part in (table, first, *others) for warning in part.warnings))
    element_columns = amounts.headers + amounts.unused_columns
    return MixtureReading(mixtures, element_columns, warnings, table.whole, table.gap_tolerance, table.short_rows)


def _parts(table: Table, options: ReadOptions) -> list[Table]:
    """A long table in slices. With a balance it stays whole, since all rows together show what they add up to."""
    if len(table.rows) <= _PART or options.balance:
        return [table]
    return [_slice(table, slice(start, start + _PART)) for start in range(0, len(table.rows), _PART)]


def _slice(table: Table, rows: slice) -> Table:
    def sliced(columns: dict[str, Any]) -> dict[str, Any]:
        return {header: column[rows] for header, column in columns.items()}

    return replace(
        table,
        columns=sliced(table.columns),
        rows=table.rows[rows],
        failed=sliced(table.failed),
        bounds=sliced(table.bounds),
        errors=sliced(table.errors),
        warnings=[],
    )


def _fractions(amounts: Amounts) -> csr_array:
    with np.errstate(invalid="ignore"):  # a row of zeros becomes NaN, which `sparse` takes for no composition
        return sparse(amounts.elements, normalise(amounts.elements, amounts.values, overwrite=True))
