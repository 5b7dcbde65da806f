"""A column of formulas as a matrix of amounts.

Most formulas are only symbols and amounts, and Arrow splits those all at once. The rest, and any that the rules on
names suspect, go through `read_formula` one by one.
"""

import string
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import SYMBOLS, Floats, Ints, Mask
from compsieve.store.reading.arrays import compute, cut_before_capitals, filled, keep, lengths, matches, to_floats
from compsieve.store.reading.limits import CELLS, FORMULA_LENGTH, INTRICATE_FORMULAS, check_limit

from .formula import NO_AMOUNT, read_formula
from .names import SUSPECT
from .tokens import DECIMAL, SYMBOL, Note, UnreadableError

_COMPACT = f"(?:{SYMBOL}{DECIMAL}?)+"  # Ag0.5Pd0.5
_SPACED = f"{SYMBOL}(?: ?{DECIMAL})?(?: {SYMBOL}(?: ?{DECIMAL})?)+"  # Ag50 Pd50, and Ag 50 Pd 50
_DASHED = f"{SYMBOL}-{DECIMAL}(?:-{SYMBOL}-{DECIMAL})+"  # Ag-0.5-Pd-0.5
_SAMPLED_TERMS = 50_000
_NUMBERS = {symbol: number for number, symbol in enumerate(SYMBOLS)}


@dataclass(frozen=True)
class Formulas:
    elements: tuple[str, ...]
    amounts: Floats
    """Cells × elements. An empty or unreadable cell has a row of zeros."""
    reasons: dict[int, str]
    """For the position of each unreadable cell, why."""
    notes: dict[Note, list[int]]
    """For each assumption, the positions of the cells that needed it."""


@dataclass(frozen=True)
class _Terms:
    """One entry for each symbol in some cells."""

    cells: Ints
    symbols: Ints
    amounts: Floats


def read_formulas(label: str, column: pa.ChunkedArray, decimal_comma: bool = False) -> Formulas:
    """Read every cell of a text column. `label` names its source, should that be past a limit."""
    plain, squeezed = _plain_cells(column)
    quick = plain & ~matches(squeezed, SUSPECT)
    reasons: dict[int, str] = {}
    notes: dict[Note, list[int]] = defaultdict(list)
    together = _split_together(squeezed, quick)
    singly = _read_singly(label, column, filled(column) & ~quick, decimal_comma, reasons, notes)

    elements = _in_order_of_appearance(together, singly, plain)
    check_limit(label, len(elements) * len(column), CELLS, "samples × elements", "split it")
    places = np.zeros(len(SYMBOLS), np.int64)
    places[elements] = np.arange(len(elements))
    amounts = np.zeros(len(elements) * len(column))
    for terms in (together, singly):
        np.add.at(amounts, places[terms.symbols] * len(column) + terms.cells, terms.amounts)

    matrix = amounts.reshape(len(elements), len(column)).T
    with_zeros = np.flatnonzero(np.bincount(together.cells[together.amounts == 0]))
    reasons.update(dict.fromkeys(with_zeros[~matrix[with_zeros].any(axis=1)].tolist(), NO_AMOUNT))
    return Formulas(tuple(SYMBOLS[number] for number in elements), matrix, reasons, dict(notes))


def _plain_cells(column: pa.ChunkedArray) -> tuple[Mask, pa.ChunkedArray]:
    """Where a cell holds only symbols and amounts, and the column with such cells written compactly."""
    short = lengths(column) <= FORMULA_LENGTH
    compact = matches(column, _COMPACT)
    apart = filled(column) & ~compact
    apart[apart] = matches(keep(column, apart), f"{_SPACED}|{_DASHED}")
    if apart.any():
        column = compute("replace_substring", compute("replace_substring", column, " ", ""), "-", "")
    return short & (compact | apart), column


def _split_together(column: pa.ChunkedArray, which: Mask) -> _Terms:
    pieces, counts = cut_before_capitals(keep(column, which))
    cells = np.repeat(np.flatnonzero(which), counts)
    sample = pieces[:_SAMPLED_TERMS]
    if 10 * len(sample.unique()) >= 9 * len(sample):
        return _Terms(cells, *_symbols_and_amounts(pieces))
    # A term such as Ag0.25 mostly comes many times, and is then read once.
    encoded = pieces.chunk(0).dictionary_encode()
    symbols, amounts = _symbols_and_amounts(pa.chunked_array([encoded.dictionary]))
    places = encoded.indices.to_numpy()
    return _Terms(cells, symbols[places], amounts[places])


def _symbols_and_amounts(pieces: pa.ChunkedArray) -> tuple[Ints, Floats]:
    """For terms such as `Ag0.25` and `Pd`, the number of each symbol, and each amount."""
    symbols = compute("index_in", compute("ascii_rtrim", pieces, string.digits + "."), value_set=pa.array(SYMBOLS))
    written = compute("ascii_ltrim", pieces, string.ascii_letters)
    has_amount = lengths(written) > 0
    amounts = np.ones(len(written))
    amounts[has_amount] = to_floats(keep(written, has_amount).cast(pa.float64()))
    return symbols.to_numpy(), amounts


def _read_singly(
    label: str,
    column: pa.ChunkedArray,
    which: Mask,
    decimal_comma: bool,
    reasons: dict[int, str],
    notes: dict[Note, list[int]],
) -> _Terms:
    """Read each different text once, and fill in `reasons` and `notes`."""
    positions: dict[str, list[int]] = defaultdict(list)
    for position, text in zip(np.flatnonzero(which).tolist(), keep(column, which).to_pylist(), strict=True):
        positions[text].append(position)
    what = "different formulas with brackets or other marks"
    check_limit(label, len(positions), INTRICATE_FORMULAS, what, "split it, or write them as Ag0.5Pd0.5")

    cells: list[int] = []
    symbols: list[str] = []
    amounts: list[float] = []
    for text, same in positions.items():
        try:
            formula = read_formula(text, decimal_comma)
        except UnreadableError as reason:
            reasons.update(dict.fromkeys(same, str(reason)))
            continue
        for note in formula.notes:
            notes[note] += same
        for position in same:
            cells += [position] * len(formula.amounts)
            symbols += formula.amounts
            amounts += formula.amounts.values()
    numbers = [_NUMBERS[symbol] for symbol in symbols]
    return _Terms(np.array(cells, np.int64), np.array(numbers, np.int64), np.array(amounts, np.float64))


def _in_order_of_appearance(together: _Terms, singly: _Terms, plain: Mask) -> list[int]:
    """The elements' numbers, as they first appear in plain cells and then in the others. A digest depends on this."""
    firsts = _first_appearances(together, np.arange(len(together.cells)))
    is_plain = plain[singly.cells]
    firsts += _first_appearances(singly, np.flatnonzero(is_plain))
    later = _first_appearances(singly, np.flatnonzero(~is_plain))
    return list(dict.fromkeys(symbol for _, _, symbol in sorted(firsts) + sorted(later)))


def _first_appearances(terms: _Terms, entries: Ints) -> list[tuple[int, int, int]]:
    """The cell, the entry and the number of each element, where it first appears among these entries."""
    absent = len(terms.cells)
    first = np.full(len(SYMBOLS), absent)
    np.minimum.at(first, terms.symbols[entries], entries)
    return [(terms.cells[entry], entry, symbol) for symbol, entry in enumerate(first.tolist()) if entry < absent]
