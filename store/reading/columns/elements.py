"""Which columns hold elements. A header gives the odds, and the columns that sum to a whole give the evidence."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import AmbiguityError, NotFoundError
from compsieve.store.reading.arrays import first_cells, is_text, matches
from compsieve.store.reading.cells import BALANCE, NOT_DETECTED, is_number
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .balance import balance_cells, refuse_missing_balance
from .element_headers import Basis, ElementHeader, Odds, element_header, to_symbol
from .headers import axis, is_counter, split_unit
from .sums import Verdicts, verdicts_by_sums

_ADDITIONS = frozenset("BCNPSVW")


def element_headers(table: Table) -> list[ElementHeader]:
    """Every column whose header may mean an element and whose cells do not rule that out."""
    found = []
    for header, column in table.columns.items():
        element = element_header(header.partition(" #")[0], table.units.get(header, ""))
        if element is None or header == table.index:
            continue
        if element.odds == Odds.SURE or not is_text(column) or _holds_amounts(column):
            found.append(replace(element, header=header))
    return found


def _holds_amounts(column: pa.ChunkedArray) -> bool:
    """Whether a text column starts with any number, or with any word that stands for an amount."""
    return any(map(is_number, first_cells(column))) or bool(matches(column[:100], f"{BALANCE}|{NOT_DETECTED}").any())


def named_columns(table: Table, names: tuple[str, ...], balance: str | None = None) -> list[ElementHeader]:
    """The columns of the elements that the user named, in the file's order. The `balance` needs none."""
    known = element_headers(table)
    chosen: list[ElementHeader] = []
    for name in names:
        fits = _columns_called(table, known, name)
        if not fits and balance and to_symbol(name) == balance:
            continue
        if not fits and list(table.columns) == ["formula"]:
            raise NotFoundError(
                f"{option('elements')} picks columns of amounts, but these are formulas, which name their own "
                f"elements. Leave it out, or drop elements with {option('exclude')}"
            )
        if not fits:
            raise NotFoundError(
                f'{table.label} has no column for "{name}" in {option("elements")}. '
                f"Its columns: {listing(table.columns)}"
            )
        best = max(each.odds for each in fits)
        chosen += [each for each in fits if each.odds == best and each not in chosen]
    return _one_set(table, sorted(chosen, key=lambda each: list(table.columns).index(each.header)))


def _columns_called(table: Table, known: list[ElementHeader], name: str) -> list[ElementHeader]:
    """The columns that a user may mean by a symbol, or by a whole header."""
    symbol = to_symbol(name)
    header = table.find(name)
    if symbol is None:
        return [each for each in known if each.header == header]
    fits = [each for each in known if each.symbol == symbol]
    return [ElementHeader(header, symbol, Odds.SURE)] if header and not fits else fits


def detect_columns(table: Table, excluded: set[str], has_formulas: bool, balanced: bool) -> list[ElementHeader]:
    """The element columns, excluded ones included. Empty where the formulas, or nothing, give the composition.

    If a balance fills the rows up, they are `balanced`, and their sums are no evidence.
    """
    known = element_headers(table)
    best = {each.symbol: max(other.odds for other in known if other.symbol == each.symbol) for each in known}
    known = [each for each in known if each.odds == best[each.symbol] or best[each.symbol] < Odds.LIKELY]
    expected = _one_set(table, [each for each in known if each.odds >= Odds.LIKELY])
    doubtful = [each for each in known if each.odds < Odds.LIKELY]
    verdicts = (
        _verdicts_by_place(table, expected, doubtful) if balanced else verdicts_by_sums(table, expected + doubtful)
    )
    if verdicts is None and has_formulas and _count_sure(expected) < 2:
        return []

    chosen, unsettled = [], []
    for each in expected + doubtful:
        verdict = _verdict(table, each, expected, known, verdicts)
        if verdict:
            chosen.append(each)
        elif verdict is None and each.symbol not in excluded:
            unsettled.append(each)
    if unsettled and len(chosen + unsettled) > 1:
        if not balanced:
            refuse_missing_balance(table, chosen + unsettled, None, named=False)
        raise _unsettled_error(table, chosen, unsettled)
    return _one_set(table, sorted(chosen, key=known.index))


def _unsettled_error(table: Table, chosen: list[ElementHeader], unsettled: list[ElementHeader]) -> AmbiguityError:
    choices = [[each.symbol for each in group] for group in (chosen + unsettled, chosen) if group]
    hold = "holds" if len(unsettled) == 1 else "hold"
    return AmbiguityError(
        f"{table.label}: the sums do not show whether {listing(each.header for each in unsettled)} "
        f"{hold} an element or something else. "
        f"Name the elements, as in {' or '.join(option('elements', symbols) for symbols in choices)}",
        "elements",
        [",".join(symbols) for symbols in choices],
    )


