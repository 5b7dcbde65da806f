"""Cells of text as numbers: missing marks, decimal commas, thousands separators and units."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Mask

from .arrays import among, blank, compute, filled, first_cells, keep, matches, to_floats


def spellings(words: Iterable[str]) -> tuple[str, ...]:
    """Each word as given, and in the letter cases that people type."""
    return tuple(
        sorted({case(word) for word in words for case in (str, str.lower, str.upper, str.title, str.capitalize)})
    )


# "n.d." and "<0.1" are absent on purpose: not detected means about zero, and not determined means unknown.
MISSING = spellings(
    "- -- --- – — . ? NA N/A n.a. NaN -NaN null None missing <NA> #N/A #NV #DIV/0! #VALUE! #NUM! #REF! #NAME?".split()  # noqa: SIM905
)
FAILED = spellings(["failed", "fail"])

_SPACES = " '’\u00a0\u202f\u2009"


def _number(decimal: str, thousands: str) -> str:
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+)"
    return f"[-+−–]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+−]?[0-9]+)?"


_WITH_MARK = {".": _number(".", ","), ",": _number(",", ".")}
_POINT, _COMMA = (re.compile(pattern) for pattern in _WITH_MARK.values())
_NUMBER = f"(?:{_WITH_MARK['.']}|{_WITH_MARK[',']})"
_QUANTITY = re.compile(rf"{_NUMBER}(?P<unit> ?(?:at|wt|mol)?\.? ?%|[ \u00a0][^\W\d][^\s,;]{{0,11}})?")
_INFINITY = "[-+]?(?i:inf|infinity)"
EITHER_MARK = "[-+−–]?[1-9][0-9]{0,2}[.,][0-9]{3}"
"""A number such as 1,234, whose mark may be decimal or set off thousands."""


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark, with or without a unit."""
    return _QUANTITY.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell holds anything other than a number or a missing mark."""
    return bool(cell) and cell not in MISSING and not is_number(cell)


def decimal_marks(cells: Iterable[str]) -> frozenset[str]:
    """The decimal marks that these cells prove: 0,5 proves the comma, and 1,234 proves nothing."""
    fits = {(bool(_POINT.fullmatch(cell)), bool(_COMMA.fullmatch(cell))) for cell in cells}
    return frozenset("." if point else "," for point, comma in fits if point != comma)


def without_missing(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return blank(column, among(column, MISSING))


def split_cell_unit(column: pa.ChunkedArray) -> tuple[pa.ChunkedArray, str]:
    """Take off a unit that every cell carries, as in `12 mV` or `50%`."""
    first = _QUANTITY.fullmatch("".join(first_cells(column, 1)))
    if not first or not (unit := first["unit"]):
        return column, ""
    if (to_end := matches(column, f".*{re.escape(unit.strip())}")).sum() < filled(column).sum() or not to_end.any():
        return column, ""
    return compute(
        "utf8_rtrim_whitespace", compute("utf8_slice_codeunits", column, 0, -len(unit.strip()))
    ), unit.strip()


def strays(column: pa.ChunkedArray) -> Mask:
    """Where a text column holds something that is neither a number nor a missing mark."""
    return filled(column) & ~among(column, MISSING) & ~matches(column, f"{_NUMBER}|{_INFINITY}")


def to_numbers(column: pa.ChunkedArray, decimal: str = ".") -> Floats:
    """A text column's numbers, with NaN elsewhere. `decimal` settles the cells that could take either mark."""
    if decimal == ".":
        try:
            return to_floats(column.cast(pa.float64()))
        except pa.ArrowInvalid:
            pass  # some cell is not plain, so each kind of cell is converted by itself
    values = np.full(len(column), np.nan)
    for mark, thousands in sorted([(".", ","), (",", ".")], key=lambda marks: marks[0] != decimal):
        fits = matches(column, f"{_WITH_MARK[mark]}|{_INFINITY}") & np.isnan(values)
        cells = compute("replace_substring_regex", keep(column, fits), f"[{thousands}{_SPACES}]", "")
        for old, new in ((",", "."), ("−", "-"), ("–", "-")):
            cells = compute("replace_substring", cells, old, new)
        values[fits] = to_floats(cells.cast(pa.float64()))
    return values
