"""A table's cells as readings, whether they are typed into a library's own file or joined from another."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.model.derived import first_ledger, with_ledger
from compsieve.store.model.library import Library, failure_name, replicate_columns
from compsieve.store.model.readings import Kind, Readings
from compsieve.store.wording import listing

from .arrays import among, from_floats, is_text, to_floats
from .cells import FAILED
from .columns.roles import Roles
from .table import Table
from .units import decades_between, is_unit

_UNIT_HEADER = re.compile(r"(?i)(?:(.*?)[ _])?(?:units?|einheit)|units?[ _](?:of )?(.*)")


def read_readings(table: Table, roles: Roles, header: str) -> Readings:
    """The readings in a column and in its columns of repeats and failures. Their samples are the table's positions."""
    parts = []
    for name in replicate_columns(header, roles.columns):
        column = roles.columns[name]
        part = Readings.of_column(table.numbers(name) if is_text(column) else to_floats(column))
        if name in table.bounds:
            sides = table.bounds[name][part.samples]
            part = replace(part, kinds=np.select([sides < 0, sides > 0], [Kind.BELOW, Kind.ABOVE]).astype(np.int8))
        if name in table.errors:
            part = replace(part, errors=table.errors[name][part.samples])
        parts.append(part)

    # A mark that a batch file carried along gives way to the value that was then written beside it.
    failed = failures(table, header)
    failed[parts[0].samples] = False
    if failed.any():
        parts.append(Readings.plain(np.flatnonzero(failed), np.full(failed.sum(), np.nan), Kind.FAILED))
    return Readings.concatenated(parts)


def failures(table: Table, header: str) -> Mask:
    """The rows that say `failed`, in a column or in its column of marks."""
    rows = np.zeros(len(table.rows), bool)
    for name in (header, failure_name(header)):
        if name in table.failed:
            rows |= table.failed[name]
        elif name in table.columns and is_text(table.columns[name]):
            rows |= among(table.columns[name], FAILED)
    return rows


def unit_columns(table: Table, metrics: Sequence[str]) -> dict[str, str]:
    """For each metric that has one, the column that gives its unit row by row."""
    found = {}
    for header, column in table.columns.items():
        named = _UNIT_HEADER.fullmatch(header)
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
    if len(counts) > 1 and (unknown := (units == "") & (readings.kinds != Kind.FAILED)).any():
        raise InputError(f"{table.cell(unit_column, readings.samples[unknown][0])} is empty, and the units differ")
    return replace(readings, values=values, errors=errors), wanted


def with_typed_readings(library: Library, table: Table, roles: Roles, kept: Mask) -> Library:
    """The library with a ledger, if its file says more than one plain number for each sample and metric."""
    typed = {metric: read_readings(table, roles, metric) for metric in library.metrics}
    try:
        library = _with_one_unit_each(library, table, typed, kept)
    except InputError as error:  # the samples can be screened all the same
        table.warnings.append(f"{error}; until then, the column holds no measurements")
        spoilt = _metrics_in_doubt(table, library)
        library = replace(library, metrics=tuple(metric for metric in library.metrics if metric not in spoilt))
    has_repeats = any(len(replicate_columns(metric, library.columns)) > 1 for metric in library.metrics)
    typed = {metric: typed[metric] for metric in library.metrics}
    if not has_repeats and not any(each.kinds.any() or np.isfinite(each.errors).any() for each in typed.values()):
        return library
    positions = np.where(kept, np.cumsum(kept) - 1, -1)
    return with_ledger(library, first_ledger({name: each.moved(positions) for name, each in typed.items()}, library))


def _with_one_unit_each(library: Library, table: Table, typed: dict[str, Readings], kept: Mask) -> Library:
    """Convert, also in `typed`, the metrics whose rows differ in their unit. The unit columns would then mislead."""
    columns: dict[str, pa.ChunkedArray] = dict(library.columns)
    units, converted = dict(library.units), {}
    for metric, header in unit_columns(table, library.metrics).items():
        if len(table.columns[header].unique().drop_null()) > 1:
            converted[metric], unit = in_one_unit(table, typed[metric], header, table.units.get(metric))
            columns[metric] = from_floats(converted[metric].means(len(kept))[kept])
            del columns[header]
            units |= {metric: unit} if unit else {}
    typed |= converted
    return replace(library, columns=columns, units=units)


def _metrics_in_doubt(table: Table, library: Library) -> list[str]:
    try:
        return list(unit_columns(table, library.metrics))
    except InputError:
        return [metric for metric in library.metrics if metric not in table.units]
