"""Measurements from a separate file, added to a library's samples."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Ints, Mask
from compsieve.store.model.library import Library, failure_name, replicate_columns
from compsieve.store.reading.arrays import among, compute, filled, is_text, take, to_floats
from compsieve.store.reading.cells import FAILED
from compsieve.store.reading.columns.elements import element_headers
from compsieve.store.reading.columns.headers import Odds, is_bookkeeping
from compsieve.store.reading.columns.roles import Roles, assign_roles, warn_of_spoilt
from compsieve.store.reading.formats.sources import read_table
from compsieve.store.reading.options import DEFAULTS, Reading, ReadOptions, Source
from compsieve.store.reading.samples import describe_metrics
from compsieve.store.reading.table import Table
from compsieve.store.wording import counted, listing, some_rows

from .columns import continued_names
from .merge import Record, merge
from .nearness import NONE, SEVERAL
from .rows import Match, composition_headers, match_rows


def join_measurements(library: Library, source: Source, options: ReadOptions = DEFAULTS) -> Reading:
    """The library with the source's measurements. Replicates are averaged, and no earlier value changes unasked."""
    warnings: list[str] = []
    try:
        table = read_table(source, options)
        warnings = table.warnings
        library, summary = _join(library, table, options)
    except InputError as error:  # what was noticed on the way, such as other sheets, is often the cause
        raise type(error)("\n".join(_with_way_out(library, [str(error), *warnings]))) from error
    return Reading(library, summary, _with_way_out(library, warnings))


def _with_way_out(library: Library, messages: list[str]) -> tuple[str, ...]:
    """One command's --sheet and --encoding cannot serve two files that differ in them."""
    way_out = (
        "to give --sheet or --encoding for the measurements alone, store the library first, then run: "
        f'compsieve add "{library.name}" --measurements FILE'
    )
    return (*messages, way_out) if re.search("--sheet|--encoding", "".join(messages)) else tuple(messages)


def find_samples(library: Library, source: Source) -> Ints | None:
    """The rows of the samples that a file lists, such as a batch. None unless all are found in this library."""
    try:
        match = _matched(library, read_table(source, DEFAULTS), DEFAULTS)[1]
    except InputError:
        return None
    return library.rows[match.samples] if (match.samples >= 0).all() else None


def _matched(library: Library, table: Table, options: ReadOptions) -> tuple[Roles, Match]:
    elements = [e.header for e in element_headers(table) if e.symbol in library.elements and e.odds == Odds.SURE]
    roles = assign_roles(table, elements + composition_headers(library, table, options))
    return roles, match_rows(library, table, roles, options)


def _join(library: Library, table: Table, options: ReadOptions) -> tuple[Library, str]:
    roles, match = _matched(library, table, options)
    _report_unmatched(library, table, match)
    names = continued_names(library, table, _telling_headers(library, table, roles, match))
    measured = [header for header, name in names.items() if _is_measurement(library, table, roles, header, name)]
    parts = {part for h in measured for part in (*replicate_columns(h, roles.columns), failure_name(h))}

    columns, metrics, size = dict(library.columns), list(library.metrics), len(library)
    joined, changes, valued = [], list[str](), np.zeros(size, bool)
    for header, name in names.items():
        if header in measured:
            new, where = _record(table, roles, header, match, size), f'{table.label}: "{name}"'
            old = Record.of(columns, name, size)
            if options.remeasured != "withdraw":
                old = old.grown(table.numbers(header), match.samples, new.values[0])
            record, change = merge(old, new, options.remeasured, where, library.rows)
            columns = record.written(columns, name)
            changes += [f"{name}:{change}"] if change else []
            joined.append(name)
            valued |= np.isfinite(new.values).any(axis=0)
        # A spoilt column, stored as text, would stand in the way of the corrected file.
        elif options.remeasured != "withdraw" and header not in (*parts, *roles.spoilt):
            cells = _first_cells(roles.columns[header], match.samples, size)
            is_note = is_text(cells) and header not in roles.ids and name != library.id_column
            columns[name] = _filled_in(columns.get(name), cells, is_note)
    warn_of_spoilt(table, roles, "left out")
    if not joined:
        raise InputError(f"{table.label} has no column of measurements. Its columns: {listing(table.columns)}")

    units = {name: table.units[header] for header, name in names.items() if header in table.units} | {**library.units}
    result = replace(
        library,
        columns=columns,
        metrics=tuple(n for n in dict.fromkeys(metrics + joined) if n in columns and not is_text(columns[n])),
        units={name: unit for name, unit in units.items() if name in columns},
        position=library.position or (roles.position if set(roles.position or ()) <= set(columns) else None),
    )
    if options.remeasured == "withdraw":
        if not changes:
            raise InputError(f'"{library.name}" has none of the values in {table.label}, so none was withdrawn')
        if len(changes) > 1:  # a batch file comes with the values that other metrics already had
            raise InputError(
                f"{table.label} would withdraw values of several metrics: keep only the wrong column in it, or take "
                "back the whole of the last joining with `compsieve undo`"
            )
        return result, changes[0]
    summary = (
        f"Joined {describe_metrics(joined, units)} from {table.label} to {valued.sum():,} of "
        f"{counted(size, 'sample')} by {match.key}."
    )
    return result, " ".join([summary + _on_rows(match), *changes])


