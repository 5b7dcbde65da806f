"""Where the table starts among the first rows of a file: titles, then the header, perhaps units, then the data."""

import re
from dataclasses import dataclass
from itertools import takewhile, zip_longest

from compsieve.store.reading.cells import MISSING, is_number, is_word
from compsieve.store.reading.columns.headers import Odds, axis, element_header, is_formula, is_id

HEAD_ROWS = 300
"""The header must lie within this many rows of the top."""
_LAST_ROWS = 30
_NO_UNIT = re.compile(r"(?i)[-#]?|[(\[].*[)\]]|#? ?units?:?")
_FAILED = re.compile(r"(?i)[<>~].*|n\.?d\.?|bal(?:ance)?\.?|(?:fail|err|broke|pending|tbd|not |no ).*")


@dataclass(frozen=True)
class Layout:
    headers: list[str]
    units: list[str]
    titles: list[list[str]]
    start: int
    """The index of the first row under the header and its units."""
    numeric: frozenset[int]
    """The columns that mostly hold numbers."""


def find_layout(rows: list[list[str]]) -> Layout:
    """Lay out rows of stripped cells, of which at least one is filled."""
    used = [index for index, row in enumerate(rows) if any(row)]
    # Under a long preamble the last rows may still include some of it, and those are narrower than the data.
    last = [rows[index] for index in used[-_LAST_ROWS:]]
    width = max(map(len, last))
    wide = [row for row in last if 2 * len(row) > width]
    body = wide[len(wide) // 2 :]
    numeric = frozenset(
        place
        for place, cells in enumerate(zip_longest(*body, fillvalue=""))
        if (numbers := sum(map(is_number, cells))) and numbers >= sum(map(is_word, cells))
    )
    # The header is the row with words over the most columns of numbers. Titles are narrower and data has none.
    probe = sorted(numeric)[:12]
    words = {index: _count_words(rows[index], probe) for index in used}
    most = max(words.values())
    reach = max(map(_reach, body))
    top = max(
        (index for index in used if words[index] >= min(most, max(1, most // 2))),
        key=lambda index: (_familiar(rows[index], numeric), words[index], min(_reach(rows[index]), reach), -index),
    )

    headers, units, start = list(rows[top]), [""] * len(rows[top]), top + 1
    if top and sum(map(bool, rows[top - 1])) > 1:  # cells merged down from a row of group names
        headers = [cell or above for cell, above in zip(headers, [*rows[top - 1], *headers], strict=False)]
    for below in takewhile(lambda index: _is_units(rows[index], numeric), [i for i in used if i > top][:2]):
        start = below + 1
        for place, cell in enumerate(rows[below][: len(headers)]):
            element = element_header(cell)
            if cell and (not headers[place] or (element and element.odds == Odds.SURE)) and cell != "-":
                headers[place] = cell  # the lower half of a two-row header
            elif not units[place] and not re.fullmatch(r"(?i)[(\[]?-[)\]]?|#? ?units?:?", cell):
                units[place] = re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell)
    headers[0] = re.sub(r"^#\s*(?=[^\W\d])", "", headers[0])  # as numpy.savetxt writes it
    return Layout(headers, units, rows[:top], start, numeric)


def _count_words(row: list[str], places: list[int]) -> int:
    cells = [row[place] for place in places if place < len(row)]
    return sum(map(is_word, cells)) if "".join(cells).strip("0123456789.,-") else 0


def _reach(row: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def _familiar(row: list[str], numeric: frozenset[int]) -> int:
    """How many different cells read as the headers of a library."""
    return len(
        {
            cell
            for place, cell in enumerate(row[:50])
            if is_id(cell) or is_formula(cell) or axis(cell) or (place in numeric and _is_element(cell))
        }
    )


def _is_element(cell: str) -> bool:
    element = element_header(cell)
    return element is not None and element.odds >= Odds.LIKELY


def _is_units(row: list[str], numeric: frozenset[int]) -> bool:
    """A units row has no number, names no sample, and does not tell of a failed measurement."""
    units = [cell for place, cell in enumerate(row) if place in numeric and cell]
    if not units or any(map(is_number, row)) or any(_FAILED.fullmatch(c) or (c in MISSING and c != "-") for c in units):
        return False
    # Beside real units, an id column's cell may be a word such as `name`. Beside dashes alone, that is a sample.
    worded = any(map(is_word, units))
    return all(
        _NO_UNIT.fullmatch(cell) or (worded and (is_id(cell) or (cell.islower() and not re.search(r"\d", cell))))
        for place, cell in enumerate(row)
        if place not in numeric
    )
