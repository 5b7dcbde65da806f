"""Which columns hold elements. A header gives the odds, and the columns that sum to a whole give the evidence."""

import re
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa

from compsieve.store.errors import AmbiguityError, NotFoundError
from compsieve.store.model.composition import Floats
from compsieve.store.reading.arrays import first_cells, is_text, matches
from compsieve.store.reading.cells import BALANCE, NOT_DETECTED, is_number
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .balance import balance_cells, refuse_missing_balance
from .headers import Basis, ElementHeader, Odds, axis, element_header, is_counter, split_unit, to_symbol

_SAMPLED_ROWS = 1_000
_MOST_OPEN = 10
"""Every subset of this many doubtful columns is tried."""
_NEAR_WHOLE = 0.05
_ADDITIONS = frozenset("BCNPSVW")
_ROUNDING = 1e-12


def miss_of_whole(totals: Floats) -> Floats:
    """How far each total is from 1 or from 100, whichever is nearer, as a share of it and at most 1."""
    return np.minimum(np.minimum(np.abs(totals - 1), np.abs(totals / 100 - 1)), 1)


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
        symbol = to_symbol(name)
        header = None if symbol else table.find(name)
        fits = [each for each in known if each.symbol == symbol or each.header == header]
        if symbol and not fits and (header := table.find(name)):
            fits = [ElementHeader(header, symbol, Odds.SURE)]
        if not fits and balance and symbol == balance:
            continue
        if not fits:
            raise NotFoundError(
                f'{table.label} has no column for "{name}" in {option("elements")}. '
                f"Its columns: {listing(table.columns)}"
            )
        best = max(each.odds for each in fits)
        chosen += [each for each in fits if each.odds == best and each not in chosen]
    return _one_set(table, sorted(chosen, key=lambda each: list(table.columns).index(each.header)))


def detect_columns(table: Table, excluded: set[str], has_formulas: bool, balanced: bool) -> list[ElementHeader]:
    """The element columns, excluded ones included. Empty where the formulas, or nothing, give the composition.

    If a balance fills the rows up, they are `balanced`, and their sums are no evidence.
    """
    known = element_headers(table)
    best = {each.symbol: max(other.odds for other in known if other.symbol == each.symbol) for each in known}
    known = [each for each in known if each.odds == best[each.symbol] or best[each.symbol] < Odds.LIKELY]
    expected = _one_set(table, [each for each in known if each.odds >= Odds.LIKELY])
    doubtful = [each for each in known if each.odds < Odds.LIKELY]
    verdicts = _weigh_places(table, expected, doubtful) if balanced else _weigh_sums(table, expected + doubtful)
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
        choices = [[each.symbol for each in group] for group in (chosen + unsettled, chosen) if group]
        raise AmbiguityError(
            f"{table.label}: the sums do not show whether {listing(each.header for each in unsettled)} "
            f"hold{'s' * (len(unsettled) == 1)} an element or something else. "
            f"Name the elements, as in {' or '.join(option('elements', symbols) for symbols in choices)}",
            "elements",
            [",".join(symbols) for symbols in choices],
        )
    return _one_set(table, sorted(chosen, key=known.index))


def _count_sure(columns: list[ElementHeader]) -> int:
    return sum(each.odds == Odds.SURE for each in columns)


def _verdict(
    table: Table,
    column: ElementHeader,
    expected: list[ElementHeader],
    known: list[ElementHeader],
    sums: dict[str, bool] | None,
) -> bool | None:
    """Whether a column is an element, or None if only the user can say. A near miss is reported."""
    header, symbol = column.header, column.symbol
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
    if column.odds < Odds.LIKELY and _explained(table, column, known):
        return False
    # A current or a voltage is often too small to show in the sums.
    if by_sums is None and (sums is None or symbol not in ("I", "V")):
        return None
    table.warn(f'"{header}" is not needed for a whole, so it was not read as an element; see {option("elements")}')
    return False


def _explained(table: Table, element: ElementHeader, known: list[ElementHeader]) -> bool:
    """Whether a column has a plain other meaning: Y beside X, I beside V, a count, or no amounts at all."""
    if axis(element.header) == "y" and any(axis(header) == "x" for header in table.columns):
        return True
    if element.symbol in ("I", "V") and {"I", "V"} <= {each.symbol for each in known}:
        return True
    values = table.numbers(element.header)
    counts = is_counter(element.header) and len(values) > 2 and (np.diff(values) >= 1).all()
    return bool(counts or (values < 0).sum() >= (values > 0).sum())


