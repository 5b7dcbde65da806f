"""The compositions that a file of measurements gives for its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, normalise
from compsieve.store.model.library import Library
from compsieve.store.model.prices import atomic_mass
from compsieve.store.reading.arrays import is_text, to_floats
from compsieve.store.reading.columns.amounts import read_amounts
from compsieve.store.reading.columns.element_headers import Odds
from compsieve.store.reading.columns.elements import element_headers
from compsieve.store.reading.columns.formulas import formula_candidates
from compsieve.store.reading.columns.headers import is_formula
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table

from .columns import is_batch

SAME_COMPOSITION = 0.0012  # fractions printed to three decimals, then normalised again
OTHER_COMPOSITION = 0.02


def composition_headers(library: Library, table: Table, options: ReadOptions) -> list[str]:
    """The file's element columns, if they give whole compositions: the library's, or clearly another material's."""
    likeliest = {each.symbol: each for each in sorted(element_headers(table), key=lambda each: each.odds)}
    headers = []
    for column in likeliest.values():
        # A further element makes it another material, unless the user picked the elements, or the library has left
        # that column out, as it may the substrate's.
        is_further = not options.elements and column.odds == Odds.SURE and column.header not in library.columns
        if column.symbol in library.elements or is_further:
            headers.append(column.header)
    if set(library.elements) <= set(likeliest):
        return headers
    # Some of the library's elements alone may be their ratio. But a batch lists all that its samples hold.
    has_further = len(headers) > len(set(library.elements) & set(likeliest))
    return headers if (has_further or is_batch(table.columns)) and _are_whole(table, headers) else []


def _are_whole(table: Table, headers: Sequence[str]) -> bool:
    """Whether these are several columns of numbers, which in most rows sum to 1 or to 100."""
    if len(headers) < 2 or any(is_text(table.columns[header]) for header in headers):
        return False
    sums = np.nansum([to_floats(table.columns[header]) for header in headers], axis=0)
    return any(np.mean(np.abs(sums / whole - 1) <= OTHER_COMPOSITION) > 0.5 for whole in (1, 100))


def _formula_headers(table: Table, options: ReadOptions) -> list[str]:
    """The columns of formulas that are headed as such. Failing those, any, if the join is by composition."""
    candidates = [header for header in formula_candidates(table) if is_text(table.columns[header])]
    headed = [header for header in candidates if is_formula(header)]
    if headed or options.join != "composition":
        return headed
    return candidates


def row_formulas(library: Library, table: Table, options: ReadOptions) -> str | None:
    """The header of the formulas that the rows' compositions are read from, if they are."""
    formulas = _formula_headers(table, options)
    return formulas[0] if len(formulas) == 1 and not composition_headers(library, table, options) else None


def row_fractions(library: Library, table: Table, options: ReadOptions) -> Floats | None:
    """Each row's composition over the library's elements, with NaN where it has none."""
    headers = composition_headers(library, table, options)
    formulas = row_formulas(library, table, options)
    if not headers and formulas is None:
        return None
    how = ReadOptions(
        elements=tuple(headers) or None,
        formula_column=formulas,
        exclude=options.exclude,
        balance=options.balance,
        weight_percent=options.weight_percent and "row" not in table.columns,  # compsieve writes atomic fractions
    )
    try:
        amounts = read_amounts(replace(table, warnings=[]), how)
    except InputError:
        if options.join == "composition":
            raise
        return None  # another key may do
    values = np.full((len(table.rows), len(library.elements)), np.nan)
    given = (amounts.values > 0).any(axis=1)
    fractions = normalise(amounts.elements, amounts.values[given])
    shares = dict(zip(amounts.elements, fractions.T, strict=True))
    for place, element in enumerate(library.elements):
        values[given, place] = shares.get(element, 0.0)
    return values


def from_weights(elements: Sequence[str], fractions: Floats) -> Floats:
    """The atomic fractions, had these been fractions by weight."""
    return renormalised(fractions / [atomic_mass(element) for element in elements])


def renormalised(amounts: Floats) -> Floats:
    """Each row over its sum. A row that holds nothing becomes NaN."""
    totals = amounts.sum(axis=1, keepdims=True)
    return amounts / np.where(totals > 0, totals, np.nan)
