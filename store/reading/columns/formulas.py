"""Which column holds the samples' formulas, and its cells as amounts."""

import re
from contextlib import suppress

import pyarrow as pa

from compsieve.store.errors import AmbiguityError, InputError, NotFoundError
from compsieve.store.reading.arrays import among, blank, first_cells, is_text
from compsieve.store.reading.cells import MISSING, is_number
from compsieve.store.reading.formulas import UnreadableError, read_formula
from compsieve.store.reading.formulas.whole_column import Formulas, read_formulas
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .headers import is_bookkeeping, is_formula, is_id, is_not_the_sample, is_the_formula

_NO_FORMULA = [mark for mark in MISSING if mark not in ("Na", "NaN")]


def symbols_in(cell: str) -> list[str]:
    """The elements of a cell that is a formula. Empty for any other."""
    with suppress(UnreadableError):
        return list(read_formula(cell, decimal_comma=True).amounts)
    return []


def formula_candidates(table: Table) -> list[str]:
    """The columns that may hold each sample's formula."""
    texts = {header: first_cells(column) for header, column in table.columns.items() if is_text(column)}
    worded = [
        header for header, cells in texts.items() if not all(map(is_number, cells)) and not is_bookkeeping(header)
    ]
    found = [header for header in worded if _holds_formulas(header, texts[header])]
    # A column that only has the right name is still read, so that its cells are reported with their reasons.
    return found or [header for header in worded if is_formula(header)]


def _holds_formulas(header: str, cells: list[str]) -> bool:
    """Whether a column's first cells are formulas of samples. The less its header says so, the clearer they must be."""
    written = [cell for cell in cells if cell not in _NO_FORMULA]
    formulas = [symbols for symbols in map(symbols_in, written) if symbols]
    if is_the_formula(header):
        return bool(formulas)
    if 2 * len(formulas) <= len(written) or header.lower() == "element":  # there, `O K` is an X-ray line
        return False
    if is_formula(header):
        return True
    # Well B2 is not boron, sample S1P4 is no phosphide, and a constant KOH is the electrolyte.
    compounds = [each for each in formulas if len(each) > 1 and (not is_id(header) or max(map(len, each)) > 1)]
    return bool(compounds) and (len(set(cells)) > 1 or len(cells) == 1)


def choose_formula_column(table: Table, asked: str | None) -> str | None:
    """The column that the user named, or the one headed `formula`, or the only one with the samples' formulas."""
    if asked:
        header = table.find(asked)
        if header is None:
            raise NotFoundError(
                f'{table.label} has no column "{asked}": {option("formula_column")} takes {listing(table.columns)}'
            )
        return header
    candidates = formula_candidates(table)
    candidates = [header for header in candidates if not is_not_the_sample(header)] or candidates
    headed = [header for header in candidates if is_the_formula(header)]
    if len(headed) == 1:
        others = [header for header in candidates if header not in headed]
        if others:
            table.warn(f'"{headed[0]}" was used; {option("formula_column")} takes {listing(others)} instead')
        return headed[0]
    if len(candidates) > 1:
        raise AmbiguityError(
            f"{table.label} has several formula columns: {listing(candidates)}. "
            f"Choose one with {option('formula_column')}",
            "formula_column",
            candidates,
        )
    if candidates and re.search("[a-z0-9]", candidates[0]) and len(symbols_in(candidates[0])) > 1:
        raise InputError(f'{table.label} has no header row: add a first row that names the columns, such as "formula"')
    return next(iter(candidates), None)


def read_formula_column(table: Table, header: str, rows: int | None = None) -> Formulas:
    """The formulas in a column, or in its first `rows`. A mark for a missing value counts as an empty cell."""
    column = table.columns[header][:rows].cast(pa.string())
    column = blank(column, among(column, _NO_FORMULA))
    return read_formulas(table.label, column, decimal_comma="," in table.decimal_marks)