def _weigh_places(table: Table, expected: list[ElementHeader], doubtful: list[ElementHeader]) -> dict[str, bool] | None:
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
        in_block = (place < end or adjoins) and not _explained(table, each, doubtful)
        if in_block or balance_cells(table, each.header).any():
            verdicts[each.header] = True
    return verdicts or None


def _weigh_sums(table: Table, columns: list[ElementHeader]) -> dict[str, bool] | None:
    """For each doubtful column that the sums settle, whether it is an element. None if no set sums to a whole."""
    ranked = sorted(
        (each for each in columns if each.odds < Odds.SURE), key=lambda each: (each.odds != Odds.EVEN, each.odds)
    )
    if not ranked:
        return {}
    values = {each.header: table.numbers(each.header) for each in columns}
    # A rare element may be missing from evenly spaced rows, so each column's first amount is looked at too.
    spaced = np.arange(0, len(table.rows), max(1, len(table.rows) // _SAMPLED_ROWS))
    rows = np.append(spaced, [np.argmax(values[each.header] > 0) for each in ranked])
    values = {header: np.clip(np.nan_to_num(column[rows]), -1e9, 1e9) for header, column in values.items()}
    possible = [each for each in ranked if values[each.header].max() <= 110 or each.odds == Odds.LIKELY]
    trial = possible[:_MOST_OPEN]
    fixed = [each for each in columns if each.odds >= Odds.LIKELY and each not in trial]
    base = sum((values[each.header] for each in fixed), np.zeros(len(rows)))
    amounts = np.array([values[each.header] for each in trial]).reshape(len(trial), len(rows))
    used = (base > 0) if fixed else (amounts > 0).any(axis=0)
    subsets = np.array([s for s in product((0.0, 1.0), repeat=len(trial)) if sum(s) + len(fixed) > 1])
    if not len(subsets) or not used.any():
        return None
    totals = base + subsets @ amounts
    winner = int(np.argmin(miss_of_whole(totals[:, used]).mean(axis=1)))
    # With no likely element at all, a loose fit is as easily a voltage near 1.
    near = _NEAR_WHOLE if any(each.odds >= Odds.LIKELY for each in columns) else _NEAR_WHOLE / 5
    if np.median(miss_of_whole(totals[winner, used])) > near:
        return None

    verdicts = {each.header: False for each in ranked if each not in possible}
    for each, column, taken in zip(trial, amounts, subsets[winner], strict=True):
        rest = totals[winner] - taken * column
        present = (column != 0) & (used | (miss_of_whole(rest + column) < _NEAR_WHOLE))
        inside, outside = (miss_of_whole(total[present]).sum() + _ROUNDING for total in (rest + column, rest))
        if max(inside, outside) > 2 * min(inside, outside):
            verdicts[each.header] = bool(inside < outside)
    return verdicts


def _one_set(table: Table, columns: list[ElementHeader]) -> list[ElementHeader]:
    """One column for each element, all of one layer. Of atomic and weight percent side by side, the atomic."""
    for lesser in (Basis.SETTING, Basis.VOLUME, Basis.WEIGHT):
        better = {each.symbol for each in columns if each.basis != lesser}
        columns = [each for each in columns if each.basis != lesser or each.symbol not in better]
    bases = sorted({each.basis for each in columns if each.basis not in (None, Basis.SETTING)}, key=str)
    counts = Counter(each.symbol for each in columns)
    if repeated := [each.header for each in columns if counts[each.symbol] > 1]:
        problem = f"several columns for one element: {listing(repeated)}"
    elif len({each.layer for each in columns} - {None}) > 1:
        problem = f"elements of several layers: {listing(each.header for each in columns)}"
    elif len(bases) > 1:
        problem = f"some elements by {bases[0]} and others by {bases[1]}: {listing(each.header for each in columns)}"
    else:
        return columns
    raise AmbiguityError(f"{table.label} has {problem}. Give the headers to use in {option('elements')}", "elements")
