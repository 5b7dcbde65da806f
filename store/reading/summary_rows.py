"""Rows such as `Mean` and `Total`, whose numbers would pass for a sample's."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Mask

from .arrays import among, first_cells, is_text
from .cells import spellings
from .columns.formulas import formula_candidates, symbols_in
from .columns.headers import is_counter, is_id
from .options import LeftOut
from .table import Table, mostly_numbers

STATISTICS = "it holds statistics of other rows"

_SPREADS = "std,stdev,std dev,std. dev,std. deviation,standard deviation,sd,s.d,sigma,standardabweichung"
_COMPUTED: dict[str, Callable[[Floats], float]] = {
    **dict.fromkeys(["total", "totals", "grand total", "sum", "summe"], np.sum),
    **dict.fromkeys(["mean", "mean value", "average", "avg", "mittelwert"], np.mean),
    **dict.fromkeys(["min", "minimum"], np.min),
    **dict.fromkeys(["max", "maximum"], np.max),
    **dict.fromkeys(_SPREADS.split(","), np.std),
    "median": np.median,
}
_OTHERS = "subtotal,rsd,std error,std. error,standard error,variance,sigma mean,statistic,statistics"
_NAMES = spellings(word + end for word in (*_COMPUTED, *_OTHERS.split(",")) for end in ("", ".", ":"))


def drop_statistics(table: Table) -> None:
    """Move the rows of statistics from a table to its `left_out`. A sample that is only named `max` stays."""
    for place, header in enumerate(table.columns):
        column = table.columns[header]
        if not is_text(column):
            continue
        if not (place == 0 or is_id(header) or is_counter(header) or mostly_numbers(column)):
            continue
        found = among(column, _NAMES)
        names = {position: column[position].as_py() for position in np.flatnonzero(found).tolist()}
        # A column that says `min` or `max` throughout is a setting of the experiment.
        if not names or (len(set(names.values())) < len(names) and 5 * len(names) >= len(column)):
            continue
        if not mostly_numbers(column):
            found &= ~_samples_among(table, header, names)
        for position in np.flatnonzero(found).tolist():
            table.left_out.append(LeftOut(int(table.rows[position]), names[position], STATISTICS))
        table.keep_rows(~found)


def _samples_among(table: Table, header: str, names: dict[int, str]) -> Mask:
    """Of the rows that are named like statistics, those with a formula, and lone ones whose numbers are none."""
    formulas = [table.columns[each] for each in formula_candidates(table)]
    samples = np.zeros(len(table.rows), bool)
    for position, name in names.items():
        # Statistics come in a block, or once for each group. A group's mean may carry its formula.
        is_lone = not {position - 1, position + 1} & names.keys()
        is_once = len(names) < 1000 and list(names.values()).count(name) == 1
        has_formula = any(symbols_in(column[position].as_py() or "") for column in formulas)
        if is_once and (has_formula or is_lone):
            is_computed = _is_computed(table, header, position, name, list(names))
            if is_computed is None:
                samples[position] = has_formula
            else:
                samples[position] = not is_computed or (has_formula and _is_unique(formulas, position))
    return samples


def _is_unique(formulas: list[pa.ChunkedArray], position: int) -> bool:
    """Whether a row's formula is in no other row."""
    return all(among(column, [column[position].as_py() or ""]).sum() <= 1 for column in formulas)


def _is_computed(table: Table, header: str, position: int, name: str, named: list[int]) -> bool | None:
    """Whether a row's numbers are that statistic of the other rows, or of those above. None if they cannot tell."""
    statistic = _COMPUTED.get(name.lower().rstrip(".:"))
    others = np.ones(len(table.rows), bool)
    others[named] = False
    above = others & (np.arange(len(others)) < position)
    fits = []
    for each, column in table.columns.items():
        if each == header or not first_cells(column, 1) or (is_text(column) and not mostly_numbers(column)):
            continue
        values = table.numbers(each)
        known = np.isfinite(values)
        if statistic is None or (not known[position] and known[others].all()):
            return None
        groups = [values[rows & known] for rows in (others, above)]
        if known[position] and len(groups[0]) and np.ptp(groups[0]) > 0:
            fits.append(any(_is_near(values[position], statistic, group) for group in groups if len(group) > 1))
    return 2 * sum(fits) > len(fits) if fits else None


def _is_near(value: float, statistic: Callable[[Floats], float], group: Floats) -> bool:
    """Whether a value is a group's statistic, allowing for rounding, and for n - 1 in a standard deviation."""
    expected = statistic(group)
    if statistic is np.std:
        return bool(0.9 * expected <= value <= 1.1 * np.std(group, ddof=1))
    return bool(abs(value - expected) <= max(0.05 * np.ptp(group), 0.001 * abs(expected)))