def _count_sure(columns: list[ElementHeader]) -> int:
    return sum(each.odds == Odds.SURE for each in columns)


def _verdict(
    table: Table,
    column: ElementHeader,
    expected: list[ElementHeader],
    known: list[ElementHeader],
    sums: Verdicts | None,
) -> bool | None:
    """Whether a column is an element, or None if only the user can say. A near miss is reported."""
    header = column.header
    symbol = column.symbol
    by_sums = (sums or {}).get(header)
    if column.odds == Odds.SURE or by_sums:
        return True
    if column.odds == Odds.LIKELY and by_sums is None:
        # Beside Ag and Pd, an FE is as likely a Faradaic efficiency as iron.
        odd_case = symbol not in header and symbol.lower() in re.findall("[a-z]+", header.lower())
        return None if odd_case and _count_sure(expected) > 1 else True
    # In a file that writes `ag` and `pd`, a `w` is as open as a `W` is elsewhere.
    lower_case = header == symbol[0].lower() and bool(expected) and all(each.header.islower() for each in expected)
    if column.odds == Odds.REMOTE and not lower_case:
        if len(symbol) > 1 and split_unit(header)[0] == symbol and header in table.units:
            table.warn(
                f'"{header}" is in {table.units[header]}, so it was not read as an element; see {option("elements")}'
            )
        return False
    if column.odds < Odds.LIKELY and _has_other_meaning(table, column, known):
        return False
    # A current or a voltage is often too small to show in the sums.
    if by_sums is None and (sums is None or symbol not in ("I", "V")):
        return None
    table.warn(f'"{header}" is not needed for a whole, so it was not read as an element; see {option("elements")}')
    return False


def _has_other_meaning(table: Table, element: ElementHeader, known: list[ElementHeader]) -> bool:
    """Whether a column has a plain other meaning: Y beside X, I beside V, a count, or no amounts at all."""
    if axis(element.header) == "y" and any(axis(header) == "x" for header in table.columns):
        return True
    if element.symbol in ("I", "V") and {"I", "V"} <= {each.symbol for each in known}:
        return True
    values = table.numbers(element.header)
    counts = is_counter(element.header) and len(values) > 2 and (np.diff(values) >= 1).all()
    return bool(counts or (values < 0).sum() >= (values > 0).sum())


def _verdicts_by_place(table: Table, expected: list[ElementHeader], doubtful: list[ElementHeader]) -> Verdicts | None:
    """Beside a balance: the one-letter columns that are elements, since they stand in the block of the others.

    So are the usual additions to alloys, such as C and W, where they adjoin that block.
    """
    headers = list(table.columns)
    letters = {each.header for each in doubtful if each.odds == Odds.EVEN and len(each.symbol) == 1}
    places = [headers.index(each.header) for each in expected]
    verdicts = {}
    for each in doubtful:
        if each.header not in letters or np.nanmax(table.numbers(each.header), initial=0) > 100:
            continue
        place = headers.index(each.header)
        end = max(places, default=place)
        adjoins = each.symbol in _ADDITIONS and letters.issuperset(headers[end + 1 : place])
        in_block = (place < end or adjoins) and not _has_other_meaning(table, each, doubtful)
        if in_block or balance_cells(table, each.header).any():
            verdicts[each.header] = True
    return verdicts or None


def _one_set(table: Table, columns: list[ElementHeader]) -> list[ElementHeader]:
    """One column for each element, all of one layer. Of atomic and weight percent side by side, the atomic."""
    for lesser in (Basis.SETTING, Basis.VOLUME, Basis.WEIGHT):
        better = {each.symbol for each in columns if each.basis != lesser}
        columns = [each for each in columns if each.basis != lesser or each.symbol not in better]
    bases = sorted({each.basis for each in columns if each.basis not in (None, Basis.SETTING)}, key=str)
    counts = Counter(each.symbol for each in columns)
    repeated = [each.header for each in columns if counts[each.symbol] > 1]
    if repeated:
        problem = f"several columns for one element: {listing(repeated)}"
    elif len({each.layer for each in columns} - {None}) > 1:
        problem = f"elements of several layers: {listing(each.header for each in columns)}"
    elif len(bases) > 1:
        problem = f"some elements by {bases[0]} and others by {bases[1]}: {listing(each.header for each in columns)}"
    else:
        return columns
    raise AmbiguityError(f"{table.label} has {problem}. Give the headers to use in {option('elements')}", "elements")
