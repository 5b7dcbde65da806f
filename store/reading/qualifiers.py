"""Numbers that say more than a value: bounds such as `<1E-9`, and errors such as `410 ± 12` or `1.23(4)`."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from compsieve.store.model.composition import Floats, Mask

from .arrays import from_texts, keep, matches, put
from .cells import ABOVE, BELOW, QUALIFIED, to_numbers

Bounds = NDArray[np.int8]
"""For each cell: -1 if the true value is below its number, 1 if it is above, and 0 if the number is the value."""

_QUALIFIED = re.compile(QUALIFIED)
_ANY_SIGN = ".*[^-+0-9.,eE].*"
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−–", "0123456789-+--")


@dataclass(frozen=True)
class Qualifiers:
    """What the cells of a column say besides their numbers."""

    bounds: Bounds
    error_texts: pa.ChunkedArray
    """Still text, since the decimal mark is settled later."""
    relative: Mask
    """The errors that are written in percent after a number that is not, as in `410 ± 5%`."""

    def errors(self, values: Floats, decimal: str, unit: str) -> Floats:
        """Each cell's error in the unit of its value, with NaN where none is given."""
        errors = np.abs(to_numbers(self.error_texts, decimal))
        if "%" in unit:
            return errors
        return np.where(self.relative, errors * np.abs(values) / 100, errors)


@dataclass(frozen=True)
class _Cell:
    number: str
    unit: str
    bound: int
    error: str
    relative: bool


def split_qualifiers(column: pa.ChunkedArray, unit: str) -> tuple[pa.ChunkedArray, Qualifiers | None]:
    """A text column with bare numbers and their units in place of qualified ones, and what was taken off.

    `unit` is the header's.
    """
    which = matches(column, _ANY_SIGN + "|.*[+]-.*")
    which[which] = matches(keep(column, which), QUALIFIED)
    if not which.any():
        return column, None
    cells = [_split(text) for text in keep(column, which).to_pylist()]
    # Where every cell ends in a percent sign, as `92 ± 2%` does, it is the unit, unless the header names another.
    every_cell = len(cells) == len(column) - column.null_count
    in_percent = every_cell and (not unit or "%" in unit) and all("%" in cell.unit for cell in cells)
    numbers = [cell.number if cell.relative and not in_percent else cell.number + cell.unit for cell in cells]

    bounds = np.zeros(len(column), np.int8)
    bounds[which] = [cell.bound for cell in cells]
    relative = np.zeros(len(column), bool)
    relative[which] = [cell.relative for cell in cells]
    error_texts = put(from_texts([""] * len(column)), which, [cell.error for cell in cells])
    return put(column, which, numbers), Qualifiers(bounds, error_texts, relative)


def _split(text: str) -> _Cell:
    found = _QUALIFIED.fullmatch(text)
    if found is None or (found["open"] and not found["error"]):  # brackets go round `4.1 ± 0.2` only
        return _Cell(text, "", 0, "", relative=False)

    power = found["power"] or found["power_of_ten"]
    exponent = f"e{power.translate(_SUPERSCRIPTS)}" if power else ""
    error = found["error"] or _last_digits(found["number"], found["digits"])
    relative = (found["unit"] or "").strip() == "%" and bool(found["error"]) and not found["own_unit"]
    unit = found["own_unit"] or found["unit"] or ""
    return _Cell(
        found["number"] + exponent, unit, _side(found["sign"] or ""), error + exponent if error else "", relative
    )


def _side(sign: str) -> int:
    """Where the true value lies, as `Bounds` has it."""
    if re.fullmatch(BELOW, sign):
        return -1
    return 1 if re.fullmatch(ABOVE, sign) else 0


def _last_digits(number: str, digits: str | None) -> str:
    """The error that brackets stand for: 0.04 in `1.23(4)`, and 1.2 in `12.3(1.2)`."""
    if not digits or not digits.isdigit():
        return digits or ""
    fraction = re.search(r"([.,])([0-9]+)$", number)
    if not fraction:
        return digits
    mark, places = fraction[1], len(fraction[2])
    padded = digits.zfill(places + 1)
    return padded[:-places] + mark + padded[-places:]
