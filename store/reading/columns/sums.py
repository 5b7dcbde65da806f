"""The evidence of the rows' sums on doubtful columns: the elements are those that together make a whole."""

from itertools import product

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.reading.table import Table
from compsieve.store.wording import some_rows

from .element_headers import ElementHeader, Odds

Verdicts = dict[str, bool]
"""For each doubtful column that the evidence settles, whether it is an element."""

WHOLE = 0.02
"""A row within this share of 1 or 100 sums to a whole."""
_SHORT = 0.75  # of the usual whole
_SAMPLED_ROWS = 1_000
_MOST_TRIED = 10
"""Every subset of this many doubtful columns is tried."""
_LARGEST_SHARE = 110  # percent
_NEAR_WHOLE = 0.05
_ROUNDING = 1e-12


def distance_from_whole(totals: Floats) -> Floats:
    """How far each total is from 1 or from 100, whichever is nearer, as a share of it and at most 1."""
    return np.minimum(np.minimum(np.abs(totals - 1), np.abs(totals / 100 - 1)), 1)


def describe_short_rows(totals: Floats, rows: Ints) -> str | None:
    """A sentence on the rows that sum to far less than the whole that most rows make. None if there are none."""
    used = totals > 0
    usual = float(np.median(totals[used])) if used.any() else 0
    if distance_from_whole(np.array(usual)) > _NEAR_WHOLE:
        return None
    short = used & (totals < _SHORT * usual) & (distance_from_whole(totals) > WHOLE)
    if not short.any():
        return None
    return (
        f"the elements sum to as little as {totals[short].min():.3g} in {some_rows(rows[short])}, but to {usual:.3g} "
        "in most rows, so an element may be missing; each row was divided by its own sum"
    )


def verdicts_by_sums(table: Table, columns: list[ElementHeader]) -> Verdicts | None:
    """What the sums say of the columns that are not sure to be elements. None if no set of columns sums to a whole."""
    doubtful = [each for each in columns if each.odds < Odds.SURE]
    doubtful.sort(key=lambda each: (each.odds != Odds.EVEN, each.odds))
    if not doubtful:
        return {}
    numbers = {each.header: table.numbers(each.header) for each in columns}
    rows = _sampled_rows([numbers[each.header] for each in doubtful])
    values = {header: np.clip(np.nan_to_num(column[rows]), -1e9, 1e9) for header, column in numbers.items()}

    possible = [each for each in doubtful if values[each.header].max() <= _LARGEST_SHARE or each.odds == Odds.LIKELY]
    tried = possible[:_MOST_TRIED]
    fixed = [each for each in columns if each.odds >= Odds.LIKELY and each not in tried]
    fixed_totals = sum((values[each.header] for each in fixed), np.zeros(len(rows)))
    amounts = np.array([values[each.header] for each in tried]).reshape(len(tried), len(rows))
    is_used = (fixed_totals if fixed else amounts.max(axis=0, initial=0)) > 0
    subsets = np.array([subset for subset in product((0.0, 1.0), repeat=len(tried)) if sum(subset) + len(fixed) > 1])
    if not len(subsets) or not is_used.any():
        return None

    totals = fixed_totals + subsets @ amounts
    distances = distance_from_whole(totals[:, is_used])
    best = int(np.argmin(distances.mean(axis=1)))
    # With no likely element at all, a loose fit is as easily a voltage near 1.
    near = _NEAR_WHOLE if any(each.odds >= Odds.LIKELY for each in columns) else _NEAR_WHOLE / 5
    if np.median(distances[best]) > near:
        return None

    verdicts = {each.header: False for each in doubtful if each not in possible}
    for each, column, is_taken in zip(tried, amounts, subsets[best], strict=True):
        verdict = _completes(column, totals[best] - is_taken * column, is_used)
        if verdict is not None:
            verdicts[each.header] = verdict
    return verdicts


def _sampled_rows(columns: list[Floats]) -> Ints:
    """Evenly spaced rows, and each column's first amount, since a rare element may be missing from those."""
    count = len(columns[0])
    spaced = np.arange(0, count, max(1, count // _SAMPLED_ROWS))
    return np.append(spaced, [np.argmax(column > 0) for column in columns])


def _completes(column: Floats, others: Floats, is_used: Mask) -> bool | None:
    """Whether a column brings the sums of the others nearer to a whole. None unless one way is twice as near."""
    with_it = distance_from_whole(others + column)
    without_it = distance_from_whole(others)
    counts = (column != 0) & (is_used | (with_it < _NEAR_WHOLE))
    inside = with_it[counts].sum() + _ROUNDING
    outside = without_it[counts].sum() + _ROUNDING
    return bool(inside < outside) if max(inside, outside) > 2 * min(inside, outside) else None
