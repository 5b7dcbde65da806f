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


# "n.d." is absent on purpose: not detected means about zero, and not determined means unknown.
_NO_VALUE = "- -- --- – — . ? NA N/A n.a. NaN -NaN null None missing <NA>"
# As Excel writes them into a CSV file, in English and in German. From a workbook, calamine gives them as empty cells.
_SHEET_ERRORS = "#N/A #DIV/0! #VALUE! #NUM! #REF! #NAME? #NULL! #SPILL! #CALC! #NV #WERT! #ZAHL! #BEZUG!"
MISSING = spellings([*_NO_VALUE.split(), *_SHEET_ERRORS.split()])
FAILED = spellings(["failed", "fail"])

_GAP = "[ \u00a0\u202f\u2009]*"

# What element columns say in place of an amount, as patterns.
BALANCE = r"(?i:bal(?:ance|\.)?|rem(?:ainder|\.)?|rest|base|matrix)"
_LIMIT = r"(?:l\.?o\.?[dq]|l?l\.?d|[mi]?d\.?l|(?:the )?(?:limit(?: of)? )?detection(?: limit)?)\.?"
NOT_DETECTED = (
    rf"(?i:(?:[<≤]{_GAP}|below |b\.?){_LIMIT}|lod|loq|b\.?d\.?|not detected|undetected|traces?|tr\.?|nil|absent)"
)
NOT_STATED = r"(?i:n\.? ?d\.?|n/d|n\.?m\.?|not (?:determined|measured|analy[sz]ed))"
"""Not detected or not determined, so the row's sum must tell."""

_SPACES = " '’\u00a0\u202f\u2009"


def _number(decimal: str, thousands: str) -> str:
    """The pattern of a number with these marks."""
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_SPACES}][0-9]{{3}})+)"
    return f"[-+−–]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+−]?[0-9]+)?"


_WITH_MARK = {".": _number(".", ","), ",": _number(",", ".")}
_POINT, _COMMA = (re.compile(pattern) for pattern in _WITH_MARK.values())
_NUMBER = f"(?:{_WITH_MARK['.']}|{_WITH_MARK[',']})"
_UNIT = r" ?(?:at|wt|mol)?\.? ?%|[ \xa0][A-Za-zµμΩΩÅÅ°][^\s,;]{0,11}"
_QUANTITY = re.compile(rf"{_NUMBER}(?P<unit> ?(?:at|wt|mol)?\.? ?%|[ \u00a0][^\W\d][^\s,;]{{0,11}})?")

BELOW = "<[=<]?|[≤⩽≦≲≪＜]"
ABOVE = ">[=>]?|[≥⩾≧≳≫＞]"
_ABOUT = r"[~∼≈≃～]|ca\.?|approx\.?"
_PLUS_MINUS = r"±|\+ ?/ ?[-−–]|\+[-−]"
_POWER = r"[eE](?P<power>[-+−]?[0-9]{1,3})|[ ]?[x×·*] ?10\^?(?P<power_of_ten>[-−–][0-9]{1,3}|[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3})"
QUALIFIED = (
    rf"(?P<sign>{BELOW}|{ABOVE}|{_ABOUT})?{_GAP}(?P<open>\()?(?P<number>{_NUMBER})"
    rf"(?:\((?P<digits>[0-9]+(?:[.,][0-9]+)?)\)|(?P<own_unit>{_UNIT})?{_GAP}\(?(?:{_PLUS_MINUS}){_GAP}(?P<error>{_NUMBER})\)?)?"
    rf"(?:{_POWER})?(?P<unit>{_UNIT})?"
)
"""A number with any of: a bound or `~` before it, an error after it, a power of ten, and a unit."""
_QUALIFIED = re.compile(QUALIFIED)
_INFINITY = "[-+]?(?i:inf|infinity)"
EITHER_MARK = "[-+−–]?[1-9][0-9]{0,2}[.,][0-9]{3}"
"""A number such as 1,234, whose mark may be decimal or set off thousands."""


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark, with or without a unit, a bound or an error."""
    if _QUANTITY.fullmatch(cell):
        return True
    found = _QUALIFIED.fullmatch(cell)
    return found is not None and (not found["open"] or bool(found["error"]))


def is_word(cell: str) -> bool:
    """Whether a cell holds anything other than a number or a missing mark."""
    return bool(cell) and cell not in MISSING and not is_number(cell)


def decimal_marks(cells: Iterable[str]) -> frozenset[str]:
    """The decimal marks that these cells prove: 0,5 proves the comma, and 1,234 proves nothing."""
    marks = set()
    for cell in cells:
        fits_point = bool(_POINT.fullmatch(cell))
        fits_comma = bool(_COMMA.fullmatch(cell))
        if fits_point != fits_comma:
            marks.add("." if fits_point else ",")
    return frozenset(marks)


def without_missing(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return blank(column, among(column, MISSING))


def split_cell_unit(column: pa.ChunkedArray, header_unit: str = "") -> tuple[pa.ChunkedArray, str]:
    """Take off a unit that the cells share, as in `12 mV` or `50%`.

    Zeros may lack it, and so may any cell if it is the header's unit.
    """
    quantities = filter(None, map(_QUANTITY.fullmatch, first_cells(column)))
    unit = next((found["unit"].strip() for found in quantities if found["unit"]), "")
    if not unit:
        return column, ""
    ending = rf"[\s\xa0]*{re.escape(unit)}"
    without = filled(column) & ~matches(column, f".*{ending}|0(?:[.,]0*)?")
    if without.any() and unit != header_unit:
        return column, ""
    return compute("replace_substring_regex", column, f"{ending}$", ""), unit


def strays(column: pa.ChunkedArray) -> Mask:
    """Where a text column holds something that is neither a bare number nor a missing mark."""
    return filled(column) & ~among(column, MISSING) & ~matches(column, f"{_NUMBER}|{_INFINITY}")


def to_numbers(column: pa.ChunkedArray, decimal: str = ".") -> Floats:
    """A text column's numbers, with NaN elsewhere. `decimal` settles the cells that could take either mark."""
    if decimal == ".":
        try:
            return to_floats(column.cast(pa.float64()))
        except pa.ArrowInvalid:
            pass  # some cell is not plain, so each kind of cell is converted by itself
    values = np.full(len(column), np.nan)
    other = "," if decimal == "." else "."
    for mark, thousands in ((decimal, other), (other, decimal)):
        fits = matches(column, f"{_WITH_MARK[mark]}|{_INFINITY}") & np.isnan(values)
        cells = compute("replace_substring_regex", keep(column, fits), f"[{thousands}{_SPACES}]", "")
        for old, new in ((",", "."), ("−", "-"), ("–", "-")):
            cells = compute("replace_substring", cells, old, new)
        values[fits] = to_floats(cells.cast(pa.float64()))
    return values
