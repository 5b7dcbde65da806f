"""When two numbers are one measurement, written with more or fewer digits."""

import math
from collections.abc import Sequence
from statistics import fmean

from compsieve.store.model.readings import Cell, Kind

_EXACT_DIGITS = 6
_DISPLAYED_DIGITS = 3
_DISPLAYED_DECIMALS = 2


def is_exactly(one: Cell, other: Cell) -> bool:
    """Whether two readings are of one kind and value, whatever their errors and conditions."""
    return one.kind == other.kind and (one.kind == Kind.FAILED or one.value == other.value)


def is_same(one: Cell, other: Cell) -> bool:
    """Whether one reading is the other, or the other rounded to six or more significant digits."""
    if is_exactly(one, other):
        return True
    if one.kind != other.kind:
        return False
    return _is_rounded(one.value, other.value, _EXACT_DIGITS) or _is_rounded(other.value, one.value, _EXACT_DIGITS)


def is_displayed_as(cell: Cell, precise: Cell) -> bool:
    """Whether a spreadsheet may have made a cell of a precise reading, by showing three digits or two decimals."""
    if is_same(cell, precise):
        return True
    if cell.kind != precise.kind:
        return False
    by_decimals = (_rounds_to(precise.value, cell.value, places) for places in range(_DISPLAYED_DECIMALS, 16))
    return _is_rounded(cell.value, precise.value, _DISPLAYED_DIGITS) or any(by_decimals)


def is_mean(cells: Sequence[Cell], readings: Sequence[Cell]) -> bool:
    """Whether the cells are just one, which is the mean of several readings."""
    values = [reading.value for reading in readings if reading.kind == Kind.VALUE]
    return len(cells) == 1 and len(values) > 1 and is_same(cells[0], Cell(Kind.VALUE, fmean(values)))


def began_with(replicates: Sequence[Cell], mean: Cell) -> bool:
    """Whether a reading is the mean of a file's first replicates, as format version 1 stored them."""
    return any(is_mean([mean], replicates[:count]) for count in range(2, len(replicates) + 1))


def _is_rounded(short: float, precise: float, fewest_digits: int) -> bool:
    """Whether `short` is `precise` rounded to at least so many significant digits."""
    if not precise or not math.isclose(short, precise, rel_tol=10.0 ** (1 - fewest_digits)):
        return False
    if math.isclose(short, precise, rel_tol=1e-14):  # the error of a sum, or of a change of unit
        return True
    leading = math.floor(math.log10(abs(precise))) + 1
    return any(_rounds_to(precise, short, digits - leading) for digits in range(fewest_digits, 16))


def _rounds_to(precise: float, short: float, places: int) -> bool:
    """Whether `short` is `precise` to so many decimals. Programs round a final 5 differently, so either way counts."""
    return abs(short - precise) <= 0.5000001 * 10.0**-places and round(short, places) == short
