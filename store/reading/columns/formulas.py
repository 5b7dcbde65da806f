"""Finding the column of formulas, and reading a million of them without a million parses."""

import re

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.model.composition import SYMBOLS, Floats, Ints
from compsieve.store.reading.arrays import (
    among,
    blank,
    compute,
    filled,
    first_cells,
    is_text,
    keep,
    lengths,
    matches,
    take,
    to_floats,
    to_mask,
)
from compsieve.store.reading.cells import MISSING, is_number
from compsieve.store.reading.formulas import AMOUNT, formula_amounts
from compsieve.store.reading.limits import CELLS, FORMULA_LENGTH, INTRICATE_FORMULAS, check_limit
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing

from .headers import is_formula, is_id

_ELEMENT = f"(?:{'|'.join(SYMBOLS)})"
# Ag0.5Pd0.5, Ag50 Pd50 and Ag-0.5-Pd-0.5: symbols and amounts alone.
_FLAT = f"(?:{_ELEMENT}(?: ?{AMOUNT})? ?)+|{_ELEMENT}-{AMOUNT}(?:-{_ELEMENT}-{AMOUNT})*"
_NO_FORMULA = [mark for mark in MISSING if mark not in ("Na", "NaN")]

Entries = tuple[Ints, Ints, Floats]
"""For each amount in a column: the position of its cell, the index of its symbol, and the amount."""


def formula_candidates(table: Table) -> list[str]:
    """The columns that may hold each sample's formula."""
    texts = {header: first_cells(column) for header, column in table.columns.items() if is_text(column)}
    found = [header for header, cells in texts.items() if _holds_formulas(header, cells)]
    # A column that only has the right name is still read, so that the error names its first bad cell.
    return found or [h for h, cells in texts.items() if is_formula(h) and not all(map(is_number, cells))]


def _holds_formulas(header: str, cells: list[str]) -> bool:
    words = [re.findall(r"[A-Z][a-z]*|[a-z]+", re.sub(r"(?<=[0-9])e(?=[-+0-9])|</?sub>", "", cell)) for cell in cells]
    formulas = [symbols for symbols in words if symbols and all(symbol in SYMBOLS for symbol in symbols)]
    if 2 * len(formulas) <= sum(cell not in _NO_FORMULA for cell in cells):
        return False
    if is_formula(header) or header.lower() == "element":  # there, `O K` is an X-ray line
        return is_formula(header)
    # Well B2 is not boron, sample S1P4 is no phosphide, and a constant KOH is the electrolyte.
    compounds = [each for each in formulas if len(each) > 1 and (not is_id(header) or max(map(len, each)) > 1)]
    return bool(compounds) and (len(set(cells)) > 1 or len(cells) == 1)


def choose_formula_column(table: Table, asked: str | None) -> str | None:
    """The column that the user named, or the only one with formulas."""
    if asked:
        header = table.find(asked)
        if header is None:
            raise NotFoundError(
                f'{table.label} has no column "{asked}": --formula-column takes {listing(table.columns)}'
            )
        return header
    candidates = formula_candidates(table)
    if len(candidates) > 1:
        raise InputError(
            f"{table.label} has several formula columns: {listing(candidates)}. Choose one with --formula-column"
        )
    if candidates and re.fullmatch(_FLAT, candidates[0]) and len(re.findall("[A-Z]", candidates[0])) > 1:
        raise InputError(f'{table.label} has no header row: add a first row that names the columns, such as "formula"')
    return next(iter(candidates), None)


def read_formulas(table: Table, header: str) -> tuple[tuple[str, ...], Floats]:
    """The elements, and samples × elements amounts. An empty cell gives a row of zeros."""
    column = table.columns[header].cast(pa.string())
    column = blank(column, among(column, _NO_FORMULA))
    # Cells that may have two readings are left to the full parser, which refuses them.
    short = lengths(column) <= FORMULA_LENGTH
    flat = short & matches(column, _FLAT) & ~among(column, ["NaN"]) & ~to_mask(compute("ends_with", column, "H2O"))
    parts = [_flat_entries(keep(column, flat), np.flatnonzero(flat))] if flat.any() else []
    parts.append(_parsed_entries(table, header, column, np.flatnonzero(filled(column) & ~flat)))
    cells, symbols, amounts = (np.concatenate(each) for each in zip(*parts, strict=True))

    present = sorted(np.flatnonzero(np.bincount(symbols)), key=lambda symbol: int(np.argmax(symbols == symbol)))
    size = len(present) * len(column)
    check_limit(table.label, size, CELLS, "samples × elements", "split it")
    places = np.zeros(len(SYMBOLS), np.int64)
    places[present] = np.arange(len(present))
    matrix = np.bincount(places[symbols] * len(column) + cells, amounts, size).astype(np.float64, copy=False)
    return tuple(SYMBOLS[symbol] for symbol in present), matrix.reshape(len(present), len(column)).T


def _flat_entries(column: pa.ChunkedArray, positions: Ints) -> Entries:
    """Cut the column's bytes before every capital letter: each piece is one symbol and its amount."""
    text = pa.concat_arrays(column.chunks)
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32, len(text) + 1)
    letters = np.append(np.frombuffer(data, np.uint8, ends[-1]), np.uint8(0))
    starts = np.flatnonzero((letters >= ord("A")) & (letters <= ord("Z")))

    index = np.zeros((128, 128), np.int64)
    for number, symbol in enumerate(SYMBOLS):
        index[ord(symbol[0]), ord(symbol[1]) if symbol[1:] else slice(ord("a"))] = number
    cuts = pa.py_buffer(np.append(starts, ends[-1]).astype(np.int32))
    pieces = pa.chunked_array([pa.Array.from_buffers(pa.string(), len(starts), [None, cuts, data])])
    digits = compute("ascii_trim", pieces, "".join({*"".join(SYMBOLS), " ", "-"}))
    amounts = to_floats(blank(digits, lengths(digits) == 0).cast(pa.float64()))
    cells = np.repeat(positions, np.diff(np.searchsorted(starts, ends)))
    return cells, index[letters[starts], letters[starts + 1]], np.where(np.isnan(amounts), 1.0, amounts)


def _parsed_entries(table: Table, header: str, column: pa.ChunkedArray, positions: Ints) -> Entries:
    texts = take(column, positions).to_pylist()
    check_limit(
        table.label,
        len(set(texts)),
        INTRICATE_FORMULAS,
        "different formulas with brackets or other marks",
        "write them as Ag0.5Pd0.5",
    )
    parsed: dict[str, dict[str, float]] = {}
    for position, text in zip(positions, texts, strict=True):
        try:
            parsed[text] = parsed.get(text) or formula_amounts(text, decimal_comma="," in table.marks)
        except InputError as error:
            raise type(error)(f"{table.cell(header, position)}: {error}") from error
    return (
        np.repeat(positions, [len(parsed[text]) for text in texts]) if texts else positions,
        np.array([SYMBOLS.index(symbol) for text in texts for symbol in parsed[text]], np.int64),
        np.array([amount for text in texts for amount in parsed[text].values()], np.float64),
    )
