"""Measurements from a separate file, added to a library's samples."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ..composition import Floats, Ints
from ..errors import InputError
from ..library import Library
from .arrays import among, blank, compute, filled, from_floats, is_text, take, to_floats
from .cells import FAILED, strays
from .continuing import continued_names
from .element_columns import element_headers
from .headers import Odds, is_bookkeeping
from .matching import Match, composition_headers, match_rows
from .merging import Record, merge
from .nearness import NONE, SEVERAL
from .options import DEFAULTS, Reading, ReadOptions, Source
from .roles import assign_roles, warn_of_spoilt
from .samples import describe_metrics
from .sources import read_table
from .table import Table, counted, listing, some_rows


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


def _join(library: Library, table: Table, options: ReadOptions) -> tuple[Library, str]:
    elements = [e.header for e in element_headers(table) if e.symbol in library.elements and e.odds == Odds.SURE]
    roles = assign_roles(table, elements + composition_headers(library, table, options))
    match = match_rows(library, table, roles, options)
    _report_unmatched(library, table, match)
    keys = (*(roles.position or ()), match.option) if library.position else {match.option} - {*(roles.position or ())}
    # A batch file has the library's columns, and those that nobody filled in say nothing.
    said = [h for h, column in roles.columns.items() if column.null_count < len(column) or h in table.failed]
    names = continued_names(library, table, [h for h in said if h not in keys and not is_bookkeeping(h)])

    columns, metrics, size = dict(library.columns), list(library.metrics), len(library)
    joined, changes, valued = [], "", np.zeros(size, bool)
    for header, name in names.items():
        column, own = roles.columns[header], columns.get(name)
        if is_text(column) and name in metrics and not strays(blank(column, among(column, FAILED))).any():
            table.failed[header], column = among(column, FAILED), from_floats(table.numbers(header))
        if is_text(column) and name in metrics and (header in roles.spoilt or columns[name].null_count < size):
            raise InputError(f'{table.stray(header)}: correct or empty the cell, or write "failed"')
        if header in roles.metrics and own is not None and is_text(own):
            raise InputError(
                f'{table.label}: "{name}" is a text column of "{library.name}". Give the measurement another header'
            )
        if not is_text(column) and (name in metrics or (own is None and header in roles.metrics)):
            values = _means(table, header, to_floats(column), match.samples, size)
            failed = np.isin(np.arange(size), match.samples[table.failed.get(header, [])]) & np.isnan(values)
            old, where = Record.of(columns, name, size), f'{table.label}: "{name}"'
            record, change = merge(old, values, failed, options.remeasured, where, library.rows)
            columns, changes, valued = record.written(columns, name), changes + change, valued | ~np.isnan(values)
            joined.append(name)
        # A spoilt column, stored as text, would stand in the way of the corrected file.
        elif options.remeasured != "withdraw" and header not in roles.spoilt:
            columns[name] = _filled_in(own, _first_cells(column, match.samples, size))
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
        return result, changes.strip()
    summary = (
        f"Joined {describe_metrics(joined, units)} from {table.label} to {valued.sum():,} of "
        f"{counted(size, 'sample')} by {match.key}."
    )
    return result, summary + _on_rows(match) + changes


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


def _filled_in(own: pa.ChunkedArray | None, new: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column that is no measurement keeps its cells, and takes the later file's where it has none."""
    if own is None or own.null_count == len(own):
        return new
    return compute("coalesce", own, new) if own.type == new.type else own
