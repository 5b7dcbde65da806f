"""Columns that give a metric's unit row by row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from compsieve.store.errors import InputError
from compsieve.store.model.readings import Kind, Readings
from compsieve.store.wording import listing

from .arrays import is_text
from .table import Table
from .units import decades_between, is_unit

UNIT_HEADER = re.compile(r"(?i)(?:(.*?)[ _])?(?:units?|einheit)|units?[ _](?:of )?(.*)")


def unit_columns(table: Table, metrics: Sequence[str]) -> dict[str, str]:
    """For each metric that has one, the column that gives its unit row by row."""
    found = {}
    for header, column in table.columns.items():
        named = UNIT_HEADER.fullmatch(header)
        if not named or not is_text(column) or not any(map(is_unit, column.unique().drop_null().to_pylist()[:20])):
            continue
        owner = named[1] or named[2]
        without_unit = [metric for metric in metrics if metric not in table.units]
        owners = [table.find(owner)] if owner else without_unit or list(metrics)
        if len(owners) > 1:  # a unit stands to the right of its number
            headers = list(table.columns)
            owners = [name for name in headers[: headers.index(header)][-1:] if name in owners]
        if len(owners) == 1 and owners[0] in metrics:
            found[str(owners[0])] = header
        elif len(column.unique().drop_null()) > 1 and not owner:
            raise InputError(
                f'{table.label}: "{header}" holds several units, and it is unclear which of {listing(metrics)} they '
                f'belong to. Name it after that column, as in "{next(iter(metrics), "Current")} unit"'
            )
    return found


def in_one_unit(table: Table, readings: Readings, unit_column: str, wanted: str | None) -> tuple[Readings, str | None]:
    """The readings converted to the wanted unit, or else to their commonest one; and that unit."""
    units = table.columns[unit_column].take(readings.samples).fill_null("").to_numpy()
    counts = Counter(filter(None, units[readings.kinds != Kind.FAILED]))
    wanted = wanted or next((unit for unit, _ in counts.most_common(1)), None)
    if wanted is None:
        return readings, None
    values, errors = readings.values.copy(), readings.errors.copy()
    for unit in counts:
        which = units == unit
        decades = decades_between(unit, wanted)
        if decades is None:
            cell = table.cell(unit_column, readings.samples[which][0])
            raise InputError(f"{cell}: {unit} cannot be converted to {wanted}. Give all values in one unit")
        for array in (values, errors):
            array[which] = array[which] * 10.0**decades if decades >= 0 else array[which] / 10.0**-decades
    unknown = (units == "") & (readings.kinds != Kind.FAILED)
    if len(counts) > 1 and unknown.any():
        raise InputError(f"{table.cell(unit_column, readings.samples[unknown][0])} is empty, and the units differ")
    return replace(readings, values=values, errors=errors), wanted
