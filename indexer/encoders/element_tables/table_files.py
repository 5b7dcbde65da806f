"""A user's file as an element table: which column names the elements, and which hold their numbers."""

import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np

from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.composition import SYMBOLS, Floats
from compsieve.store.reading.arrays import is_text
from compsieve.store.reading.limits import check_limit
from compsieve.store.reading.table import Table, mostly_numbers
from compsieve.store.wording import counted, listing

from .cells import typed_cells
from .table import LARGEST, MAX_COLUMNS, ElementTable

MAX_BYTES = 50_000_000

_UNNAMED = re.compile(r"column 1|Unnamed: 0|__index_level_0__")  # the index of a DataFrame that was saved

log = logging.getLogger("compsieve")


def read(path: Path) -> ElementTable:
    """The table in a file, or an InputError that says why it is none."""
    check_limit(path.name, path.stat().st_size, MAX_BYTES, "bytes in an element table", "keep fewer columns")
    table = typed_cells(path)
    labels = _labels(table)
    _refuse_repeats(table, labels)
    columns = _numeric_columns(table)

    values = np.column_stack(list(columns.values()))
    has_values = np.count_nonzero(~np.isnan(values), axis=1) > 0
    row_of = {label: row for row, label in enumerate(labels) if has_values[row]}
    others = [label for label in row_of if label not in SYMBOLS]
    if others:
        log.warning(f"{table.label}: left out the rows {listing(others)}, which are not element symbols.")
    elements = tuple(symbol for symbol in SYMBOLS if symbol in row_of)
    values = values[[row_of[element] for element in elements]]
    is_used = np.count_nonzero(~np.isnan(values), axis=0) > 0
    names = tuple(name for name, used in zip(columns, is_used, strict=True) if used)
    found = ElementTable(elements, names, values[:, is_used] + 0.0)  # adding zero turns -0.0 into 0.0
    if not found.values.size or not np.ptp(found.filled, axis=0).any():
        raise InputError(f"{table.label} has no column that tells two elements apart")
    return found


def _labels(table: Table) -> list[str]:
    """Each row's element, from the column that holds the most symbols, which is then taken out of the table."""
    texts = {
        header: [(cell or "").capitalize() for cell in column.to_pylist()]
        for header, column in table.columns.items()
        if is_text(column)
    }
    symbols = {header: sum(cell in SYMBOLS for cell in cells) for header, cells in texts.items()}
    if 2 * max(symbols.values(), default=0) <= len(table.rows):
        raise InputError(
            f"{table.label} is no element table: it needs a row for each element, with a column of symbols such as Fe "
            f"and columns of numbers. Its columns: {listing(table.columns, 6)}"
        )
    header = max(symbols, key=symbols.__getitem__)
    del table.columns[header]
    return texts[header]


def _refuse_repeats(table: Table, labels: list[str]) -> None:
    repeated = [label for label, count in Counter(labels).items() if count > 1 and label in SYMBOLS]
    if repeated:
        raise InputError(f"{table.label} has more than one row for {listing(repeated)}: keep one for each element")


def _numeric_columns(table: Table) -> dict[str, Floats]:
    """The columns of numbers. One of words is left out, and one with a word among its numbers is refused."""
    columns, worded = {}, []
    for header, column in table.columns.items():
        if is_text(column) and not mostly_numbers(column):
            worded.append(header)
        elif is_text(column) and (stray := table.stray(header)):
            raise InputError(f"{stray}: correct it, or leave the cell empty")
        elif header != table.leftover_index and not _UNNAMED.fullmatch(header):
            columns[header] = table.numbers(header)
    if worded:
        log.warning(f"{table.label}: left out {counted(len(worded), 'column')} of text: {listing(worded)}.")
    if not columns:
        raise InputError(f"{table.label} has no column of numbers")
    check_limit(table.label, len(columns), MAX_COLUMNS, "columns in an element table", "keep fewer")
    for header, numbers in columns.items():
        huge = np.flatnonzero(np.abs(numbers) > LARGEST)
        if len(huge):
            raise LimitError(f"{table.cell(header, huge[0])} is past the limit of {LARGEST:g}: use a larger unit")
    return columns