def _telling_headers(library: Library, table: Table, roles: Roles, match: Match) -> list[str]:
    """Less the key, a second set of coordinates, compsieve's own output, and the columns that nobody filled in."""
    coordinates = set(roles.position or ())
    keys = {match.option, *coordinates} if library.position else {match.option} - coordinates
    said = [h for h, column in roles.columns.items() if column.null_count < len(column) or _failures(table, h).any()]
    is_batch = any(map(table.find, ("rank", "front", "reason")))  # elsewhere, `uncertainty` is the user's own
    ours = {header for header in said if is_bookkeeping(header) and (is_batch or header.casefold() == "row")}
    return [header for header in said if header not in keys and header not in ours]


def _is_measurement(library: Library, table: Table, roles: Roles, header: str, name: str) -> bool:
    """Whether the file's column holds values of a metric. `name` is what the library calls it."""
    column, own = roles.columns[header], library.columns.get(name)
    if name in library.metrics:
        stray = table.stray(header) if is_text(column) else None
        # Words may take over a column that is empty so far, such as one for notes.
        if stray and (header in roles.spoilt or np.isfinite(library.values(name)).any()):
            raise InputError(f'{stray}: correct or empty the cell, or write "failed"')
        return not stray
    if header in roles.metrics and own is not None and is_text(own):
        raise InputError(
            f'{table.label}: "{name}" is a text column of "{library.name}". Give the measurement another header'
        )
    return header in roles.metrics and own is None


def _record(table: Table, roles: Roles, header: str, match: Match, size: int) -> Record:
    """What the file says of one metric, with any columns of repeats and failures, as compsieve writes those."""
    columns = {name: roles.columns[name] for name in replicate_columns(header, roles.columns)}
    numbers = {name: table.numbers(name) if is_text(cells) else to_floats(cells) for name, cells in columns.items()}
    values = np.array([_means(table, name, own, match.samples, size) for name, own in numbers.items()])
    failed = np.isin(np.arange(size), match.samples[_failures(table, header)])
    return Record(values, failed & np.isnan(values).all(axis=0))


def _failures(table: Table, header: str) -> Mask:
    rows = table.failed.get(header, np.zeros(len(table.rows), bool))
    for column in filter(None, map(table.columns.get, (header, failure_name(header)))):
        rows = rows | among(column, FAILED) if is_text(column) else rows
    return rows


def _on_rows(match: Match) -> str:
    most, unmatched = np.bincount(match.samples[match.samples >= 0]).max(), int((match.samples < 0).sum())
    averaged = f" Replicates, up to {most:,} for a sample, were averaged." if most > 1 else ""
    return averaged + (f" Left out {counted(unmatched, 'unmatched row')}." if unmatched else "")


def _report_unmatched(library: Library, table: Table, match: Match) -> None:
    for code, what in ((NONE, "no sample"), (SEVERAL, "more than one sample")):
        if (rows := table.rows[match.samples == code]).size:
            table.warn(f'{some_rows(rows)} matched {what} of "{library.name}" by {match.key}')
    if (match.samples < 0).all():
        hint = "Most rows lie off the samples: check the origin of x and y, or set --tolerance. " * (
            match.option == "position"
        )
        raise InputError(f"{table.label}: no row could be joined. {hint}--join chooses another key, or order")


def _means(table: Table, header: str, values: Floats, samples: Ints, size: int) -> Floats:
    measured = (samples >= 0) & ~np.isnan(values)
    values, samples = values[measured], samples[measured]
    counts = np.bincount(samples, minlength=size)
    means = np.bincount(samples, values, size) / np.where(counts, counts, np.nan)
    if counts.max() > 1 and (odd := np.abs(values - means[samples]) > np.median(np.abs(values))).any():
        table.warn(
            f'replicates of "{header}" lie further from their mean than a typical value is large, in '
            f"{some_rows(table.rows[measured][odd])}: check them for a slip"
        )
    return means


def _first_cells(column: pa.ChunkedArray, samples: Ints, size: int) -> pa.ChunkedArray:
    rows = np.flatnonzero((samples >= 0) & filled(column))
    found, first = np.unique(samples[rows], return_index=True)
    positions = np.full(size, NONE)
    positions[found] = rows[first]
    return take(column, positions)


def _filled_in(own: pa.ChunkedArray | None, new: pa.ChunkedArray, is_note: bool) -> pa.ChunkedArray:
    """A column that is no measurement takes the later file's cells where it has none. A later note also replaces."""
    if own is None or own.null_count == len(own):
        return new
    return compute("coalesce", *((new, own) if is_note else (own, new))) if own.type == new.type else own
