"""Where the table starts among the first rows of a file: titles, then the header, perhaps units, then the data."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from compsieve.store.reading.cells import MISSING, is_number, is_word
from compsieve.store.reading.columns.element_headers import Odds, element_header
from compsieve.store.reading.columns.headers import axis, is_formula, is_id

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
    body = _typical_rows([rows[index] for index in used])
    numeric = _numeric_places(body)
    top = _header_row(rows, used, numeric, width=max(map(_filled_width, body)))

    headers = list(rows[top])
    units = [""] * len(headers)
    start = top + 1
    if top and sum(map(bool, rows[top - 1])) > 1:  # cells merged down from a row of group names
        headers = [cell or above for cell, above in zip(headers, [*rows[top - 1], *headers], strict=False)]
    for below in [index for index in used if index > top][:2]:
        if not _is_units(rows[below], numeric):
            break
        _add_to_headers(rows[below], headers, units)
        start = below + 1
    headers[0] = re.sub(r"^#\s*(?=[^\W\d])", "", headers[0])  # as numpy.savetxt writes it
    return Layout(headers, units, rows[:top], start, numeric)


def _typical_rows(rows: list[list[str]]) -> list[list[str]]:
    """Some of the last rows, which are data. Under a long preamble they may include its narrower lines."""
    last = rows[-_LAST_ROWS:]
    width = max(map(len, last))
    wide = [row for row in last if 2 * len(row) > width]
    return wide[len(wide) // 2 :]


def _numeric_places(body: list[list[str]]) -> frozenset[int]:
    """The columns that have numbers, and no more words than numbers."""
    places = set()
    for place, cells in enumerate(zip_longest(*body, fillvalue="")):
        numbers = sum(map(is_number, cells))
        if numbers and numbers >= sum(map(is_word, cells)):
            places.add(place)
    return frozenset(places)


def _header_row(rows: list[list[str]], used: list[int], numeric: frozenset[int], width: int) -> int:
    """The row with words over the most columns of numbers. Titles are narrower, and data has no words there."""
    probed = sorted(numeric)[:12]
    words = {index: _count_words(rows[index], probed) for index in used}
    most = max(words.values())
    enough = min(most, max(1, most // 2))

    def likeness(index: int) -> tuple[int, int, int, int]:
        return _count_familiar(rows[index], numeric), words[index], min(_filled_width(rows[index]), width), -index

    return max((index for index in used if words[index] >= enough), key=likeness)


def _add_to_headers(row: list[str], headers: list[str], units: list[str]) -> None:
    """Add a row under the header to the units, or to the headers where it is their lower half."""
    for place, cell in enumerate(row[: len(headers)]):
        element = element_header(cell)
        names_element = element is not None and element.odds == Odds.SURE
        if cell not in ("", "-") and (names_element or not headers[place]):
            headers[place] = cell
        elif not units[place] and not re.fullmatch(r"(?i)[(\[]?-[)\]]?|#? ?units?:?", cell):
            units[place] = re.sub(r"^[(\[](.*)[)\]]$", r"\1", cell)


def _count_words(row: list[str], places: list[int]) -> int:
    cells = [row[place] for place in places if place < len(row)]
    return sum(map(is_word, cells)) if "".join(cells).strip("0123456789.,-") else 0


def _filled_width(row: list[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def _count_familiar(row: list[str], numeric: frozenset[int]) -> int:
    """How many different cells read as the headers of a library."""
    familiar = set()
    for place, cell in enumerate(row[:50]):
        if is_id(cell) or is_formula(cell) or axis(cell) or (place in numeric and _is_element(cell)):
            familiar.add(cell)
    return len(familiar)


def _is_element(cell: str) -> bool:
    element = element_header(cell)
    return element is not None and element.odds >= Odds.LIKELY


def _is_units(row: list[str], numeric: frozenset[int]) -> bool:
    """Whether a row holds units: it has no number, names no sample, and does not tell of a failed measurement."""
    units = [cell for place, cell in enumerate(row) if place in numeric and cell]
    if not units or any(map(is_number, row)) or any(map(_is_no_value, units)):
        return False
    others = [cell for place, cell in enumerate(row) if place not in numeric and not _NO_UNIT.fullmatch(cell)]
    # Beside real units, an id column's cell may be a word such as `name`. Beside dashes alone, that is a sample.
    if not any(map(is_word, units)):
        return not others
    return all(is_id(cell) or (cell.islower() and not re.search(r"\d", cell)) for cell in others)


def _is_no_value(cell: str) -> bool:
    """Whether a cell stands for a value that is missing. A dash may also stand for no unit."""
    return bool(_FAILED.fullmatch(cell)) or (cell in MISSING and cell != "-")
