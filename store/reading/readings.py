"""A table's cells as readings, whether they are typed into a library's own file or joined from another."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.model.derived import first_ledger, with_ledger
from compsieve.store.model.library import Library, failure_name, replicate_columns
from compsieve.store.model.readings import Kind, Readings

from .arrays import among, from_floats, is_text, to_floats
from .cells import FAILED
from .columns.roles import Roles
from .table import Table
from .unit_columns import in_one_unit, unit_columns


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
    units = dict(library.units)
    converted = {}
    for metric, header in unit_columns(table, library.metrics).items():
        if len(table.columns[header].unique().drop_null()) > 1:
            converted[metric], unit = in_one_unit(table, typed[metric], header, table.units.get(metric))
            columns[metric] = from_floats(converted[metric].means(len(kept))[kept])
            del columns[header]
            if unit:
                units[metric] = unit
    typed |= converted
    return replace(library, columns=columns, units=units)


def _metrics_in_doubt(table: Table, library: Library) -> list[str]:
    """The metrics that a column of units is about or, if that is unclear, may be about."""
    try:
        return list(unit_columns(table, library.metrics))
    except InputError:
        return [metric for metric in library.metrics if metric not in table.units]
