"""The columns of a file that say under which conditions its measurements were taken."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import group_by_text
from compsieve.store.model.readings import Cell, Kind, Readings, Texts, texts
from compsieve.store.model.treatments import is_treatment
from compsieve.store.reading.arrays import compute, filled, is_text, take, to_floats, to_mask
from compsieve.store.reading.columns.headers import split_unit
from compsieve.store.reading.table import Table
from compsieve.store.reading.units import plain_unit

from .rounding import is_same

_TEMPERATURE = re.compile(r"T|(?i:(?:(?:meas\w*|test|sample|stage)[ _.]*)?temp(?:eratur|erature|\.)?)")
_NAMED = re.compile(
    r"T_?[KC]|pH|RH|(?i:temp(?:erature)?_[kc]|pressure|humidity|(?:scan|strain)[ _]rate"
    r"|conditions|atmosphere|electrolyte|illumination|gas)"
)
_KELVIN_FRACTION = 0.15
_FEWEST_REPEATED = 3  # distinct values, since a mark such as 0 or 1 may well be the same under other conditions


def condition_headers(table: Table, headers: Sequence[str], measured: Sequence[str], samples: Ints) -> list[str]:
    """Those of the headers that hold conditions. At least one of the `measured` columns is left as a measurement."""
    found = []
    for header in headers:
        column = table.columns[header]
        is_named = _is_named(header)
        if is_text(column):
            is_condition = is_named
        elif header in measured and header not in (*table.bounds, *table.errors, *table.failed):
            values = to_floats(column)
            is_condition = (is_named and _are_set_points(values)) or _tells_rows_apart(values, samples)
        else:
            is_condition = False
        if is_condition:
            found.append(header)
    if not measured:
        return []
    if set(measured) <= set(found):  # then only a name tells the setting from the result
        return [header for header in found if header != measured[-1] and _is_named(header)]
    return found


def conditions_of_rows(table: Table, headers: Sequence[str], samples: Ints, known: Library) -> Texts:
    """Each row's conditions as text, such as `T=77 K, pH=7`. What the library says of a sample anyway is left out."""
    rows = texts("", len(table.rows))
    for header in sorted(headers, key=condition_name):
        column = table.columns[header]
        unit = f" {plain_unit(table.units[header])}" if header in table.units else ""
        stated = filled(column) & ~_is_known(column, known.columns.get(header), samples)
        for row, level in zip(np.flatnonzero(stated), column.filter(stated).to_pylist(), strict=True):
            written = level if isinstance(level, str) else f"{level:.10g}{unit}"
            separator = ", " if rows[row] else ""
            rows[row] += f"{separator}{condition_name(header)}={written}"
    return rows


def implied_conditions(cell: Cell, known: Sequence[Cell], is_new: bool) -> str | None:
    """A cell's conditions, given its sample's readings. None if it states none, and those have several.

    A value that the sample has already is that reading again, unless it `is_new` or both state other conditions.
    """
    choices = {reading.conditions for reading in known}
    if cell.conditions in choices or not choices:
        return cell.conditions
    if not is_new:
        for reading in known:
            if not (cell.conditions and reading.conditions) and is_same(cell, reading):
                return reading.conditions
    if cell.conditions:
        return cell.conditions
    return choices.pop() if len(choices) == 1 else None


def without_former_conditions(library: Library, metric: str, new: Readings, samples: Ints) -> Readings:
    """A file's readings, without the conditions that the library's were taken under before any file stated them.

    A running log that gains a column shows which those are: under them, it repeats most of the earlier values.
    `samples` has each row's sample.
    """
    if metric not in library.metrics or not new.conditions.any():
        return new
    old = library.readings(metric)
    old = old.take((old.conditions == "") & (old.kinds == Kind.VALUE))
    earlier = set(zip(old.samples.tolist(), old.values.tolist(), strict=True))
    can_compare = np.isin(samples[new.samples], old.samples)
    conditions = new.conditions.copy()
    for stated, rows in group_by_text(new.conditions, can_compare).items():
        cells = zip(samples[new.samples[rows]].tolist(), new.values[rows].tolist(), strict=True)
        repeated = [value for sample, value in cells if (sample, value) in earlier]
        if len(set(repeated)) >= _FEWEST_REPEATED and 2 * len(repeated) > len(rows):
            conditions[new.conditions == stated] = ""
    return replace(new, conditions=conditions)


def _is_named(header: str) -> bool:
    """Whether a header is the name of a usual condition, such as temperature or pH, or of a treatment."""
    stem = split_unit(header)[0]
    return bool(_TEMPERATURE.fullmatch(stem) or _NAMED.fullmatch(stem) or is_treatment(stem))


def condition_name(header: str) -> str:
    """A condition's name in one spelling: `T` for every temperature, `pH`, and otherwise the header in lower case."""
    stem = split_unit(header)[0]
    if _TEMPERATURE.fullmatch(stem):
        return "T"
    if stem.lower() == "ph":
        return "pH"
    return stem.lower() if len(stem) > 2 else stem


def _is_known(column: pa.ChunkedArray, own: pa.ChunkedArray | None, samples: Ints) -> Mask:
    """The cells that equal their sample's cell in the library's `own` column."""
    if own is None or own.type != column.type:
        return np.zeros(len(column), bool)
    return to_mask(compute("equal", column, take(own, samples)))


def _are_set_points(values: Floats) -> bool:
    """Whether numbers were chosen, as 77, 4.2 and 298.15 are, and not logged, as 23.41 is."""
    values = values[np.isfinite(values)]
    levels = np.unique(values)
    is_round = [level % 1 == 0 or float(f"{level:.2g}") == level for level in levels]
    if (np.array(is_round, bool) | np.isclose(levels % 1, _KELVIN_FRACTION)).all():
        return True
    are_apart = (np.diff(levels) > 0.05 * np.abs(levels[1:])).all()
    return bool(are_apart) and 2 * len(levels) <= len(values)


def _tells_rows_apart(values: Floats, samples: Ints) -> bool:
    """Whether several samples each have a row at the same few levels, which are not just a count of the rows."""
    known = (samples >= 0) & np.isfinite(values)
    if 2 * len(np.unique(values[known])) > known.sum() or np.bincount(samples[known]).max(initial=0) < 2:
        return False
    by_sample = defaultdict(list)
    for sample, value in zip(samples[known].tolist(), values[known].tolist(), strict=True):
        by_sample[sample].append(value)
    sweeps = [frozenset(levels) for levels in by_sample.values() if len(levels) > 1]
    longest = max(sweeps, key=len)
    is_count = longest in (set(range(len(longest))), set(range(1, len(longest) + 1)))
    return not is_count and len(longest) > 1 and sweeps.count(longest) >= max(2, len(sweeps) / 2)
